/**
 * Chooses the scenarios of a check. Three sources take turns: the walk (walk.ts), faults aimed at what earlier scenarios
 * did (aimed-faults.ts), and random moves. Most scenarios go on from a checkpoint, so they pay only for their last moves.
 */

import { FAULT_TYPES } from '../faults/table.js'
import { Mix } from '../generate/mix.js'
import { Random } from '../generate/random.js'
import { RandomMoves } from '../generate/random-moves.js'
import { type Checkpoint, playedBefore } from '../play/checkpoint.js'
import { allows, generatorFor } from '../play/targets.js'
import type { Trial } from '../play/trial.js'
import { judge } from '../properties/judge.js'
import { isUneventful, isVersionMove, type Move } from '../scenario.js'
import type { Setup } from '../setup.js'
import { type Aim, AimedFaults, type Interruption } from './aimed-faults.js'
import { type Chains, isResting, type Job, letRest, type Outcome } from './chains.js'
import { movesAfter, type Shortcuts, trialAt, trialAtPoint } from './detour.js'
import { KnownStates } from './known-states.js'
import { Trace } from './trace.js'
import { startWalk } from './walk.js'

type KeptState = { readonly checkpoint: Checkpoint; readonly moveCount: number; uses: number }

type Source = 'walk' | 'urgent' | 'aimed' | 'random'

/** The walk is cheap and its failures are the easiest to read, so it comes first, unless that would use up a short check. */
const AT_FIRST: readonly Source[] = ['walk', 'walk', 'urgent']
const WHILE_WALKING: readonly Source[] = ['walk', 'walk', 'urgent', 'walk', 'aimed', 'walk', 'aimed', 'random']
const AFTER_WALKING: readonly Source[] = ['urgent', 'aimed', 'aimed', 'random']
const AT_LAST: readonly Source[] = ['aimed', 'random']
const IN_A_SHORT_CHECK: readonly Source[] = ['walk', 'random', 'aimed']
const FIRST_TURNS = 36
const SHORT_CHECK = 100

/** A restart clears the operator's memory, which would hide the bugs that live there. So some short scenarios do without. */
const ODDS_OF_NO_RESTART = 0.15
const LONGEST_HISTORY_TO_REPLAY = 60

/** How many of the random scenarios start from the given objects, and not from a kept state. */
const ODDS_OF_FRESH_START = 0.35

export class Search {
  /** Turned off if a failure that was found with shortcuts does not happen without them. */
  takesShortcuts = true
  /** The number of the last scenario in which the operator did something new. */
  lastNovelScenario = 0
  private readonly random: Random
  private readonly walk: Chains
  private readonly aimed: AimedFaults
  private readonly known = new KnownStates()
  private readonly signatures = new Set<string>()
  private readonly kept: KeptState[] = []
  private readonly mostMoves: number
  private turn = 0

  constructor(
    private readonly setup: Setup,
    seed: number,
  ) {
    this.random = new Random(seed)
    this.walk = startWalk(setup, this.random)
    this.aimed = new AimedFaults(setup, this.random)
    this.mostMoves = setup.suite.moves ?? 14
  }

  /** Whether there are scenarios left that are much likelier than random ones to show something. */
  get hasPromising(): boolean {
    return !this.walk.isDone || this.aimed.hasPromising
  }

  /** Plays and judges one scenario. */
  next(): Trial {
    const { turns, aimed } = this
    const source = turns[this.turn++ % turns.length]
    const urgent = source === 'urgent' ? aimed.takeUrgent() : undefined
    if (urgent) return this.playAim(urgent, true)
    const walked = source === 'walk' || source === 'urgent' ? this.walk.takeTurn((job) => this.playJob(job)) : undefined
    if (walked) return walked.trial
    const aim = source !== 'random' ? aimed.take() : undefined
    return aim ? this.playAim(aim, false) : this.playJob(this.randomJob()).trial
  }

  private get turns(): readonly Source[] {
    if ((this.setup.suite.scenarios ?? SHORT_CHECK) < SHORT_CHECK) return IN_A_SHORT_CHECK
    if (this.walk.isDone) return this.aimed.hasPromising ? AFTER_WALKING : AT_LAST
    return this.turn < FIRST_TURNS ? AT_FIRST : WHILE_WALKING
  }

  private shortcutsFrom(checkpoint: Checkpoint | undefined): Shortcuts {
    const { takesShortcuts, setup, random } = this
    const length = checkpoint?.lengths.history ?? 0
    const isWorthIt = length > LONGEST_HISTORY_TO_REPLAY || (length > 0 && !random.chance(ODDS_OF_NO_RESTART))
    return { isQuick: takesShortcuts, restarts: takesShortcuts && isWorthIt && setup.faults.includes('crash') }
  }

  private playJob({ from, play }: Job): Outcome {
    const trace = new Trace(trialAt(this.setup, from, this.shortcutsFrom(from)))
    // A trial that was played up to its checkpoint is idle there already, so the trace would miss that moment.
    if (trace.trial.during === undefined) trace.trial.onMoment?.()
    play(trace.trial)
    return this.conclude(trace)
  }

  private conclude(trace: Trace): Outcome {
    const { trial, points } = trace
    const end = trace.finish()
    judge(trial)
    this.known.add(trace)
    const writes = points.filter(({ isWrite }) => isWrite).map(({ signature }) => signature)
    const isNew = writes.some((signature) => !this.signatures.has(signature))
    for (const point of trial.violation ? [] : points) {
      if (this.signatures.has(point.signature)) continue
      this.signatures.add(point.signature)
      this.aimed.add(point)
    }
    if (isNew) this.lastNovelScenario = this.turn
    if (isNew && end) this.keep(end)
    return { trial, end, isNew, variety: new Set(writes).size }
  }

  private keep(checkpoint: Checkpoint): void {
    const moveCount = playedBefore(checkpoint).filter(({ move }) => !isUneventful(move)).length
    if (moveCount < this.mostMoves) this.kept.push({ checkpoint, moveCount, uses: 0 })
  }

  /** The states that have been used least are the likeliest, and of those the ones that were quickest to reach. */
  private randomJob(): Job {
    const { random, mostMoves } = this
    const weighted = this.kept.map((state) => [1 / ((1 + state.uses) * (2 + state.moveCount)), state] as const)
    const state = random.chance(ODDS_OF_FRESH_START) ? undefined : random.weighted(weighted)
    if (state) state.uses++
    const count = state
      ? Math.min(random.between(2, 6), mostMoves - state.moveCount)
      : random.between(Math.ceil(mostMoves / 3), mostMoves)
    return {
      from: state?.checkpoint,
      play: (trial) => {
        new RandomMoves(trial, new Mix(this.setup, random)).play(count)
        if (!trial.runner.hasLastingFaults) letRest(trial)
      },
    }
  }

  /** With `isPlain`, chance adds nothing to the fault, since a user's move might hide the harm that it does alone. */
  private playAim(aim: Aim, isPlain: boolean): Trial {
    const { random, signatures } = this
    const { point } = aim
    const trial = trialAtPoint(point, this.shortcutsFrom(point.checkpoint))
    const trace = new Trace(trial)
    const move = 'fault' in aim ? random.pick(aim.beginnings) : this.interrupt(trial, aim.interruption)
    if (move) trial.make(move)
    const ending = 'fault' in aim ? FAULT_TYPES[aim.fault].ending : undefined
    const rest = 'fault' in aim ? movesAfter(point) : []
    const oddsOfUser = rest.length === 0 && !point.pending ? 1 : isPlain ? 0 : rest.length === 0 ? 0.6 : 0.2
    const isUserActing =
      ending !== undefined && move?.do !== 'staleRestart' && move?.do !== 'badImage' && random.chance(oddsOfUser)
    if (isUserActing) this.actDuringFault(trial)
    const wait: Move[] = this.setup.longWait ? [{ do: 'wait', for: this.setup.longWait }] : []
    const moves = isUserActing || move?.do === 'badImage' || (ending && rest.length === 0) ? wait : rest
    const endsAfter =
      isPlain || move?.do === 'badImage' || random.chance(0.7)
        ? random.between(Math.min(1, moves.length), moves.length)
        : 0
    // Where the fault leads the operator to do something new, the trial is played out, so that its points can be aimed at.
    const isOld = () => trace.points.every(({ isWrite, signature }) => !isWrite || signatures.has(signature))
    const mayStop = () => this.takesShortcuts && move?.do !== 'badImage' && !(move && isVersionMove(move)) && isOld()
    if (this.known.playUntilKnown(trial, ending ? moves.toSpliced(endsAfter, 0, ending) : moves, mayStop)) return trial
    if (wait[0] && !isResting(trial) && this.known.playUntilKnown(trial, wait, mayStop)) return trial
    return this.conclude(trace).trial
  }

  /** While a fault lasts, a user does something for the operator to miss or to see late, and may take it back. */
  private actDuringFault(trial: Trial): void {
    const { random } = this
    trial.runUntil()
    for (const interruption of ['anyMove', random.pick(['undo', 'anyMove', undefined, undefined] as const)] as const) {
      const move = interruption && this.interrupt(trial, interruption)
      if (move) trial.play([move]).runUntil()
    }
  }

  private interrupt(trial: Trial, interruption: Interruption): Move | undefined {
    const { setup } = this
    if (interruption === 'switchVersion') return { do: trial.runner.isOnOldCode ? 'upgrade' : 'rollback' }
    if (interruption === 'undo' && setup.faults.includes('undo')) return { do: 'undo' }
    const target = interruption === 'delete' ? trial.played.findLast(({ write }) => write)?.write?.target : undefined
    const generator = target && generatorFor(setup, trial.runner.environment, target)
    if (target && generator && allows(generator, 'delete') && generator.of.kind !== 'Namespace')
      return { do: 'delete', ...target }
    return new RandomMoves(trial, new Mix(setup, this.random)).userMove()
  }
}
