/** The measures by which runs in quick succession come to be taken for a loop, and how long they are then held up. */
import { SECOND } from '../../codecs/duration.js'
import type { Step } from '../step.js'
import { writesTime } from './stamps.js'

/** A key that is left alone for this long on average, or whose handlers take this long, does little harm. */
export const LEISURELY = 200

/** Work of many quick steps looks like a loop until it ends, so a streak is left alone until it is this long. */
const TOLERATED = { runs: 40, milliseconds: 8 * SECOND, runsAtAnyPace: 5000, runsThatChangeNothing: 100, restamps: 4 }

/** The steps that a key may take by itself however slow the server is, unless it writes the time, as most loops do. */
const STEPS_ON_A_SLOW_SERVER = 400

/** Pauses grow slowly, so that long work which is taken for a loop still ends. */
const PAUSE = { first: 250, growth: 10, longest: 10 * SECOND }

/** Where many keys loop, only a pause that is longer than their wait for a worker slows them. These are multiples of it. */
const PAUSE_IN_A_CROWD = { growth: 0.1, longest: 10 }

/** Runs that acted, each soon after the last. */
export class Streak {
  runs = 0
  /** Those that nothing but the run before had woken, since the key last rested. */
  ownRuns = 0
  runsThatChangedNothing = 0
  /** Own runs in a row that did the same as the run before, apart from the time that they wrote. */
  restamps = 0
  totalGap = 0
  longestGap = 0
  /** How long the last run before the first pause waited for its turn. */
  queueTime = 0
  pauses = 0
  /** Up by one for a quiet pause, and down by one for an interrupted one. */
  evidence = 0
  isReported = false
  /** Another key of this operator has been seen to write what wakes this one. */
  hasPartnerHere = false
  /** Own runs that led to a rest. They count towards the pace, but not towards the length. */
  private finishedSteps = 0
  /** The longest time that such steps took. Others' changes may be that much further apart than the gaps show. */
  private longestWork = 0

  constructor(readonly since: number) {}

  /** Others' changes are too few to explain its runs, so a pause that they interrupt proves nothing. */
  get isSelfDriven(): boolean {
    return this.ownRuns >= 0.9 * this.runs || this.onlyStamps
  }

  /** Another process answers it. That may be a client that only waits for each result, and is right to. */
  get isDrivenFromOutside(): boolean {
    return !this.isSelfDriven && !this.hasPartnerHere
  }

  /** No work gets anywhere by writing only the time, so this needs no test by pauses. */
  get onlyStamps(): boolean {
    return this.restamps >= TOLERATED.restamps
  }

  /** A wake-up that comes this soon after a run may be an answer to it. */
  get answerTime(): number {
    return Math.max(PAUSE.first / 2, 2 * this.longestGap)
  }

  /** The key has taken few steps since it last rested, so it may well rest again. */
  get mayRestSoon(): boolean {
    return this.ownRuns < TOLERATED.runs
  }

  /** Work of several steps has ended. From now on it counts as one run, in case it is only an answer to another key's. */
  rest(duration: number): void {
    this.longestWork = Math.max(this.longestWork, duration)
    this.runs -= this.ownRuns
    this.finishedSteps += this.ownRuns
    this.ownRuns = 0
    this.runsThatChangedNothing = 0
    this.restamps = 0
  }

  isTooLong(last: Step, now: number, patience: number): boolean {
    if (this.totalGap > LEISURELY * (this.runs + this.finishedSteps)) return false
    if (this.runsThatChangedNothing >= TOLERATED.runsThatChangeNothing * patience) return true
    if (this.runs >= TOLERATED.runsAtAnyPace * patience) return true
    if (this.onlyStamps && now - this.since >= TOLERATED.milliseconds) return true
    if (this.runs < TOLERATED.runs * patience || now - this.since < TOLERATED.milliseconds * patience) return false
    return !this.isSelfDriven || this.runs >= STEPS_ON_A_SLOW_SERVER || writesTime(last.effects, last.at)
  }

  /** Counts a pause, and gives its length. */
  nextPause(): number {
    const earlier = this.pauses++
    if (this.isReported && this.isDrivenFromOutside) return PAUSE.first
    const alone = this.onlyStamps ? PAUSE.first * 2 ** earlier : PAUSE.first + PAUSE.growth * earlier
    const multiple = this.onlyStamps ? 2 ** (earlier + 1) : 1 + PAUSE_IN_A_CROWD.growth * earlier
    const inCrowd = this.isSelfDriven ? this.queueTime * Math.min(PAUSE_IN_A_CROWD.longest, multiple) : 0
    const telling = 2 * (this.answerTime + this.longestWork)
    return Math.ceil(Math.max(Math.min(PAUSE.longest, Math.max(alone, telling)), inCrowd))
  }
}
