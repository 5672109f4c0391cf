import { clustersOf } from '../../adapters/plan/annotations.js'
import { type Deletion, type Plan, plan, type UnsettledKey } from '../../adapters/plan/index.js'
import { describeRef, type RawObject } from '../../effects/reference.js'
import { type FileFlags, readObjects } from '../input/objects.js'
import { firstFew, printAll, reportError, warn } from '../output.js'
import { loadOperator, type PolicyFlags } from '../policies.js'
import { durationFlag, nowFlag } from '../times.js'
import { FORMATS } from './formats.js'

const PROPAGATIONS = { background: 'Background', foreground: 'Foreground', orphan: 'Orphan' } as const

type PlanFlags = PolicyFlags &
  Partial<FileFlags> & {
    readonly now?: string
    readonly advance?: string
    readonly delete?: readonly string[]
    readonly namespace?: string
    readonly deleteIn?: string
    readonly cascade?: keyof typeof PROPAGATIONS
    readonly output: keyof typeof FORMATS
    readonly detailedExitcode?: boolean
    readonly showSecrets?: boolean
  }

function deletionsOf({ delete: targets = [], namespace, deleteIn: cluster, cascade }: PlanFlags): Deletion[] {
  if (targets.length === 0 && (namespace ?? cluster ?? cascade) !== undefined) {
    throw new Error('--namespace, --delete-in and --cascade only say how to --delete. Add --delete KIND/NAME.')
  }
  return targets.map((target) => {
    const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(target) ?? []
    if (kind && name) return { kind, name, namespace, cluster, propagation: cascade && PROPAGATIONS[cascade] }
    throw new Error(`--delete "${target}" is not KIND/NAME, as in deployment/api. Give its namespace with -n.`)
  })
}

function explain({ place, key, controller, state, reason }: UnsettledKey): string {
  const verdict = state === 'restless' ? 'keeps writing' : 'is failing'
  return `${place ? `${place}: ` : ''}${describeRef(key)} did not settle: ${controller} ${verdict}: ${reason}`
}

function reportProblems({ timeline, warnings, unsettled }: Plan, flags: PlanFlags): void {
  warnings.forEach(firstFew(warn, 'warnings'))
  for (const entry of flags.output === 'text' ? [] : timeline) {
    if (entry.type === 'refusal') warn(`the deletion of ${describeRef(entry.target)} was refused: ${entry.message}`)
  }
  unsettled.map(explain).forEach(firstFew(reportError, 'keys that did not settle'))
}

function exitCodeOf({ settled, counts }: Plan, { detailedExitcode }: PlanFlags): number {
  if (!settled) return 1
  return detailedExitcode && Object.values(counts).some((count) => count > 0) ? 2 : 0
}

export async function runPlan(flags: PlanFlags): Promise<void> {
  const { filename, recursive, showSecrets } = flags
  if (!filename) throw new Error('No objects were given. Add -f with a file, a folder or - for stdin.')
  const now = nowFlag(flags.now)
  const advance = durationFlag('--advance', flags.advance ?? '0')
  const deletions = deletionsOf(flags)

  const written = await readObjects({ filename, recursive }, warn)
  const objects = written.map(({ object }) => object)
  const operator = await loadOperator(flags, { clusters: clustersOf(objects), objects })
  const places = written.map(({ place }) => place)
  // `plan` checks each object before it relies on the type.
  const result = await plan(operator, { objects: objects as RawObject[], places, now, advance, deletions, showSecrets })

  // The exit code first: the reader may close the pipe, which ends the process.
  process.exitCode = exitCodeOf(result, flags)
  await printAll(FORMATS[flags.output](result))
  reportProblems(result, flags)
}
