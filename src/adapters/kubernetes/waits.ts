import { setMaxListeners } from 'node:events'
import * as E from 'fp-ts/lib/Either.js'
import { CANCELLED, CLOSED, type Outcome, unreachable } from './failures.js'
import type { RateLimit, Timing } from './options.js'

/** A longer timer would fire at once. */
const LONGEST_TIMER = 2 ** 31 - 1

/** `deadline` is on the clock of `performance.now()`. */
export type Bounds = { readonly deadline: number; readonly signal?: AbortSignal }

export const within = (milliseconds: number, signal?: AbortSignal): Bounds => ({
  deadline: performance.now() + milliseconds,
  signal,
})

export const timeLeft = ({ deadline }: Bounds): number => deadline - performance.now()

/** Starts some work, and returns how to abandon it. */
type Work<Value> = (settle: (outcome: Outcome<Value>) => void) => (() => void) | undefined

/** Everything that one client is waiting for, so that each wait ends at its deadline, on its signal or on closing. */
export class Waits {
  readonly #pending = new Set<(outcome: Outcome<never>) => void>()
  #closed = false

  get closed(): boolean {
    return this.#closed
  }

  /** `subject` completes "No answer in time from". */
  run<Value>(subject: string, bounds: Bounds, work: Work<Value>): Promise<Outcome<Value>> {
    const { signal } = bounds
    if (this.#closed) return Promise.resolve(E.left(CLOSED))
    if (signal?.aborted) return Promise.resolve(E.left(CANCELLED))
    return new Promise((resolve) => {
      let abandon: (() => void) | undefined
      const settle = (outcome: Outcome<Value>) => {
        this.#pending.delete(interrupt)
        clearTimeout(timer)
        signal?.removeEventListener('abort', cancel)
        resolve(outcome)
      }
      const interrupt = (outcome: Outcome<never>) => {
        settle(outcome)
        abandon?.()
      }
      const cancel = () => interrupt(E.left(CANCELLED))
      const expire = () => interrupt(E.left(unreachable(`No answer in time from ${subject}`)))
      // Whole milliseconds let Node share one timer list between requests.
      const timer = setTimeout(expire, Math.min(Math.max(Math.ceil(timeLeft(bounds)), 1), LONGEST_TIMER))
      this.#pending.add(interrupt)
      if (signal !== undefined) {
        // One signal may stand for all of a caller's requests, which is no leak.
        setMaxListeners(0, signal)
        signal.addEventListener('abort', cancel)
      }
      abandon = work(settle)
    })
  }

  /** Waits for work that others share, and leaves it running when the wait ends early. */
  join<Value>(subject: string, bounds: Bounds, shared: Promise<Outcome<Value>>): Promise<Outcome<Value>> {
    return this.run(subject, bounds, (settle) => void shared.then(settle))
  }

  /** Ends early on the signal or on closing, which the caller's next wait then reports. */
  async sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
    await this.run('a pause', within(milliseconds, signal), () => undefined)
  }

  close(): void {
    this.#closed = true
    for (const interrupt of this.#pending) interrupt(E.left(CLOSED))
  }
}

/** Between half and all of `milliseconds`, so that clients which failed together do not return together. */
export const jittered = (milliseconds: number): number => (milliseconds * (1 + Math.random())) / 2

export const backoff = (earlierTries: number, timing: Timing): number =>
  jittered(Math.min(timing.firstBackoff * 2 ** earlierTries, timing.longestBackoff))

/** A token bucket. Its function takes a turn and says how long to wait for it, unless that is beyond `patience`. */
export function rateLimiter({ qps, burst }: RateLimit): (patience: number) => number | undefined {
  const interval = 1000 / qps
  let fullAt = 0
  return (patience) => {
    const now = performance.now()
    const wait = Math.max(fullAt - (burst - 1) * interval - now, 0)
    if (wait > 0 && wait >= patience) return undefined
    fullAt = Math.max(fullAt, now) + interval
    return wait
  }
}
