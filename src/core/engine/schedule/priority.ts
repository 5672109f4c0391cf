import type { ObjectRef } from '../../../effects/reference.js'
import type { Cause } from '../step.js'

/** `fresh`: somebody has just changed something. `retry`: the key is failing. `backlog`: all other work. */
export type Priority = 'fresh' | 'retry' | 'backlog'

/** Runs for which a change keeps its key fresh, so that work of several steps does not stall after the first. */
export const FRESH_RUNS = 8

/** A run with more effects than this is bulk work, however fresh its cause. */
export const MOST_FRESH_EFFECTS = 64

/** The keys of a lane that one change makes fresh. Any more that it wakes are a backlog, as after a list. */
const FRESH_PER_CHANGE = 16

/** Tells a fresh change from work that comes in bulk. */
export class Freshness {
  private last: Cause | undefined
  private woken = 0

  constructor(private readonly runtime: { readonly inBulk: boolean }) {}

  /** Call it once for each key that the cause wakes. */
  admits(cause: Cause, key: ObjectRef): boolean {
    if (this.runtime.inBulk || !('ref' in cause || 'name' in cause)) return false
    // However many others read an object, its own key is fresh.
    if ('ref' in cause && cause.ref.name === key.name && cause.ref.namespace === key.namespace) return true
    this.woken = cause === this.last ? this.woken + 1 : 1
    this.last = cause
    return this.woken <= FRESH_PER_CHANGE
  }
}
