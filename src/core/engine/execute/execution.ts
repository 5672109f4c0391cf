import * as E from 'fp-ts/lib/Either.js'
import { describeEffect } from '../../../effects/describe.js'
import { type CustomEffect, type Effect, isWrite, type SingleEffect } from '../../../effects/effect.js'
import { loadId } from '../observe/loads.js'
import type { ReadRecord } from '../observe/reads.js'
import { all, spawn, type Task } from '../runtime/task.js'
import type { Cause, EffectOutcome, EffectResult, StepOutcome } from '../step.js'
import { Confirmation } from './confirm.js'
import { readsToConfirm } from './confirmable.js'
import type { EventRecorder } from './events.js'
import { DONE, refused, SKIPPED, WITHHELD } from './outcomes.js'
import type { RunContext } from './run-context.js'
import { Writer } from './writer.js'

/** A lost event stops nothing. */
export const isFailure = ({ effect, outcome }: EffectResult): boolean =>
  outcome.type === 'failed' && effect.type !== 'emitEvent'

export const isWithheld = ({ outcome }: EffectResult): boolean => outcome.type === 'withheld'

export const describeFailures = (results: readonly EffectResult[], form: 'message' | 'safeMessage'): string =>
  results
    .filter(isFailure)
    .flatMap(({ effect, outcome }) => {
      if (outcome.type !== 'failed') return []
      return effect.type === 'fail' ? outcome[form] : `Could not ${describeEffect(effect)}: ${outcome[form]}`
    })
    .join('; ')

/** Carries out one run's effects in order, until the first that fails. */
export class Execution {
  readonly results: EffectResult[] = []
  private readonly writer: Writer
  private readonly changedLoads = new Set<string>()

  constructor(
    private readonly context: RunContext,
    private readonly events: EventRecorder,
    private readonly effects: readonly Effect[],
    private readonly reads: readonly ReadRecord[],
  ) {
    this.writer = new Writer(context, effects)
  }

  start(done: (outcome: StepOutcome) => void): void {
    spawn(this.sequence(this.effects), (hasSucceeded) => done(hasSucceeded ? { type: 'done' } : this.failure()))
  }

  private failure(): StepOutcome {
    const failures = this.results.filter(isFailure)
    // A retry would only find that the withheld effects have still not happened.
    const isFutile = this.results.some(isWithheld)
    const terminal = failures.every(({ effect }) => effect.type === 'fail' && (effect.terminal || isFutile))
    const conflicted = this.results.some(({ outcome }) => outcome.type === 'conflict')
    if (failures.length === 0) return { type: 'conflict' }

    return {
      type: 'failed',
      terminal: terminal && !conflicted,
      message: describeFailures(failures, 'message'),
      safeMessage: describeFailures(failures, 'safeMessage'),
    }
  }

  private *sequence(effects: readonly Effect[]): Task<boolean> {
    for (const effect of effects) {
      if (effect.type === 'independently') {
        const branches = yield* all(effect.branches.map((branch) => this.sequence(branch)))
        if (branches.includes(false)) return false
        continue
      }
      const withholding = this.withholdingOf(effect)
      const work = withholding ? this.rehearse(effect) : this.carryOut(effect)
      const result = { effect, outcome: 'type' in work ? work : yield* work }
      this.results.push(result)
      if (withholding === 'stop') break
      if (isFailure(result) || result.outcome.type === 'conflict') return false
    }
    return true
  }

  private withholdingOf(effect: SingleEffect): 'skip' | 'stop' | undefined {
    if (effect.type === 'requeueAt' || effect.type === 'fail') return undefined
    return this.context.world.runtime.settings.withhold?.(effect, this.context.senderOf(effect))
  }

  private rehearse(effect: SingleEffect): EffectOutcome {
    return effect.type === 'confirmReads' || (isWrite(effect) && this.writer.looksDone(effect)) ? SKIPPED : WITHHELD
  }

  private carryOut(effect: SingleEffect): EffectOutcome | Task<EffectOutcome> {
    switch (effect.type) {
      case 'requeueAt':
      case 'remember':
        return DONE
      case 'fail':
        return {
          type: 'failed',
          reason: 'Failed',
          message: effect.message,
          safeMessage: 'The reconciler returned fail',
        }
      case 'emitEvent':
        return this.events.record(this.context, effect)
      case 'confirmReads':
        return new Confirmation(this.context, effect, this.writer, this.changedLoads).run(
          readsToConfirm(effect, this.reads),
        )
      case 'custom':
        return this.callHandler(effect)
      default:
        return this.writer.write(effect)
    }
  }

  private *callHandler(effect: CustomEffect): Task<EffectOutcome> {
    const { world, actor } = this.context
    const { objects = [] } = effect
    if (objects[0]) actor.waitsFor(objects[0].connection)
    const sender = this.context.senderOf(effect)
    const result = yield* world.runtime.call('effect', effect.name, effect.input, sender, actor.isBulk)
    for (const change of effect.changes) {
      this.changedLoads.add(loadId(change.loader, change.key))
      const cause: Cause = { type: 'loaded', name: change.loader }
      actor.caused?.(cause)
      world.loads.change(change, E.isRight(result) ? result.right : undefined, cause)
    }
    for (const ref of objects) yield* this.context.lookAgain(ref)
    if (E.isRight(result)) return DONE
    return refused(result.left.reason === 'Conflict' ? 'conflict' : 'failed', result.left)
  }
}
