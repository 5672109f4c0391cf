/**
 * Decides what each scenario of a check is for. A delete is sent far less often than a create, so chance alone seldom
 * puts a given fault beside one. Every other scenario therefore goes back, by the shortest way known, to a sort of
 * request that has been seen, and tries there a fault that it has not met yet.
 */
import type { Request } from '../play/stage.js'
import type { Director, Moment, Trial } from '../play/trial.js'
import { isFaultMove, MISHAPS, type Mishap, type Scenario } from '../scenario.js'
import type { Setup } from '../setup.js'
import { Author } from './author.js'
import { Dice } from './dice.js'
import { Temper } from './temper.js'

/** `errand` is someone getting in first. */
type Interruption = Mishap | 'errand'

/** After `lead`, the request is the `during`-th. */
type Way = { readonly lead: Scenario; readonly during: number }

type Spot = Way & { readonly untried: Interruption[]; readonly visits: number }

function sortOf({ pending: { sender, type } }: Request): string {
  const effect = sender?.effect
  if (effect === undefined) return type
  if (effect.type === 'emitEvent') return effect.type
  const subject = 'target' in effect ? effect.target.kind : 'name' in effect ? effect.name : ''
  return `${sender?.controller} ${effect.type} ${subject}`
}

const costOf = (lead: Scenario): number =>
  lead.reduce((sum, move) => sum + (isFaultMove(move) ? 4 : move.during === undefined ? 1 : 2), 0)

class Campaign {
  private readonly spots = new Map<string, Spot>()
  private readonly interruptions: readonly Interruption[]

  constructor(
    private readonly setup: Setup,
    private readonly dice: Dice,
  ) {
    this.interruptions = [...MISHAPS.filter((fault) => setup.faults.includes(fault)), 'errand', 'errand']
  }

  wander(): Director {
    const most = this.setup.suite.moves ?? 14
    const authorOf = this.hire(this.dice.between(Math.ceil(most / 3), most))
    return (trial, moment) => {
      this.survey(trial, moment)
      return authorOf(trial).next(moment)
    }
  }

  /** The rarer a sort of request, the likelier it is chosen. Undefined while none has been seen. */
  revisit(): Director | undefined {
    const { dice } = this
    const spot = dice.weighted([...this.spots.values()].map((each) => [each.visits ** -0.75, each] as const))
    if (spot === undefined) return undefined
    const { lead, untried } = spot
    if (untried.length === 0) untried.push(...this.interruptions)
    const [interruption = 'errand'] = untried.splice(dice.between(0, untried.length - 1), 1)
    const authorOf = this.hire(lead.length + (dice.pick([0, 0, 2, 4]) ?? 0))
    return (trial, moment) => {
      const { length } = trial.scenario
      const { during } = moment
      this.survey(trial, moment)
      if (length < lead.length)
        return during === lead[length]?.during || during === undefined ? lead[length] : undefined
      if (length > lead.length) return authorOf(trial).next(moment)
      if (during !== spot.during) return undefined
      const move = interruption === 'errand' ? authorOf(trial).errand() : authorOf(trial).mishap(interruption)
      return move && { ...move, during }
    }
  }

  private hire(length: number): (trial: Trial) => Author {
    let author: Author | undefined
    return (trial) => {
      author ??= new Author(trial, new Temper(this.setup, this.dice), length)
      return author
    }
  }

  private survey({ scenario }: Trial, { during, request }: Moment): void {
    if (!request || during === undefined) return
    const sort = sortOf(request)
    const known = this.spots.get(sort)
    const isShorter = !known || costOf(scenario) < costOf(known.lead)
    const way: Way = isShorter ? { lead: [...scenario], during } : known
    this.spots.set(sort, { ...way, untried: known?.untried ?? [], visits: (known?.visits ?? 0) + 1 })
  }
}

export function* improvisations(setup: Setup, seed: number): Generator<Director, never> {
  const campaign = new Campaign(setup, new Dice(seed))
  for (let count = 1; ; count++) {
    yield (count % 2 === 0 && campaign.revisit()) || campaign.wander()
  }
}
