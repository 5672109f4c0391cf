import type { Universe } from '../../adapters/simulator/universe.js'
import { describeRef } from '../../effects/reference.js'
import { faultOf, isPersonMove, type Move, type Scenario } from '../scenario.js'
import { durationOf, type Setup } from '../setup.js'
import { checkEnding } from './ending.js'
import { Faults } from './faults.js'
import { People } from './people.js'
import { BUILT_IN, Tally, type Violation } from './record.js'
import { type Request, Stage } from './stage.js'

/** A point at which a move can be made. Without `during`, all is idle. */
export type Moment = { readonly during?: number; readonly request?: Request }

/** Gives the move to make now, if any. Giving none when all is idle ends the scenario. */
export type Director = (trial: Trial, moment: Moment) => Move | undefined

/** The runs shown of an operator that goes round in circles. */
const LAPS = 3

/** One scenario, played from the given objects to the last check. */
export class Trial {
  readonly stage: Stage
  readonly people: People
  readonly faults: Faults
  readonly scenario: Move[] = []
  /** For each move, how many requests came before it since the last; then how many came after them all. */
  readonly requests: number[] = []
  /** When each move of people's came, and whether it was taken. */
  readonly outcomes: string[] = []
  readonly moves = new Tally()
  readonly faultCounts = new Tally()

  constructor(
    readonly setup: Setup,
    universe: Universe = setup.start.fork(),
  ) {
    this.stage = new Stage(setup, universe)
    this.people = new People(setup, this.stage.journal)
    this.faults = new Faults(this.stage)
    this.stage.onRestless = () => this.calmDown()
  }

  get violation(): Violation | undefined {
    return this.stage.journal.violation
  }

  play(director: Director): this {
    while (this.playOne(director));
    this.faults.inject({ do: 'recover' }, undefined)
    this.stage.refresh()
    checkEnding(this.stage)
    return this
  }

  replay(scenario: Scenario): this {
    return this.play((_trial, { during }) => {
      const move = scenario[this.scenario.length]
      return during === undefined || move?.during === during ? move : undefined
    })
  }

  private playOne(director: Director): boolean {
    const { stage } = this
    for (let during = 0; ; during++) {
      const request = during === 0 ? undefined : stage.next()
      if (this.violation) return false
      const isIdle = during > 0 && !request
      const move = director(this, isIdle ? {} : { during, request })
      if (move || isIdle) {
        this.requests.push(Math.max(0, during - 1))
        if (move) this.make(move, request)
        return move !== undefined
      }
      if (request) stage.serve(request)
    }
  }

  private make(move: Move, request: Request | undefined): void {
    const { stage, faults } = this
    this.scenario.push(move)
    let tookEffect = true
    if (isPersonMove(move)) {
      tookEffect = this.people.act(move)
      faults.takeSnapshot()
      this.outcomes.push(`${stage.universe.now} ${tookEffect}`)
      this.moves.add(!tookEffect ? 'refused' : move.do === 'action' ? move.name : move.do)
    } else if (move.do === 'wait') {
      stage.journal.begin({ type: 'wait', move })
      stage.clock.wait(durationOf(move.for))
      this.moves.add('wait')
    } else tookEffect = faults.inject(move, request)
    const fault = faultOf(move)
    // Versions are missed only by a cache that lags, which is no fault of its own if it is switched off.
    if (fault && tookEffect && this.setup.faults.includes(fault)) this.faultCounts.add(fault)
    stage.refresh()
  }

  /** A stale replica may well fight a fresh one for ever. Only without faults must the operator settle. */
  private calmDown(): void {
    const { journal, lastSteps } = this.stage
    this.stage.refresh()
    if (this.faults.inject({ do: 'recover' }, undefined)) return
    const { entries } = journal
    const circling = entries.findLastIndex(({ type, at }) => type !== 'run' || at !== this.stage.universe.now) + 1
    const lately = entries.slice(circling).flatMap((entry) => (entry.type === 'run' ? entry.run : []))
    const due = [...lastSteps.values()].filter(({ at, nextAt }) => nextAt !== undefined && nextAt <= at)
    const keys = [...due, ...lately.slice(-LAPS)].map(({ controller, key }) => `${controller} for ${describeRef(key)}`)
    entries.splice(circling + LAPS)
    const lines = [
      `And so on, without end: ${[...new Set(keys)].join(', ') || 'some key'} keeps running.`,
      ...(due.length > 0 ? ['It asks to be requeued at a time that has already come.'] : []),
    ]
    journal.violate({ property: BUILT_IN.settles, explain: () => lines })
  }
}
