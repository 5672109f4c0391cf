import { type Effect, flattenEffects } from '../../../effects/effect.js'
import { connectionId } from '../../../effects/reference.js'
import type { Writable } from '../../../util/fields.js'
import type { Json } from '../../../util/json-types.js'
import type { EffectFailure } from '../../definitions/controller.js'
import { hasUnmetExpectations } from '../cache/expectations.js'
import type { Reader } from '../cache/subscribers.js'
import { type Decided, decide, type RunArguments } from '../execute/decide.js'
import { type Executed, Execution } from '../execute/execution.js'
import { RunContext } from '../execute/run-context.js'
import { Timeline } from '../execute/timeline.js'
import { resolveUnknownWrites } from '../execute/unknown-writes.js'
import { WriteState } from '../execute/write-state.js'
import { Slowdown, type SlowedKey } from '../loops/slowdown.js'
import { type Failure, failuresOf } from '../outcome.js'
import { spawn } from '../runtime/task.js'
import type { LazyAnalysis } from '../secrecy/lazy-analysis.js'
import type { Step } from '../step.js'
import type { Observation } from '../view/observation.js'
import { type Observed, Observer } from '../view/observer.js'
import { summarise } from '../view/reads.js'
import type { Due } from './key-state.js'
import { OwnChanges } from './own-changes.js'
import { MOST_FRESH_EFFECTS } from './priority.js'
import type { EndedRun } from './retry-policy.js'
import type { KeyGroup, Scheduler } from './scheduler.js'
import type { Worker } from './worker.js'

/** A run whose reconciler has returned or thrown, and whose effects have not begun. */
export type DecidedRun = {
  readonly due: Due
  readonly given: RunArguments
  readonly observed: Exclude<Observed<Decided>, { readonly type: 'missed' }>
  readonly observation: Observation
  readonly effects: readonly Effect[]
  readonly timeline?: Timeline
}

/** A value that one run leaves for the next. It may hold Secret data, which the analysis of that run knows about. */
type FromRun<Value> = { readonly value: Value; readonly analysis?: LazyAnalysis }

const NO_FAILURES: readonly EffectFailure[] = []

/**
 * Runs one key: it calls the reconciler, carries out the effects, reports the step, and keeps what the next run needs.
 */
export class KeyRunner {
  readonly ownChanges = new OwnChanges()
  /** It exists once the key has had effects, if the settings say that loops are slowed. */
  slowdown?: Slowdown
  private readonly writeState: WriteState
  private readonly observer: Observer
  private failures?: FromRun<readonly EffectFailure[]>
  private note?: FromRun<Json>

  constructor(
    private readonly scheduler: Scheduler,
    private readonly group: KeyGroup,
    private readonly key: Reader & SlowedKey,
  ) {
    this.writeState = new WriteState(key)
    this.observer = new Observer(scheduler.env, group.controller, key)
  }

  /** Whether the key waits for its own writes to reach the view, for a load, or for the end of a pause. */
  get mustWait(): boolean {
    return this.slowdown?.isPausing || hasUnmetExpectations(this.writeState) || this.observer.stillLoading
  }

  get hasRun(): boolean {
    return this.observer.last !== undefined
  }

  /** Whether the last run read something that was not loaded. */
  get hasMissed(): boolean {
    return this.observer.last?.missed ?? false
  }

  /** Whether a read of the last run failed. The key is woken when that read can succeed. */
  get isHeldBack(): boolean {
    return this.observer.last?.held !== undefined
  }

  get hasUnknownWrites(): boolean {
    return this.writeState.hasUnknown
  }

  /** Gives the next run these failures, as if the last run had had them. */
  setFailures(value: readonly EffectFailure[], analysis?: LazyAnalysis): void {
    this.failures = value.length > 0 ? { value, analysis } : undefined
  }

  resolveUnknownWrites(due: Due, worker: Worker, done: (distrusted: Map<string, Failure>) => void): void {
    spawn(resolveUnknownWrites(this.beginRequests(worker, due.priority !== 'fresh')), done)
  }

  /** Calls the reconciler. It returns undefined if that read something which is not loaded yet. */
  decide(due: Due): DecidedRun | undefined {
    const { runtime } = this.scheduler.env
    const { now } = runtime
    const given = {
      key: this.key.ref,
      now,
      failures: this.failures?.value ?? NO_FAILURES,
      remembered: this.note?.value,
    }
    const [observed, observation] = this.observer.run(
      (view, reads) => decide(this.group.controller, given, view, reads),
      { distrusted: due.distrusted, isBulk: due.priority !== 'fresh' },
    )
    if (observed.type === 'missed') return undefined
    const effects = observed.type === 'value' ? observed.value.effects : []
    const timeline = runtime.settings.spans ? new Timeline(runtime) : undefined
    return { due, given, observed, observation, effects, timeline }
  }

  /** Carries out the effects and then calls `done`, which must call `report` with the time of the key's next run. */
  execute(run: DecidedRun, worker: Worker, done: (ended: EndedRun, report: (nextAt?: number) => void) => void): void {
    const { due, given, observed, observation, effects } = run
    const { env, loops, events } = this.scheduler
    this.group.timestampLoops?.decided(given, effects, due.isOwn && due.causes.some((cause) => 'ref' in cause))
    this.ownChanges.clear()
    const analysis = this.beginAnalysis(run)
    const finish = (executed: Executed): void => {
      // A run that was held back is discarded, so the next run is given the same failures.
      if (executed.outcome.type !== 'held') {
        const failures = failuresOf(executed.results).map((failure) => analysis?.scrubFailure(failure) ?? failure)
        this.setFailures(failures, analysis)
      }
      const { results, outcome } = executed
      const ended = {
        at: given.now,
        told: given.failures,
        effects,
        results,
        outcome,
        hasUnknownWrites: this.hasUnknownWrites,
      }
      done(ended, (nextAt) => this.report(run, executed, nextAt, analysis))
    }
    if (observed.type !== 'value' || effects.length === 0) {
      finish({ results: [], outcome: observed.type === 'value' ? { type: 'done' } : observed })
      return
    }

    if (env.runtime.settings.slowLoopsAndFights) this.slowdown ??= new Slowdown(env, loops, this.key)
    this.slowdown?.beginEffects(effects)
    const isBulk = due.priority !== 'fresh' || flattenEffects(effects).length > MOST_FRESH_EFFECTS
    const context = this.beginRequests(worker, isBulk, analysis, run.timeline)
    new Execution(context, events, analysis?.effects ?? effects, observation.reads).start((executed) => {
      this.slowdown?.endEffects()
      finish(executed)
    })
  }

  /** Drops the subscriptions and the note, because the key is gone or belongs to another process now. */
  reset(): void {
    this.observer.release()
    this.note = undefined
    this.slowdown?.stop()
    this.scheduler.failing.delete(this.key)
  }

  /** Tells the secrecy code of the run, and keeps the note that the run leaves. */
  private beginAnalysis({ given, observed, observation, effects }: DecidedRun): LazyAnalysis | undefined {
    const { env, secrets, isRecorded } = this.scheduler
    const kept = observed.type === 'value' ? observed.value.remembered : undefined
    const facts = {
      agent: this.group.controller,
      limits: env.runtime.settings.limits,
      given,
      failedIn: this.failures?.analysis,
      keptIn: this.note?.analysis,
      trace: observation.trace,
      effects,
      kept,
    }
    const analysis = secrets.begin(facts, isRecorded)
    if (observed.type === 'value') this.note = kept === undefined ? undefined : { value: kept, analysis }
    return analysis
  }

  private beginRequests(worker: Worker, isBulk: boolean, analysis?: LazyAnalysis, timeline?: Timeline): RunContext {
    const { key } = this
    const { env, running } = this.scheduler
    running.set(key, env.runtime.now)
    return new RunContext(env, {
      sender: { controller: key.controllerName, key: key.ref },
      writeState: this.writeState,
      isBulk,
      timeline,
      scrub: (effect, text) => analysis?.analysis.scrub(effect, text) ?? text,
      onWrite: (effect, target, object) => {
        this.ownChanges.addWrite(target, object?.metadata.resourceVersion)
        this.slowdown?.wrote(effect, object)
        if (object) analysis?.wrote(effect, object)
      },
      onLoaderChange: (cause) => this.ownChanges.addLoaderChange(cause),
      onRequest(connection) {
        // A slow cluster must not use up the workers of the key's own cluster.
        if (connectionId(connection) !== connectionId(key.ref.connection)) worker.release()
      },
    })
  }

  private report(
    { due, given, observation, effects, timeline }: DecidedRun,
    { results, outcome }: Executed,
    nextAt: number | undefined,
    analysis: LazyAnalysis | undefined,
  ): void {
    const { scheduler, key } = this
    const step: Writable<Step> = {
      at: given.now,
      dueAt: due.since,
      causes: due.causes,
      effects,
      controller: key.controllerName,
      key: key.ref,
      reads: observation.reads.map(summarise),
      results,
      outcome,
      nextAt,
      sensitive: false,
    }
    if (timeline) step.timeline = timeline
    analysis?.attachTo(step)
    observation.forgetObjects()
    if (outcome.type === 'done') scheduler.failing.delete(key)
    else scheduler.failing.set(key, step)
    scheduler.report(step)
    this.slowdown?.ran(step, due.isOwn)
  }
}
