/**
 * Slows a key whose runs bring each other about without end, whether through a requeue, its own writes, a loader, another
 * key or another process.
 *
 * A key that follows a busy object acts just as often, and only a pause tells the two apart. What answers the key's own
 * actions falls silent during a pause, and what is independent of them goes on.
 */
import type { SingleEffect } from '../../../effects/effect.js'
import { canonicalJson } from '../../../effects/json.js'
import { describeRef, objectId } from '../../../effects/reference.js'
import { formatDuration, SECOND } from '../../codecs/duration.js'
import type { Runtime } from '../runtime/runtime.js'
import { newTimer } from '../runtime/timers.js'
import type { Step } from '../step.js'
import { actionsOf, changesSomething, explainLoop, requeuesAtOnce } from './loop-causes.js'
import { writesTime } from './stamps.js'

/** A key that is left alone for longer than this after it acted is in no loop. */
export const LONGEST_GAP = 500

/** Nor is one that is left alone for this long on average, or whose handlers take this long. It does little harm. */
const LEISURELY = 200

/** Work of many quick steps looks like a loop until it ends, so a streak is left alone until it is this long. */
const TOLERATED = { runs: 40, milliseconds: 8 * SECOND, runsAtAnyPace: 5000, runsThatChangeNothing: 100 }

/** The steps that a key may take by itself however slow the server is, unless it writes the time, as most loops do. */
const STEPS_ON_A_SLOW_SERVER = 400

/** A run that turns to an object or a handler input that is new to the key is getting somewhere, up to this many. */
const MOST_NOVELTIES = { objects: 10_000, inputs: 1000 }

/** Pauses grow slowly, so that long work which is taken for a loop still ends. */
const PAUSE = { first: 250, growth: 10, longest: 10 * SECOND }

/** Pauses in which nothing independent woke the key, before it is said to be in a loop. */
const PROOF = 3

/** A key that is found to be merely busy is tried again after twice as long, up to this many times as long. */
const MOST_PATIENCE = 64

/** Runs that acted, each soon after the last. */
class Streak {
  runs = 0
  /** Those that nothing but the run before had woken. */
  ownRuns = 0
  runsThatChangedNothing = 0
  totalGap = 0
  longestGap = 0
  pauses = 0
  /** Up by one for a quiet pause, as far as `PROOF`, and down by one for an interrupted one. */
  evidence = 0
  isReported = false

  constructor(readonly since: number) {}

  /** Others' changes are too few to explain its runs, so a pause that they interrupt proves nothing. */
  get isSelfDriven(): boolean {
    return this.ownRuns >= 0.9 * this.runs
  }

  /** A wake-up that comes this soon after a run may be an answer to it. */
  get answerTime(): number {
    return Math.max(PAUSE.first / 2, 2 * this.longestGap)
  }

  isTooLong(last: Step, now: number, patience: number): boolean {
    if (this.totalGap > LEISURELY * this.runs) return false
    if (this.runsThatChangedNothing >= TOLERATED.runsThatChangeNothing * patience) return true
    if (this.runs >= TOLERATED.runsAtAnyPace * patience) return true
    if (this.runs < TOLERATED.runs * patience || now - this.since < TOLERATED.milliseconds * patience) return false
    return !this.isSelfDriven || this.runs >= STEPS_ON_A_SLOW_SERVER || writesTime(last.effects, last.at)
  }
}

type Guarded = { readonly isDueOrRunning: boolean; reconsider(): void }

/** Follows one key for as long as it acts in quick succession. */
export class LoopGuard {
  /** The key must not run. */
  isPausing = false
  private streak: Streak
  private patience = 1
  /** The last run that acted. */
  private last?: { readonly step: Step; readonly endedAt: number; readonly isOwn: boolean }
  private readonly objects = new Set<string>()
  private readonly inputs = new Set<string>()
  private readonly resumption = newTimer(() => this.resume({ wasQuiet: true }))
  private readonly expiry = newTimer(() => {
    if (this.isPausing || this.key.isDueOrRunning) this.postponeExpiry()
    else this.dismiss()
  })

  constructor(
    private readonly runtime: Runtime,
    private readonly key: Guarded,
    private readonly onIdle: () => void,
  ) {
    this.streak = new Streak(runtime.now)
    this.postponeExpiry()
  }

  /** Something other than the key's own write or timer has woken it. */
  wokenByOthers(): void {
    const sinceRun = this.runtime.now - (this.last?.endedAt ?? 0)
    if (this.isPausing && sinceRun > this.streak.answerTime) this.resume({ wasQuiet: false })
  }

  /** Told of each run that ends. `isOwn`: nothing but the key's own writes and timers had woken it. */
  ran(step: Step, isOwn: boolean): void {
    const { now } = this.runtime
    const { last } = this
    const actions = actionsOf(step)
    if (actions.length === 0 && !requeuesAtOnce(step)) {
      // Work of several steps has come to its end.
      if (step.outcome.type === 'done' && last?.isOwn) this.startAfresh()
      return
    }
    this.last = { step, endedAt: now, isOwn }
    this.postponeExpiry()

    // However late a watch reports the key's own write, the key itself has not rested.
    const gap = isOwn || !last ? 0 : Math.max(0, step.dueAt - last.endedAt)
    const waitedForTimer =
      last && !requeuesAtOnce(last.step) && step.causes.every(({ type }) => type === 'timer' || type === 'retry')
    const waitedForHandler = now - step.at > LEISURELY && actions.some(({ type }) => type === 'custom')
    if (this.makesProgress(actions) || gap > LONGEST_GAP || waitedForTimer || waitedForHandler) {
      this.startAfresh()
      return
    }

    const { streak } = this
    streak.runs++
    if (isOwn) streak.ownRuns++
    if (isOwn && !actions.some(changesSomething)) streak.runsThatChangedNothing++
    streak.totalGap += gap
    streak.longestGap = Math.max(streak.longestGap, gap)
    if (streak.pauses > 0 || streak.isTooLong(step, now, this.patience)) this.pause()
  }

  /** The key has come to rest, is slowed for a fight, is gone, or is another process's now. */
  dismiss(): void {
    this.startAfresh()
    this.runtime.timers.set(this.expiry, undefined)
    this.onIdle()
  }

  private makesProgress(actions: readonly SingleEffect[]): boolean {
    const { objects, inputs } = this
    const before = objects.size + inputs.size
    let replaces = false
    for (const effect of actions) {
      if (effect.type === 'custom' && inputs.size < MOST_NOVELTIES.inputs)
        inputs.add(`${effect.name} ${canonicalJson(effect.input)}`)
      if (!('target' in effect) || effect.type === 'emitEvent') continue
      // A child that is named after the time is made anew in each run, and the last one is deleted.
      replaces ||= effect.type === 'delete' && objects.has(objectId(effect.target))
      if (objects.size < MOST_NOVELTIES.objects) objects.add(objectId(effect.target))
    }
    return objects.size + inputs.size > before && !replaces
  }

  private pause(): void {
    const { runtime, streak } = this
    const grown = Math.min(PAUSE.longest, PAUSE.first + PAUSE.growth * streak.pauses++)
    this.isPausing = true
    runtime.timers.set(this.resumption, runtime.now + Math.max(grown, 2 * streak.answerTime))
  }

  private resume({ wasQuiet }: { readonly wasQuiet: boolean }): void {
    const { streak } = this
    this.endPause()
    this.postponeExpiry()
    streak.evidence = Math.min(PROOF, streak.evidence + (wasQuiet || streak.isSelfDriven ? 1 : -1))
    if (streak.evidence === PROOF) this.report()
    if (streak.evidence < 0) {
      this.patience = Math.min(MOST_PATIENCE, 2 * this.patience)
      this.startAfresh()
    }
    this.key.reconsider()
  }

  private report(): void {
    const { streak, last } = this
    if (streak.isReported || !last) return
    streak.isReported = true
    const cause = explainLoop(last.step, streak.isSelfDriven)
    const pace = `It now waits between runs, up to ${formatDuration(PAUSE.longest)}.`
    this.runtime.notice('warn', `${nameOf(last.step)} is in a loop: ${cause}. ${pace}`)
  }

  private startAfresh(): void {
    const { runtime, last } = this
    if (this.streak.isReported && last) runtime.notice('info', `${nameOf(last.step)} is no longer in a loop.`)
    this.streak = new Streak(runtime.now)
    this.endPause()
  }

  private endPause(): void {
    this.isPausing = false
    this.runtime.timers.set(this.resumption, undefined)
  }

  private postponeExpiry(): void {
    this.runtime.timers.set(this.expiry, this.runtime.now + 2 * LONGEST_GAP)
  }
}

const nameOf = ({ controller, key }: Step): string => `${controller} for ${describeRef(key)}`
