import { type ObjectRef, objectId } from '../../effects/reference.js'
import { anyConnection, anyKind, type Reads, withDerivedReads } from '../definitions/declarations.js'
import type { Operator } from '../definitions/operator.js'
import type { View } from '../definitions/view.js'
import { EventRecorder } from './execute/events.js'
import { Cache } from './observe/cache.js'
import { Derivations } from './observe/derivations.js'
import { Loads } from './observe/loads.js'
import type { World } from './observe/observation.js'
import { type Observed, Observer } from './observe/observer.js'
import type { Source, SourceState } from './observe/source.js'
import { type Command, defaultSettings, type EngineSettings, type Input, type WatchCommand } from './protocol.js'
import type { Declarer } from './rules.js'
import { Runtime } from './runtime/runtime.js'
import { newTimer } from './runtime/timers.js'
import type { Scheduler } from './schedule/key.js'
import { Keys } from './schedule/keys.js'
import { Queue } from './schedule/queue.js'
import type { Step } from './step.js'

export type EngineOptions = {
  readonly now: number
  /** For jitter: a number from 0 up to 1. */
  readonly random: () => number
  readonly settings?: Partial<EngineSettings>
}

export type WatchStatus = Pick<WatchCommand, 'connection' | 'scope'> & {
  readonly state: SourceState
  /** It started with the engine, and not on demand. */
  readonly declared: boolean
  readonly objects: number
}

export type ControllerStatus = {
  readonly name: string
  readonly keys: number
  readonly queued: number
  readonly running: number
  readonly workers: number
}

export type Answer<Value> = Exclude<Observed<Value>, { type: 'missed' }>

/**
 * The queue, timers, dependency index and effect sequencing of one operator, as a synchronous state machine with no
 * I/O, clock or randomness of its own. See protocol.ts for what an adapter owes it.
 */
export class Engine {
  private readonly world: World
  private readonly derivations = new Derivations()
  private readonly scheduler: Scheduler
  private readonly controllers: readonly Keys[]
  private readonly declared = new Set<Source>()

  constructor(operator: Operator, { now, random, settings }: EngineOptions) {
    const runtime = new Runtime({ ...defaultSettings, ...settings }, random)
    runtime.now = now
    const reads = operator.controllers.flatMap((controller) => withDerivedReads(controller.reads))
    this.world = {
      runtime,
      cache: new Cache(runtime),
      loads: new Loads(
        runtime,
        reads.flatMap(({ loaders }) => loaders),
      ),
      derived: (value) => this.derivations.open(this.world, value),
      tainted: new Set(),
    }
    this.scheduler = {
      world: this.world,
      queue: new Queue(),
      events: new EventRecorder(),
      failing: new Map(),
      owns: () => true,
    }
    for (const each of reads) this.startWatches(each)
    this.controllers = operator.controllers.map((controller) => new Keys(this.scheduler, controller))
  }

  /** When `advance` next has something to do without a new input. It may be in the past. */
  get nextDeadline(): number | undefined {
    const { runtime } = this.world
    const hasWork = this.scheduler.queue.hasReady || this.derivations.hasStale || runtime.hasCommands
    return hasWork ? runtime.now : runtime.timers.next
  }

  /** The last step of each key whose last step did not succeed. */
  get failing(): Step[] {
    return [...this.scheduler.failing.values()]
  }

  /** No user code but key, index and part functions runs here; reconcilers run in `advance`. */
  receive(input: Input, now: number): void {
    const { runtime, cache, tainted } = this.world
    runtime.now = now
    if (input.type !== 'event') {
      runtime.answer(input.id, input.type === 'reply' ? input.reply : input.result)
      return
    }
    const source = cache.sources.get(input.id)
    source?.receive(input.event)
    if (tainted.size > 0 && input.event.type === 'deleted') {
      const { object } = input.event
      tainted.delete(objectId({ ...object, ...object.metadata, connection: source?.connection }))
    }
  }

  /** Fires the timers that are due, starts at most `maxRuns` keys, and hands over what there is to do. */
  advance(now: number, maxRuns: number): Command[] {
    const { runtime } = this.world
    const { queue } = this.scheduler
    runtime.now = now
    // Before the timers too, since following the kinds that a derived value names is done by one.
    this.derivations.refresh()
    runtime.timers.fireDue(now)
    this.derivations.refresh()
    for (let runs = 0; runs < maxRuns && queue.hasReady; runs++) queue.take()?.start()
    return runtime.takeCommands()
  }

  /** Says which keys this process acts for. Caches stay warm for the others, and runs under way finish. */
  assign(owns: (controller: string, key: ObjectRef) => boolean): void {
    this.scheduler.owns = owns
    for (const { all } of this.controllers) for (const key of all.values()) key.reconsider()
  }

  /** Runs every key again, as if its resync were due. */
  wakeAll(): void {
    for (const { all } of this.controllers) for (const key of all.values()) key.wake({ type: 'resync' })
  }

  /** Runs a pure function on the view once, as soon as what it reads is loaded. The answer comes in `advance`. */
  ask<Value>(asker: Declarer, question: (view: View) => Value, answer: (answer: Answer<Value>) => void): void {
    const { runtime } = this.world
    const asking = newTimer(() => {
      if (observer.stillLoading) return
      const [observed] = observer.run(question)
      if (observed.type === 'missed') return
      observer.release()
      answer(observed)
    })
    const observer = new Observer(this.world, asker, { wake: () => runtime.timers.set(asking, runtime.now) })
    runtime.timers.set(asking, runtime.now)
  }

  status(): { readonly watches: readonly WatchStatus[]; readonly controllers: readonly ControllerStatus[] } {
    return {
      watches: [...this.world.cache.sources.values()].map((source) => {
        const { connection, scope, state, store } = source
        return { connection, scope, state, declared: this.declared.has(source), objects: store.entries.size }
      }),
      controllers: this.controllers.map(({ controller, all, lanes, workers }) => ({
        name: controller.name,
        keys: all.size,
        queued: [...lanes.values()].reduce((sum, lane) => sum + lane.waiting.size, 0),
        running: [...lanes.values()].reduce((sum, lane) => sum + lane.busy, 0),
        workers,
      })),
    }
  }

  private startWatches({ watches }: Reads): void {
    for (const { kind, connection, byName, ...width } of watches) {
      if (kind === anyKind || connection === anyConnection || byName) continue
      const source = this.world.cache.open(kind, connection, width)
      source.hold()
      this.declared.add(source)
    }
  }
}
