import type { Reader } from '../observe/dependents.js'
import type { Runtime } from '../runtime/runtime.js'
import { newTimer, type Timer } from '../runtime/timers.js'
import type { StepOutcome } from '../step.js'

const earliest = (one: number | undefined, other: number | undefined): number | undefined =>
  one === undefined || (other !== undefined && other < one) ? other : one

/** Failed runs that may follow each other's writes at once, since those that succeed may be getting somewhere. */
const PATIENCE = 8

/** Successes in a row that show a key to have recovered, and not just to alternate between two states of its own. */
const RECOVERY = 3

/** When one key runs next if nothing wakes it: its requeue, its retry, or the resync. */
export class Agenda {
  /** Runs in a row that did not succeed, less those that a wake-up brought forward. */
  private setbacks = 0
  /** Failed runs since the key last recovered, or someone else woke it. */
  private unaidedFailures = 0
  private successes = 0
  /** Not 0, for the same reason as a timer's `at`. */
  private plannedAt = Number.NEGATIVE_INFINITY
  private requeueAt?: number
  private retryAt?: number
  private resyncAt?: number
  /** Whether the key has had its one immediate run to report a failed effect. */
  private wasTold = false
  private readonly timer: Timer

  constructor(
    private readonly runtime: Runtime,
    key: Reader,
  ) {
    this.timer = newTimer(() => {
      const isDue = (time: number | undefined): boolean => time !== undefined && time <= runtime.now
      if (this.successes > 0 && (this.requeueAt ?? 0) > this.plannedAt) this.startAfresh()
      key.wake({ type: isDue(this.retryAt) ? 'retry' : isDue(this.requeueAt) ? 'timer' : 'resync' })
    })
  }

  /** The requeue or retry. A resync alone does not keep a key alive. */
  get nextAt(): number | undefined {
    return earliest(this.requeueAt, this.retryAt)
  }

  get willRetry(): boolean {
    return this.retryAt !== undefined
  }

  /** Whether its own writes must wait for its retry, so that writing before it fails cannot defeat the back-off. */
  get mutesEchoes(): boolean {
    return this.willRetry && this.unaidedFailures >= PATIENCE
  }

  /** Something other than the key itself may have changed its chances. */
  startAfresh(): void {
    this.unaidedFailures = 0
    if (this.successes > 0) this.resetBackoff()
  }

  /** Times that have come are used up by the run that starts now. */
  begin(): void {
    const { now } = this.runtime
    if (this.requeueAt !== undefined && this.requeueAt <= now) this.requeueAt = undefined
    if (this.retryAt !== undefined && this.retryAt <= now) this.retryAt = undefined
    this.resyncAt = undefined
    this.runtime.timers.set(this.timer, this.nextAt)
  }

  plan(
    outcome: StepOutcome,
    run: {
      readonly at: number
      readonly requeueAt?: number
      readonly effectFailed: boolean
      readonly inDoubt: boolean
    },
  ): void {
    const { runtime } = this
    this.plannedAt = runtime.now
    // A discarded run asked for nothing, so the earlier requeue stands.
    if (outcome.type !== 'held' && outcome.type !== 'threw') {
      // After a failure, a time that was already past would defeat the back-off.
      const isUsable = outcome.type === 'done' || (run.requeueAt ?? 0) > run.at
      this.requeueAt = isUsable ? run.requeueAt : undefined
    }
    // A held run needs no retry: it is woken when what it could not read recovers.
    const needsRetry =
      outcome.type === 'failed' ? !outcome.terminal : outcome.type === 'conflict' || outcome.type === 'threw'
    if (needsRetry || run.inDoubt) this.retry(outcome, run.effectFailed)
    else if (outcome.type !== 'held') this.succeed()

    const { resync } = runtime.settings
    if (resync > 0) this.resyncAt = runtime.now + Math.ceil(resync * (1 + runtime.random() / 10))
    runtime.timers.set(this.timer, earliest(this.nextAt, this.resyncAt))
  }

  cancel(): void {
    this.requeueAt = undefined
    this.retryAt = undefined
    this.resyncAt = undefined
    this.runtime.timers.set(this.timer, undefined)
  }

  private succeed(): void {
    this.retryAt = undefined
    if (++this.successes >= RECOVERY) this.unaidedFailures = 0
    if (this.unaidedFailures < PATIENCE) this.resetBackoff()
  }

  private resetBackoff(): void {
    this.setbacks = 0
    this.wasTold = false
  }

  private retry(outcome: StepOutcome, effectFailed: boolean): void {
    this.unaidedFailures++
    this.successes = 0
    // While a retry is pending, this run was brought forward by a wake-up, and does not raise the delay.
    if (this.retryAt === undefined) this.retryAt = this.runtime.retryTime(++this.setbacks)
    const atOnce = effectFailed ? !this.wasTold : outcome.type === 'conflict' && this.setbacks === 1
    if (atOnce) this.retryAt = this.runtime.now
    this.wasTold ||= effectFailed
  }
}
