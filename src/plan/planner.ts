import { clusterNameOf } from '../adapters/simulator/cluster-name.js'
import type { Change, Environment } from '../adapters/simulator/environment.js'
import { runId } from '../adapters/simulator/process.js'
import { type Settlement, Simulation, type TimelineEntry } from '../adapters/simulator/simulation.js'
import { findHandler } from '../core/definitions/operator.js'
import { type EngineSettings, Secrets } from '../core/engine/index.js'
import { rawOf, refOf } from '../effects/origin.js'
import { groupOf, type KubeObject, objectId } from '../effects/reference.js'
import { numberAt } from '../simulator/server/index.js'
import { canonicalJson } from '../util/json.js'
import { type Deleter, makeDeletions } from './deletion.js'
import { check, type Given, idInPlan } from './given.js'
import type { Loading } from './load.js'
import { problemsIn } from './problems.js'
import { Redactor } from './redactor.js'
import { resultingObjects } from './results.js'
import { type Refusals, Timeline } from './timeline.js'
import type { LivePlanOptions, Plan, PlanOptions, PlanProgress, RefusedDeletion } from './types.js'
import { Unknowns } from './unknowns.js'
import { unsettledKeys } from './unsettled.js'

/** How often a key may ask for one unsimulated effect at one instant before it is taken to be waiting for it. */
const MOST_REPEATS = 5

/** An object that a kind's `make` built can name its cluster without the annotation. */
function asGiven(object: KubeObject, place: string): Given {
  const given = check({ object: rawOf(object), place })
  const connection = clusterNameOf(refOf(object).connection)
  return connection === undefined ? given : { ...given, ref: { ...given.ref, connection } }
}

export const checkObjects = ({ objects = [], places = [] }: Partial<PlanOptions>): Given[] =>
  objects.map((object, at) => asGiven(object, places[at] ?? `objects[${at}]`))

/** Withholds the user-defined effects that have no simulated handler. */
function withholdUnsimulated(environment: Environment, unknowns: Unknowns): EngineSettings['withhold'] {
  const repeats = new Map<string, number>()
  return (effect, sender) => {
    if (effect.type !== 'custom' || findHandler(environment.operator, 'effect', effect.name)?.simulated)
      return undefined
    unknowns.note('notSimulated', `${effect.name} has no simulated handler, so what would follow from it is missing.`)
    const id = `${environment.now} ${runId(sender)} ${effect.name} ${canonicalJson(effect.input)}`
    const count = (repeats.get(id) ?? 0) + 1
    repeats.set(id, count)
    return count > MOST_REPEATS ? 'stop' : 'skip'
  }
}

export type PlanRun = {
  readonly given: readonly Given[]
  readonly entries: readonly (TimelineEntry | RefusedDeletion)[]
  readonly settlement: Settlement
}

/** One run of a plan in the simulator, whether its objects come from files or from real clusters. */
export class Planner implements Loading {
  readonly simulation: Simulation
  readonly showSecrets: boolean
  private readonly warnings = new Set<string>()
  private progress: PlanProgress

  constructor(
    private readonly environment: Environment,
    private readonly options: LivePlanOptions,
    readonly unknowns = new Unknowns(),
    private readonly secrets = new Secrets(environment.operator, { keepsRuns: true }),
  ) {
    this.showSecrets = options.showSecrets ?? false
    this.progress = { fetched: 0, steps: 0, judged: 0, at: environment.now }
    const { watchNamespaces: namespaces = [] } = options
    const limits = namespaces.length > 0 ? { namespaces } : undefined
    environment.webhooks.secrets = secrets
    const settings = { limits, secrets, withhold: withholdUnsimulated(environment, unknowns) }
    const onStep = () => this.report({ steps: this.progress.steps + 1, at: environment.now })
    this.simulation = new Simulation(environment.operator, { strict: false, settings, onStep }, environment)
  }

  readonly warn = (message: string): void => {
    this.warnings.add(message)
  }

  report(news: Partial<PlanProgress>): void {
    this.progress = { ...this.progress, ...news }
    this.options.onProgress?.(this.progress)
  }

  /** Settles, makes the deletions, then moves the clock. `before` is what the files changed. */
  async run(
    given: readonly Given[],
    { before = [], ...deleter }: Deleter & { before?: readonly Change[] },
  ): Promise<PlanRun> {
    const { simulation } = this
    const { deletions = [], advance = 0 } = this.options
    const opening = before.map((change): TimelineEntry => ({ type: 'change', at: simulation.now, change }))
    const first = await simulation.settleAsync()
    const goesOn = first.restless.length === 0
    const soFar = await makeDeletions(simulation, () => this.clusters, goesOn ? deletions : [], deleter)
    const deletedAt = simulation.timeline.length
    const settlement = goesOn ? await simulation.advanceAsync(advance) : first
    return { given, settlement, entries: [...opening, ...soFar, ...simulation.timeline.slice(deletedAt)] }
  }

  toPlan({ given: all, entries, settlement }: PlanRun, refusals?: Refusals): Plan {
    const { simulation, clusters } = this
    const { steps } = simulation
    const given = new Map(all.map((each) => [objectId(each.ref), each]))
    const redactor = new Redactor(this.showSecrets ? undefined : this.secrets, this.environment)
    const timeline = new Timeline(
      redactor,
      new Set(given.keys()),
      refusals,
      all.map(({ object }) => object),
    )
    for (const entry of entries) {
      if (entry.type === 'change') this.noteIfOversized(entry.change)
      if (entry.type === 'step') for (const change of entry.step.changes) this.noteIfOversized(change)
      if (entry.type !== 'notice') timeline.add(entry)
      else if (entry.level === 'warn') this.warn(entry.message)
    }
    return redactor.plan({
      settled: settlement.settled,
      unsettled: unsettledKeys(settlement, steps, redactor).map((each) => ({
        ...each,
        place: given.get(idInPlan(each.key))?.place,
      })),
      problems: problemsIn(this.environment, redactor),
      until: simulation.now,
      timeline: timeline.entries,
      counts: timeline.counts,
      objects: resultingObjects(simulation, { clusters, given, listed: timeline.listed }, redactor),
      warnings: [...this.warnings],
      unknowns: this.unknowns.all,
      disruptions: timeline.disruptions.all(this.environment),
    })
  }

  private noteIfOversized({ cluster, before }: Change): void {
    const { maxPods } = this.environment.server(cluster).controllers.cluster.settings
    if (!before || groupOf(before) !== 'apps' || numberAt(before.spec, 'replicas') <= maxPods) return
    const message = `A ${before.kind} of over ${maxPods} Pods gets none in a plan, so what happens to them is missing.`
    this.unknowns.note('notModelled', message, true)
  }

  private get clusters(): (string | undefined)[] {
    return [...this.environment.servers.keys()]
  }
}
