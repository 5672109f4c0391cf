import type { Fault, Move } from '../scenario.js'
import type { Setup } from '../setup.js'
import type { Dice } from './dice.js'
import type { Pools } from './values.js'

/** `make` gives nothing if the move turns out to have nothing to act on. */
export type Choice = readonly [weight: number, make: () => Move | undefined]

const ATTEMPTS = 10

/**
 * Each scenario has a few of the faults, a few of the names, and its own liking for each move. Bugs that need one
 * thing to happen several times are rare in an even mix of everything.
 */
export class Temper {
  readonly faults: ReadonlySet<Fault>
  readonly pools: Omit<Pools, 'now'>
  /** How likely a move is to cut in before any one request. */
  readonly haste: number
  private readonly likings = new Map<string, number>()

  constructor(
    private readonly setup: Setup,
    readonly dice: Dice,
  ) {
    const share = Math.max(dice.pick([0.15, 0.3, 0.6, 1]) ?? 0, 1.5 / setup.faults.length)
    const some = (pool: readonly string[], odds: number) => pool.filter((_name, at) => at === 0 || dice.chance(odds))
    this.faults = new Set(setup.faults.filter(() => dice.chance(share)))
    this.pools = {
      dice,
      types: setup.types,
      names: some(setup.names, 1.2 / setup.names.length),
      namespaces: some(setup.namespaces, 0.25),
    }
    this.haste = dice.pick([0.03, 0.1, 0.3]) ?? 0
  }

  liking(name: string): number {
    const liking = this.likings.get(name) ?? this.dice.pick([0.3, 1, 1, 3]) ?? 1
    this.likings.set(name, liking)
    return liking
  }

  /** A choice that is open only if the fault is among this scenario's. */
  favour(fault: Fault, weight: number, make: Choice[1]): Choice {
    return [this.faults.has(fault) ? weight : 0, make]
  }

  choose(choices: readonly Choice[]): Move | undefined {
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const move = this.dice.weighted(choices)?.()
      if (move) return move
    }
    return undefined
  }

  /** The later of the suite's waits are the likelier. */
  wait(): Move | undefined {
    const duration = this.dice.weighted(this.setup.waits.map((wait, at) => [at + 1, wait] as const))
    return duration === undefined ? undefined : { do: 'wait', for: duration }
  }
}
