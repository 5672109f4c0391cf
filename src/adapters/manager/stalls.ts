/** A conflict or a blocked eviction is no error, but one that lasts keeps the rest of its run from ever happening. */

import type { Step } from '../../core/engine/index.js'
import { describeEffect } from '../../effects/describe.js'
import { describeRef } from '../../effects/reference.js'
import { MINUTE, SECOND } from '../../util/duration.js'
import { keyIdOf } from './key-id.js'
import type { Logger } from './logger.js'

const PATIENCE = { conflict: 10 * SECOND, blocked: 5 * MINUTE }

/** A blocked eviction is tried again far sooner than this, so after such a gap a refusal is a new one. */
const LONGEST_PAUSE = 2 * MINUTE

/** A key that is deleted or handed over while it is stalled never reports the end of that. */
const MOST_STALLS = 100_000

type Stall = { readonly type: keyof typeof PATIENCE; readonly since: number; lastAt: number; isLogged: boolean }

const isPaused = ({ type, lastAt }: Stall, now: number): boolean => type === 'blocked' && now - lastAt > LONGEST_PAUSE

export class Stalls {
  private readonly byKey = new Map<string, Stall>()

  constructor(private readonly logger: Logger) {}

  /** Whether the step may begin, prolong or end a stall. */
  concerns(step: Step): boolean {
    const isKnown = this.byKey.size > 0 && this.byKey.has(keyIdOf(step))
    return isKnown || step.results.some(({ outcome }) => outcome.type in PATIENCE)
  }

  /** Warns once of each stall that has lasted, and says when it ends. `shown` is the step as it may be logged. */
  note(step: Step, shown: Step): void {
    const { controller, key, at, results, nextAt } = shown
    const [id, fields] = [keyIdOf(step), { controller, key: describeRef(key) }]
    const known = this.byKey.get(id)
    const { effect, outcome } = results.find(({ outcome }) => outcome.type in PATIENCE) ?? {}
    if (effect && (outcome?.type === 'conflict' || outcome?.type === 'blocked')) {
      const { type, message } = outcome
      const stall = known?.type === type && !isPaused(known, at) ? known : this.begin(id, type, at)
      stall.lastAt = at
      if (stall.isLogged || at - stall.since < PATIENCE[type]) return
      stall.isLogged = true
      this.logger.warn({ ...fields, effect: describeEffect(effect), error: message }, 'Reconcile is stalled')
      return
    }
    // Between two tries of an eviction, a run may only write its status.
    const mayTryAgain = known?.type === 'blocked' && nextAt !== undefined && !isPaused(known, at)
    if (!known || (mayTryAgain && !results.some(({ effect }) => effect.type === 'evict'))) return
    this.byKey.delete(id)
    if (known.isLogged) this.logger.info(fields, 'No longer stalled')
  }

  private begin(id: string, type: Stall['type'], at: number): Stall {
    if (this.byKey.size >= MOST_STALLS) this.byKey.clear()
    const stall = { type, since: at, lastAt: at, isLogged: false }
    this.byKey.set(id, stall)
    return stall
  }
}
