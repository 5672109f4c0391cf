import { PERSON } from '../../adapters/simulator/cluster.js'
import type { Universe } from '../../adapters/simulator/universe.js'
import type { Outside } from '../../core/definitions/handler.js'
import { failureOf } from '../../core/engine/protocol.js'
import { jsonEquals } from '../../effects/json.js'
import type { Property } from '../suite.js'
import { type PastChange, World } from '../world.js'
import type { Detail, Entry, Happening, Run, Violation } from './record.js'

/** Who is acting just now. Without one, it is the cluster itself. */
export type Actor = 'person' | Run

/** Notes all that happens, and holds each change to the invariants. After the first violation it notes no more. */
export class Journal {
  readonly history: PastChange[] = []
  readonly entries: Entry[] = []
  readonly world: World
  violation?: Violation
  /** Stored changes and changes outside, but for Events. */
  changes = 0
  private actor?: Actor

  constructor(
    private readonly universe: Universe,
    private readonly invariants: Readonly<Record<string, Property>> = {},
  ) {
    this.world = new World(universe, this.history)
    universe.onChange((stored) => {
      const change: PastChange = { ...stored, at: universe.now, ...this.authorOf(stored.actor) }
      this.history.push(change)
      if ((stored.after ?? stored.before)?.kind !== 'Event') this.changes++
      this.detail({ type: 'change', change })
      this.check(this.invariants)
    })
  }

  begin(happening: Happening): void {
    if (!this.violation) this.entries.push({ ...happening, at: this.universe.now, details: [] })
  }

  /** A run has a line only once it has something to show, and a new one if it was interrupted. */
  detail(detail: Detail, actor: Actor | undefined = this.actor): void {
    if (this.violation) return
    const last = this.entries.at(-1)
    if (typeof actor === 'object') {
      if (last?.type !== 'run' || last.run !== actor) this.begin({ type: 'run', run: actor })
    } else if (last?.at !== this.universe.now) this.begin({ type: 'cluster' })
    this.entries.at(-1)?.details.push(detail)
  }

  as<Result>(actor: Actor | undefined, act: () => Result): Result {
    const { outside } = this.universe
    const before: Outside = new Map(outside)
    this.actor = actor
    try {
      return act()
    } finally {
      this.noteOutside(before, outside)
      this.actor = undefined
    }
  }

  check(properties: Readonly<Record<string, Property>> = {}): void {
    for (const [property, holds] of Object.entries(properties)) {
      if (this.violation) return
      try {
        if (holds(this.world) === false) this.violate({ property, explain: () => [] })
      } catch (error) {
        this.violate({ property, explain: () => failureOf(error).message.split('\n') })
      }
    }
  }

  violate(violation: Violation): void {
    this.violation ??= violation
  }

  /** A webhook writes in the middle of someone else's request. The server names a user for a delete. */
  private authorOf(named: string): Pick<PastChange, 'by' | 'actor'> {
    const { actor } = this
    if (this.universe.operator.webhooks.some(({ name }) => name === named)) return { by: 'operator', actor: named }
    if (typeof actor === 'object') return { by: 'operator', actor: actor.controller }
    if (named.startsWith('system:serviceaccount:')) return { by: 'operator', actor: this.universe.operator.name }
    return { by: actor ?? 'cluster', actor: named === 'admin' ? PERSON : named }
  }

  private noteOutside(before: Outside, after: Outside): void {
    const keys = [...new Set([...before.keys(), ...after.keys()])]
    const changed = keys.filter((key) => !jsonEquals(before.get(key), after.get(key)))
    for (const key of changed) this.detail({ type: 'outside', key, before: before.get(key), after: after.get(key) })
    this.changes += changed.length
    if (changed.length > 0) this.check(this.invariants)
  }
}
