import { canBefall } from '../play/faults.js'
import type { Request } from '../play/stage.js'
import type { Moment, Trial } from '../play/trial.js'
import { inCluster, isPersonMove, type Mishap, type Move, REQUEST_FAULTS } from '../scenario.js'
import { subjectOf } from '../world.js'
import { Errands } from './errands.js'
import type { Choice, Temper } from './temper.js'

/** How far a scenario may run over its length, for a move that calls for another. */
const ENCORES = 2

/** Makes a scenario up while it is played, so that each move finds something to act on. */
export class Author {
  private readonly errands: Errands

  constructor(
    private readonly trial: Trial,
    private readonly temper: Temper,
    private readonly length: number,
  ) {
    this.errands = new Errands(trial, temper)
  }

  next({ during, request }: Moment): Move | undefined {
    const { temper, trial } = this
    const last = trial.scenario.at(-1)
    const left = this.length - trial.scenario.length
    if (during === undefined) {
      const sequel = last && left > -ENCORES ? this.sequel(last) : undefined
      return sequel ?? (left > 0 ? temper.choose([...this.errands.choices(), ...this.idleFaults()]) : undefined)
    }
    const odds = request ? temper.haste : last && isPersonMove(last) ? temper.haste / 3 : 0
    // After the last move there is still room for a fault.
    if (left < 0 || !temper.dice.chance(odds)) return undefined
    const move = request && temper.dice.chance(0.7) ? temper.choose(this.requestFaults(request)) : this.errand()
    return move && { ...move, during }
  }

  errand(): Move | undefined {
    return this.temper.choose(this.errands.choices())
  }

  mishap(fault: Mishap): Move | undefined {
    const { dice } = this.temper
    const { stage, faults } = this.trial
    switch (fault) {
      case 'lag':
      case 'missedVersions': {
        const kind = dice.chance(0.8) ? dice.pick(stage.replicas[0]?.watchedKinds ?? []) : undefined
        return { do: 'lag', ...(kind && { kind }) }
      }
      case 'outage':
        return { do: fault, ...inCluster(dice.pick([...stage.universe.servers.keys()])) }
      case 'retiredVersion': {
        const aim = dice.pick(stage.customKinds)
        return aim && { do: fault, ...aim }
      }
      case 'staleRestart':
        return this.staleRestart(dice.between(1, Math.max(1, faults.snapshots.length - 1)))
      default:
        return { do: fault }
    }
  }

  /** Some moves do their worst only when another follows. */
  private sequel(last: Move): Move | undefined {
    const { dice, faults } = this.temper
    switch (last.do) {
      case 'downtime':
      case 'outage':
      case 'lag':
        return dice.chance(last.during ? 0.85 : 0.2) ? this.temper.wait() : undefined
      case 'delete':
        if (!faults.has('recreate') || this.trial.people.find(last) || !dice.chance(0.7)) return undefined
        return { do: 'recreate', object: last.object, ...inCluster(last.cluster) }
      case 'recreate':
      case 'undo':
      case 'edit':
        if (!faults.has('staleRestart') || !dice.chance(last.do === 'edit' ? 0.5 : 0.8)) return undefined
        return this.staleRestart(1)
      default:
        return undefined
    }
  }

  private choice(fault: Mishap, weight: number): Choice {
    return this.temper.favour(fault, weight, () => this.mishap(fault))
  }

  private requestFaults(request: Request): Choice[] {
    const refusals = REQUEST_FAULTS.filter((fault) => canBefall(fault, request))
    return [...refusals.map((fault) => this.choice(fault, 3)), this.choice('crash', 6), ...this.lastingFaults()]
  }

  private idleFaults(): Choice[] {
    const { isBehind, areLasting } = this.trial.faults
    return [
      this.choice('crash', 0.3),
      this.temper.favour('missedVersions', isBehind ? 3 : 0, () => ({ do: 'missedVersions' })),
      [isBehind ? 2 : 0, () => ({ do: 'catchUp' })],
      [areLasting ? 7 : 0, () => ({ do: 'recover' })],
      ...this.lastingFaults(),
    ]
  }

  private lastingFaults(): Choice[] {
    const { snapshots, areLasting } = this.trial.faults
    const weight = snapshots.length === 1 ? 0.2 : areLasting ? 0.4 : 1.2
    const faults = ['downtime', 'overlap', 'lag', 'missedVersions', 'outage', 'staleRestart', 'retiredVersion'] as const
    return [...faults.map((fault) => this.choice(fault, weight)), this.choice('clockDrift', weight / 2)]
  }

  /** Mostly of a kind that has changed since, or the snapshot would be no different. */
  private staleRestart(back: number): Move {
    const { dice } = this.temper
    const { stage, faults } = this.trial
    const since = faults.snapshots.at(-1 - back)?.length ?? 0
    const changes = stage.journal.history.slice(since).filter(({ by }) => by === 'person' || dice.chance(0.2))
    const change = dice.chance(0.85) ? dice.pick(changes) : undefined
    return { do: 'staleRestart', ...(change && { kind: subjectOf(change).kind }), back }
  }
}
