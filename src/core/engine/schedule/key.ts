import type { Effect } from '../../../effects/effect.js'
import { type Connection, connectionId, type ObjectRef } from '../../../effects/reference.js'
import type { Controller, EffectFailure } from '../../definitions/controller.js'
import type { EventRecorder } from '../execute/events.js'
import { Execution } from '../execute/execution.js'
import { type Actor, type Applied, type Doubt, RunContext } from '../execute/run-context.js'
import type { Failure } from '../observe/cell.js'
import type { Reader } from '../observe/dependents.js'
import { MAX_CAUSES } from '../observe/derivations.js'
import type { Observation, World } from '../observe/observation.js'
import { Observer } from '../observe/observer.js'
import { summarise } from '../observe/reads.js'
import type { Barrier } from '../observe/source.js'
import { spawn } from '../runtime/task.js'
import type { Cause, Step } from '../step.js'
import { Agenda } from './agenda.js'
import { Echoes } from './echoes.js'
import type { Lane, Queue } from './queue.js'
import { decide, failuresOf, pacedRequeue, requeueTimeOf, resolveDoubts, writtenIds } from './reconcile.js'

/** What all keys share. */
export type Scheduler = {
  readonly world: World
  readonly queue: Queue<Key>
  readonly events: EventRecorder
  /** The last step of each key for which that step did not succeed. */
  readonly failing: Map<Key, Step>
  /** The keys whose runs are under way, and since when. */
  readonly running: Map<Key, number>
  /** Whether this process acts for a key. */
  owns(controller: string, key: ObjectRef): boolean
}

type Decision = Pick<Step, 'at' | 'dueAt' | 'causes' | 'effects' | 'inputs'>

/** One key of one controller. It is in the queue at most once, and never runs twice at the same time. */
export class Key implements Reader, Actor {
  /** How many objects yield it. */
  yields = 0
  readonly barriers = new Set<Barrier>()
  readonly doubts = new Map<string, Doubt>()
  readonly echoes = new Echoes()
  applied?: Map<string, Applied>
  private phase: 'idle' | 'queued' | 'running' = 'idle'
  private hasWorker = false
  /** Set while it has been woken and has not yet run. */
  private due?: { readonly at: number; readonly causes: Cause[] }
  private told: { readonly failures: readonly EffectFailure[]; readonly sensitive: boolean } = NO_FAILURES
  private distrusted?: ReadonlyMap<string, Failure>
  private readonly observer: Observer
  private readonly agenda: Agenda

  constructor(
    private readonly scheduler: Scheduler,
    private readonly controller: Controller,
    readonly ref: ObjectRef,
    private readonly lane: Lane<Key>,
    private readonly onForget: () => void,
  ) {
    this.observer = new Observer(scheduler.world, controller, this)
    this.agenda = new Agenda(scheduler.world.runtime, this)
  }

  get controllerName(): string {
    return this.controller.name
  }

  wake(cause: Cause): void {
    if (this.phase === 'idle' && !this.due && this.echoes.mutes(cause)) return
    this.echoes.hear(cause)
    this.due ??= { at: this.scheduler.world.runtime.now, causes: [] }
    const { causes } = this.due
    if (causes.length < MAX_CAUSES && !causes.includes(cause)) causes.push(cause)
    this.reconsider()
  }

  /** Queues it if it should run, and forgets it if it never will again. */
  reconsider(): void {
    if (this.phase !== 'idle') return
    if (!this.scheduler.owns(this.controller.name, this.ref)) this.standBy()
    else if (this.isWaiting) return
    else if (this.due) {
      this.phase = 'queued'
      this.scheduler.queue.add(this.lane, this)
    } else if (this.yields === 0 && this.agenda.nextAt === undefined && !this.observer.last?.held) this.forget()
  }

  waitsFor(connection: Connection | undefined): void {
    if (connectionId(connection) !== connectionId(this.ref.connection)) this.freeWorker()
  }

  /** Called with a worker of its lane. */
  start(): void {
    this.phase = 'running'
    this.hasWorker = true
    this.scheduler.running.set(this, this.scheduler.world.runtime.now)
    const { due } = this
    if (due === undefined || this.isWaiting || !this.scheduler.owns(this.controller.name, this.ref)) this.rest()
    else if (this.doubts.size === 0 || this.distrusted) this.run(due)
    else {
      spawn(resolveDoubts(new RunContext(this.scheduler.world, this)), (distrusted) => {
        this.distrusted = distrusted
        this.rest()
      })
    }
  }

  /** For its own writes to reach the view, or for what it missed to load. A failed watch holds no key back. */
  private get isWaiting(): boolean {
    for (const { source } of this.barriers) if (source.state.type === 'ready') return true
    return this.observer.stillLoading
  }

  private run({ at: dueAt, causes }: NonNullable<Key['due']>): void {
    const { world, events } = this.scheduler
    const { now } = world.runtime
    const { failures } = this.told
    const [observed, observation] = this.observer.run(
      (view, reads) => decide(this.controller, { key: this.ref, now, view, failures }, reads),
      this.distrusted,
    )
    if (observed.type === 'missed') {
      this.rest()
      return
    }

    this.due = undefined
    this.distrusted = undefined
    this.agenda.begin()
    this.echoes.begin()
    observation.sensitive ||= this.told.sensitive
    const effects: readonly Effect[] = observed.type === 'value' ? observed.value : []
    const inputs = observation.trace && { failures, reads: observation.trace, tainted: world.tainted }
    const decision = { at: now, dueAt, causes, effects, inputs }
    if (observed.type !== 'value') {
      this.finish(decision, observation, { results: [], outcome: observed })
      return
    }
    if (observation.sensitive) for (const id of writtenIds(effects)) world.tainted.add(id)
    const execution = new Execution(new RunContext(world, this), events, effects, observation.reads)
    spawn(execution.run(), (outcome) => this.finish(decision, observation, { results: execution.results, outcome }))
  }

  private finish(
    decision: Decision,
    observation: Observation,
    { results, outcome }: Pick<Step, 'results' | 'outcome'>,
  ): void {
    const { world, failing } = this.scheduler
    const { sensitive } = observation
    const failures = failuresOf(results)
    // A discarded run was not told anything.
    if (outcome.type !== 'held') this.told = failures.length > 0 ? { failures, sensitive } : NO_FAILURES
    this.agenda.plan(outcome, {
      at: decision.at,
      requeueAt: pacedRequeue(requeueTimeOf(decision.effects), decision.at, results),
      effectFailed: failures.length > 0,
      inDoubt: this.doubts.size > 0,
    })
    if (this.echoes.end(this.agenda.willRetry)) this.due = undefined
    const step: Step = {
      at: decision.at,
      dueAt: decision.dueAt,
      causes: decision.causes,
      effects: decision.effects,
      controller: this.controller.name,
      key: this.ref,
      reads: observation.reads.map(summarise),
      results,
      outcome,
      nextAt: this.agenda.nextAt,
      sensitive,
      ...(decision.inputs && { inputs: decision.inputs }),
    }
    // They hold on to old versions of objects.
    observation.reads = []
    observation.trace = undefined
    if (outcome.type === 'done') failing.delete(this)
    else failing.set(this, step)
    world.runtime.emit({ type: 'step', step })
    this.rest()
  }

  private rest(): void {
    this.freeWorker()
    this.phase = 'idle'
    this.scheduler.running.delete(this)
    this.reconsider()
  }

  private freeWorker(): void {
    if (this.hasWorker) this.scheduler.queue.free(this.lane)
    this.hasWorker = false
  }

  /** Another process acts for it. Whatever that one does meanwhile, the key runs afresh if it comes back. */
  private standBy(): void {
    if (this.yields === 0) {
      this.forget()
      return
    }
    this.letGo()
    this.due = { at: this.scheduler.world.runtime.now, causes: [{ type: 'assigned' }] }
  }

  private forget(): void {
    this.letGo()
    this.due = undefined
    this.onForget()
  }

  private letGo(): void {
    this.observer.release()
    this.agenda.cancel()
    this.scheduler.failing.delete(this)
  }
}

const NO_FAILURES = { failures: [], sensitive: false } as const
