/** Shadow mode: a manager that watches and reconciles, and only reports its effects. */

import * as E from 'fp-ts/lib/Either.js'
import type { Operator } from '../../core/definitions/operator.js'
import { type EngineSettings, isWithheld, redactStep, type Step } from '../../core/engine/index.js'
import { isWriteRequest } from '../../core/ports.js'
import { describeEffect } from '../../effects/describe.js'
import { describeRef } from '../../effects/reference.js'
import { jsonEquals } from '../../util/json.js'
import type { Connections } from '../kubernetes/connections.js'
import type { Assembly } from './assemble.js'
import { keyIdOf } from './key-id.js'
import type { Logger } from './logger.js'

const NOT_SENT = E.left({ code: 403, reason: 'DryRun', message: 'The write was not sent, because this is a dry run' })

/** Refuses every write and command. The engine sends none in a dry run, but a handler or a task might. */
export const readOnly = (connections: Connections): Connections => ({
  ...connections,
  request: async (connection, request, options) =>
    isWriteRequest(request) ? NOT_SENT : connections.request(connection, request, options),
  exec: async () => NOT_SENT,
})

/** A webhook's answer changes what the cluster does, and a leader-only task exists to make changes. */
export const withoutWebhooksAndLeaderTasks = (assembly: Assembly): Assembly => ({
  ...assembly,
  operator: { ...assembly.operator, webhooks: [] },
  leaderTasks: [],
})

/** Reports what each key would do, when that changes. The metrics count every run. */
export class Shadow {
  /** The keys whose last run would have done something, with its effects in words. */
  private readonly pending = new Map<string, readonly string[]>()

  constructor(private readonly logger: Logger) {}

  /** The simulator is loaded only now, so that a manager which acts starts without it. */
  async engineSettings(operator: Operator): Promise<Partial<EngineSettings>> {
    const { predictorFor } = await import('./prediction.js')
    return { withhold: () => 'skip', changesNothing: predictorFor(operator) }
  }

  get summary(): { readonly keys: number; readonly effects: number } {
    const effects = [...this.pending.values()].reduce((sum, each) => sum + each.length, 0)
    return { keys: this.pending.size, effects }
  }

  note(step: Step): void {
    const { controller, key, results, outcome } = step.results.some(isWithheld) ? redactStep(step) : step
    if (outcome.type === 'held' || outcome.type === 'threw') return
    const id = keyIdOf(step)
    const effects = results.filter(isWithheld).map(({ effect }) => describeEffect(effect))
    if (jsonEquals(effects, this.pending.get(id) ?? [])) return
    if (effects.length > 0) this.pending.set(id, effects)
    else this.pending.delete(id)
    this.logger.info(
      { controller, key: describeRef(step.disclose?.().withoutNames(key) ?? key), effects },
      effects.length > 0 ? 'Would run' : 'Nothing to do',
    )
  }
}
