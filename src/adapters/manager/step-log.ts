import { type EffectResult, redactStep, type Step } from '../../core/engine/index.js'
import { describeEffect } from '../../effects/describe.js'
import { describeRef } from '../../effects/reference.js'
import { keyIdOf } from './key-id.js'
import type { Logger } from './logger.js'
import { Stalls } from './stalls.js'

/** A key that is deleted or handed over while it fails never reports success, so the remembered errors need a limit. */
const MOST_REMEMBERED = 100_000

const SUMMARY = { failed: 'Reconcile failed', threw: 'Reconciler threw', held: 'Reconcile held back' } as const

const madeChange = ({ effect, outcome }: EffectResult): boolean =>
  outcome.type === 'done' && effect.type !== 'requeueAt' && effect.type !== 'confirmReads'

const isUneventful = (result: EffectResult): boolean => !madeChange(result) && result.outcome.type !== 'failed'

/** Logs what each step changed. A failing key is logged when its message changes, and not at each retry. */
export function stepLogger(logger: Logger): (step: Step) => void {
  // The last two messages are kept for each key, because a reconciler that answers a failed effect with `fail`
  // alternates between two.
  const recentErrors = new Map<string, readonly string[]>()
  const stalls = new Stalls(logger)

  function isNewError(id: string, message: string): boolean {
    const recent = recentErrors.get(id) ?? []
    if (recent.includes(message)) return false
    if (recentErrors.size >= MOST_REMEMBERED) recentErrors.clear()
    recentErrors.set(id, [...recent.slice(-1), message])
    return true
  }

  return (step) => {
    // Most runs find nothing to do. They are logged only at `debug`, and redacting a step may run its reconciler again.
    const isQuiet = step.outcome.type === 'done' && recentErrors.size === 0 && step.results.every(isUneventful)
    if (isQuiet && !stalls.concerns(step) && logger.isLevelEnabled?.('debug') === false) return
    const shown = redactStep(step)
    const { controller, key, results, outcome } = shown
    const id = keyIdOf(shown)
    const effects = results.filter(madeChange).map(({ effect }) => describeEffect(effect))
    const fields = { controller, key: describeRef(key), effects }

    stalls.note(step, shown)
    for (const { effect, outcome } of results) {
      if (effect.type !== 'emitEvent' || outcome.type !== 'failed' || !isNewError(controller, outcome.reason)) continue
      logger.warn({ controller, key: fields.key, error: outcome.message }, 'Events are being lost')
    }
    if ('message' in outcome && isNewError(id, outcome.message)) {
      const { type, safeMessage, message, ...details } = outcome
      logger[type === 'held' ? 'warn' : 'error']({ ...fields, error: message, ...details }, SUMMARY[type])
    } else if (outcome.type === 'done' && recentErrors.delete(id)) logger.info(fields, 'Recovered')
    else logger[effects.length > 0 ? 'info' : 'debug']({ ...fields, outcome: outcome.type }, 'Reconciled')
  }
}
