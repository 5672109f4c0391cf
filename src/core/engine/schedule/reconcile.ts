import { composeEffects } from '../../../effects/compose.js'
import { type Effect, flattenEffects, isWrite } from '../../../effects/effect.js'
import { describeRef, kindId, objectId } from '../../../effects/reference.js'
import { SECOND } from '../../codecs/duration.js'
import type { Controller, EffectFailure, KeyContext } from '../../definitions/controller.js'
import type { Agent } from '../../definitions/operator.js'
import { readsToConfirm } from '../execute/confirm.js'
import { isFailure, isWithheld } from '../execute/execution.js'
import type { Doubt, RunContext } from '../execute/run-context.js'
import type { Failure } from '../observe/cell.js'
import type { ReadRecord } from '../observe/reads.js'
import { failureOf } from '../protocol.js'
import { RuleError, requireAllowed } from '../rules.js'
import type { Task } from '../runtime/task.js'
import type { EffectResult } from '../step.js'

export const decide = (controller: Controller, context: KeyContext, reads: readonly ReadRecord[]): readonly Effect[] =>
  checked(controller, controller.reconcile(context), reads)

/** The effects to carry out, checked as a whole so that a mistake in the last does not follow a write by the first. */
export function checked(agent: Agent, effects: unknown, reads: readonly ReadRecord[]): readonly Effect[] {
  const returned = requireAllowed(agent, effects)
  for (const effect of flattenEffects(returned)) if (effect.type === 'confirmReads') readsToConfirm(effect, reads)
  try {
    return composeEffects(returned)
  } catch (error) {
    throw new RuleError(failureOf(error).message)
  }
}

export function requeueTimeOf(effects: readonly Effect[]): number | undefined {
  let time: number | undefined
  for (const effect of flattenEffects(effects))
    if (effect.type === 'requeueAt') time = Math.min(time ?? effect.time, effect.time)
  return time
}

/** A key that asks to run again at once expects to see its effects. If they were withheld, it would spin. */
export function pacedRequeue(
  time: number | undefined,
  at: number,
  results: readonly EffectResult[],
): number | undefined {
  if (time === undefined || !results.some(isWithheld)) return time
  return time <= at ? undefined : Math.max(time, at + SECOND)
}

export const writtenIds = (effects: readonly Effect[]): string[] =>
  flattenEffects(effects).flatMap((effect) =>
    isWrite(effect) && effect.type !== 'delete' ? objectId(effect.target) : [],
  )

/** What the next run is told. A reconciler that answers a failure with `fail` would never retry if that counted. */
export const failuresOf = (results: readonly EffectResult[]): EffectFailure[] =>
  results
    .filter(isFailure)
    .flatMap(({ effect, outcome }) =>
      outcome.type === 'failed' && effect.type !== 'fail'
        ? { effect, reason: outcome.reason, message: outcome.message }
        : [],
    )

/** Finds out what became of writes with no answer. Gives the kinds for which that failed, by id. */
export function* resolveDoubts(context: RunContext): Task<Map<string, Failure>> {
  const distrusted = new Map<string, Failure>()
  const { doubts = new Map<string, Doubt>() } = context.actor
  for (const [id, doubt] of doubts) {
    const failure = yield* context.resolve(doubt)
    if (failure === undefined) {
      doubts.delete(id)
      continue
    }
    const message = `It is not known whether a write to ${describeRef(doubt.ref)} landed: ${failure.message}`
    distrusted.set(kindId(doubt.ref, doubt.ref.connection), { reason: failure.reason, message, safeMessage: message })
  }
  return distrusted
}
