import type { EffectResult, Explained, Step } from '../../core/engine/step.js'
import { isWrite } from '../../effects/effect.js'
import { objectId } from '../../effects/reference.js'
import { runId, type SimulatedStep } from '../simulator/process.js'
import { LOADER } from '../simulator/server/state.js'
import type { TimelineEntry } from '../simulator/simulation.js'
import type { Change } from '../simulator/universe.js'
import { describeChange, merged, refOfChange } from './changes.js'
import { FILE_MANAGER } from './given.js'
import { Links } from './links.js'
import { idInPlan, type Secrecy } from './secrecy.js'
import type {
  ObjectChange,
  PlanCounts,
  PlanEntry,
  PlanResult,
  PlanStep,
  RefusedDeletion,
  ServerRefusal,
} from './types.js'

export const failureMessageOf = ({ outcome }: Step): string | undefined =>
  'message' in outcome ? outcome.message : undefined

function matters({ effect, outcome }: EffectResult, changed: ReadonlySet<string>): boolean {
  if (outcome.type !== 'done') return outcome.type === 'failed' || outcome.type === 'withheld'
  return !isWrite(effect) || effect.type === 'create' || changed.has(idInPlan(effect.target))
}

const marked = (result: EffectResult): PlanResult =>
  result.outcome.type === 'withheld' ? { ...result, notSimulated: true } : result

/** What the real server said of the writes behind some changes. */
export type Refusals = Map<Change, ServerRefusal & Explained>

const isEvent = ({ before, after }: Change): boolean => (after ?? before)?.kind === 'Event'

/** Turns what the simulator recorded into what a plan shows. */
export class Timeline {
  readonly entries: PlanEntry[] = []
  /** For each key whose last run failed, the entry that a repeat is folded into. */
  private readonly failedAt = new Map<string, number>()
  private readonly links = new Links()

  /** `listed` holds the ids of the objects given, and gains those of the objects that the plan touches. */
  constructor(
    private readonly secrecy: Secrecy,
    readonly listed: Set<string>,
    private readonly refusals?: Refusals,
  ) {}

  add(entry: TimelineEntry | RefusedDeletion): void {
    if (entry.type === 'step') this.addStep(this.secrecy.step(entry.step))
    else if (entry.type === 'refusal') this.entries.push(entry)
    else if (entry.type === 'change') this.addChange(entry.at, entry.change)
  }

  get counts(): PlanCounts {
    const steps = this.entries.filter((entry) => entry.type === 'step')
    const changes = this.entries.flatMap((entry) =>
      entry.type === 'step' ? entry.changes : entry.type === 'change' ? entry.change : [],
    )
    const idsOf = (...types: ObjectChange['type'][]) =>
      new Set(changes.flatMap(({ type, ref }) => (types.includes(type) ? objectId(ref) : [])))
    const [created, deleted] = [idsOf('created'), idsOf('deleted')]
    const changed = [...idsOf('changed', 'terminating')].filter((id) => !created.has(id) && !deleted.has(id))
    const others = steps.flatMap(({ results }) =>
      results.filter(({ effect, outcome }) => effect.type === 'custom' && outcome.type !== 'failed'),
    )
    return { created: created.size, changed: changed.length, deleted: deleted.size, otherEffects: others.length }
  }

  private shown(change: Change): ObjectChange[] {
    const described = describeChange(change)
    if (!described) return []
    this.listed.add(objectId(described.ref))
    return [this.secrecy.change(described)]
  }

  private refusalsOf(changes: readonly Change[]): Pick<PlanStep, 'serverRefusals'> {
    const refused = this.refusals ? changes.flatMap((change) => this.refusals?.get(change) ?? []) : []
    return refused.length > 0 ? { serverRefusals: refused.map((refusal) => this.secrecy.refusal(refusal)) } : {}
  }

  private addChange(at: number, change: Change): void {
    // What a live plan fetches was there all along.
    if (change.actor === LOADER) return
    // The Events of the plan's own steps go when their namespace does.
    if (isEvent(change) && !this.listed.has(objectId(refOfChange(change)))) return
    for (const shown of this.shown(change)) {
      const entry = this.links.behind(change)
      this.links.noteChange(change, this.entries.length)
      const actor = change.actor === FILE_MANAGER ? 'file' : change.actor
      this.entries.push({ type: 'change', at, actor, change: shown, entry, ...this.refusalsOf([change]) })
    }
  }

  private addStep(step: SimulatedStep): void {
    const { at, controller, key } = step
    const changes = merged(step.changes).flatMap((change) => this.shown(change))
    const changed = new Set(changes.map(({ ref }) => objectId(ref)))
    const results = step.results.filter((result) => matters(result, changed)).map(marked)
    const failure = failureMessageOf(step)
    const { causes, reads } = this.links.of(step)
    const entry: PlanStep = {
      type: 'step',
      at,
      controller,
      key,
      causes,
      reads,
      results,
      changes,
      failure,
      ...this.refusalsOf(step.changes),
    }
    if (this.folds(entry)) return
    if (failure !== undefined) this.failedAt.set(runId(step), this.entries.length)
    else if (this.failedAt.size > 0) this.failedAt.delete(runId(step))
    if (results.length === 0 && changes.length === 0 && failure === undefined) return
    this.links.noteStep(step, this.entries.length)
    this.entries.push(entry)
  }

  private folds(step: PlanStep): boolean {
    if (step.failure === undefined) return false
    const position = this.failedAt.get(runId(step)) ?? -1
    const first = this.entries[position]
    if (first?.type !== 'step' || first.failure !== step.failure || step.changes.length > 0) return false
    this.entries[position] = { ...first, repeats: { count: (first.repeats?.count ?? 0) + 1, until: step.at } }
    return true
  }
}
