import { fileURLToPath } from 'node:url'
import type { Operator } from '../../core/definitions/operator.js'
import { REDACTED_MARK } from '../../core/secrecy/redacted.js'
import { describeRef, isSecret, type RawObject } from '../../effects/reference.js'
import { annotationOf, clustersOf } from '../../plan/annotations.js'
import { plan } from '../../plan/plan.js'
import type { Deletion, Plan, UnsettledKey } from '../../plan/types.js'
import { causalChain } from '../../plan/why.js'
import { type FileFlags, readObjects } from '../input/objects.js'
import { firstFew, printAll, reportError, warn } from '../output.js'
import { OWN_CODE } from '../package.js'
import { loadOperator, type PolicyFlags } from '../policies.js'
import { optionOf } from '../run/flags.js'
import { durationFlag, nowFlag } from '../times.js'
import { breachesOf, forbiddenTypes } from './disruptions.js'
import { FORMATS, text } from './formats.js'
import { LIVE_SETTINGS } from './live-flags.js'
import { describeProblem, serverRefusalsOf } from './notes.js'
import { progressOn } from './progress.js'
import type { TextOptions } from './text.js'
import { matcherFor, type Named } from './why.js'

const PROPAGATIONS = { background: 'Background', foreground: 'Foreground', orphan: 'Orphan' } as const

type PlanFlags = PolicyFlags &
  Partial<FileFlags> & {
    readonly live?: boolean
    readonly serverDryRun?: boolean
    readonly why?: string
    readonly explain?: boolean
    readonly now?: string
    readonly advance?: string
    readonly emptyKind?: readonly string[]
    readonly delete?: readonly string[]
    readonly namespace?: string
    readonly deleteIn?: string
    readonly cascade?: keyof typeof PROPAGATIONS
    readonly output: keyof typeof FORMATS
    readonly failOn?: readonly string[]
    readonly detailedExitcode?: boolean
    readonly showSecrets?: boolean
  }

function parseKindAndName(flag: string, target: string, { namespace }: PlanFlags): Named {
  const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(target) ?? []
  if (kind && name) return { kind, name, namespace }
  throw new Error(`${flag} "${target}" is not KIND/NAME, as in deployment/api. Give its namespace with -n.`)
}

function deletionsOf(flags: PlanFlags): Deletion[] {
  const { delete: targets = [], namespace, deleteIn: cluster, cascade, why } = flags
  if (targets.length === 0 && (cluster ?? cascade ?? (why ? undefined : namespace)) !== undefined) {
    throw new Error('--namespace, --delete-in and --cascade only say how to --delete. Add --delete KIND/NAME.')
  }
  const propagation = cascade && PROPAGATIONS[cascade]
  return targets.map((target) => ({ ...parseKindAndName('--delete', target, flags), cluster, propagation }))
}

/** The innermost line of a user's code, as ` (at operator.ts:12)`. */
function thrownAt(frames: readonly string[] = []): string {
  const isOthers = (frame: string) =>
    [OWN_CODE.href, fileURLToPath(OWN_CODE), 'node_modules', 'node:'].some((part) => frame.includes(part))
  const places = frames.flatMap((frame) => (isOthers(frame) ? [] : (/[^(\\/]+:\d+(?=:\d+\)?$)/.exec(frame) ?? [])))
  return places[0] ? ` (at ${places[0]})` : ''
}

function explain({ place, key, controller, state, reason, frames }: UnsettledKey): string {
  const verdict = state === 'restless' ? 'keeps running' : 'is failing'
  return `${place ? `${place}: ` : ''}${describeRef(key)} did not settle: ${controller} ${verdict}: ${reason}${thrownAt(frames)}`
}

function reportProblems({ timeline, objects, warnings, unsettled, problems, unknowns }: Plan, flags: PlanFlags): void {
  warnings.forEach(firstFew(warn, 'warnings'))
  if (flags.output === 'text' && objects.some((object) => !isSecret(object) && annotationOf(object, REDACTED_MARK)))
    warn('values are hidden where a run that read a Secret may have made them from it. --show-secrets shows them.')
  const warnOfRefusal = firstFew(warn, 'refusals')
  for (const entry of flags.output === 'text' ? [] : timeline) {
    if (entry.type === 'refusal') warn(`the deletion of ${describeRef(entry.target)} was refused: ${entry.message}`)
    else
      for (const { target, message } of serverRefusalsOf(entry))
        warnOfRefusal(`the server refuses a write to ${describeRef(target)}: ${message}`)
  }
  if (flags.output === 'yaml') unknowns.map(({ message }) => message).forEach(firstFew(warn, 'unknowns'))
  unsettled.map(explain).forEach(firstFew(reportError, 'keys that did not settle'))
  problems.map(describeProblem).forEach(firstFew(reportError, 'failures'))
}

function exitCodeOf(
  { settled, problems, counts, serverDryRun, disruptions }: Plan,
  { detailedExitcode }: PlanFlags,
): number {
  if (!settled || problems.length > 0 || serverDryRun?.refused) return 1
  return detailedExitcode && [...Object.values(counts), disruptions.length].some((count) => count > 0) ? 2 : 0
}

function checkLiveFlags(flags: PlanFlags): void {
  if (flags.live) return
  if (!flags.filename) throw new Error('No objects were given. Add -f with a file, a folder or - for stdin, or --live.')
  const stray = LIVE_SETTINGS.map(optionOf).find((option) => option.attributeName() in flags)
  if (stray || flags.serverDryRun) throw new Error(`${stray?.long ?? '--server-dry-run'} needs --live.`)
}

function textOptionsOf(result: Plan, flags: PlanFlags, operator: Operator): TextOptions {
  if (flags.why === undefined) return { explains: flags.explain }
  const only = new Set(causalChain(result, matcherFor(parseKindAndName('--why', flags.why, flags), operator)))
  if (only.size === 0) warn(`the plan does not change ${flags.why}.`)
  return { explains: true, only }
}

export async function runPlan(flags: PlanFlags): Promise<void> {
  const { filename, recursive, showSecrets, serverDryRun } = flags
  checkLiveFlags(flags)
  // A bad value is refused before the plan runs.
  if (flags.why !== undefined) parseKindAndName('--why', flags.why, flags)
  if ((flags.why ?? flags.explain) !== undefined && flags.output !== 'text')
    throw new Error('--why and --explain are for -o text. The JSON and HTML output have every cause.')
  const now = nowFlag(flags.now)
  const advance = durationFlag('--advance', flags.advance ?? '0')
  const deletions = deletionsOf(flags)
  const forbidden = forbiddenTypes(flags.failOn)

  const live = flags.live ? (await import('./live.js')).liveClusters(flags) : undefined
  const written = filename ? await readObjects({ filename, recursive }, warn) : []
  // A plan checks each object before it relies on the type.
  const objects = written.map(({ object }) => object as RawObject)
  const operator = await loadOperator(
    flags,
    live ? { clusters: live.names } : { clusters: clustersOf(objects), objects },
  )
  const places = written.map(({ place }) => place)
  const progress = progressOn(process.stderr)
  const options = {
    objects,
    places,
    emptyKinds: flags.emptyKind,
    now,
    advance,
    deletions,
    showSecrets,
    serverDryRun,
    onProgress: progress.show,
  }
  const result = await (live?.plan ?? plan)(operator, options).finally(progress.end)

  const breaches = breachesOf(result, forbidden)

  // The exit code is set before printing, since a reader that closes the pipe ends the process.
  process.exitCode = breaches.length > 0 ? 1 : exitCodeOf(result, flags)
  const { output } = flags
  if (output === 'text') await printAll(text(result, textOptionsOf(result, flags, operator)), { hasColours: true })
  else await printAll(await FORMATS[output](result))
  reportProblems(result, flags)
  breaches.map((each) => `--fail-on: ${each}`).forEach(firstFew(reportError, 'disruptions'))
}
