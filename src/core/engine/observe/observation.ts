import { type Effect, writtenRefs } from '../../../effects/effect.js'
import { objectId } from '../../../effects/reference.js'
import type { Derived } from '../../definitions/declarations.js'
import type { Kind } from '../../kinds/kind.js'
import type { Declarer } from '../rules.js'
import type { Runtime } from '../runtime/runtime.js'
import type { Cache } from './cache.js'
import type { Cell, Failure } from './cell.js'
import type { Reader, Unsubscribe } from './dependents.js'
import type { Loads } from './loads.js'
import type { ReadRecord } from './reads.js'
import type { DerivedTrace, Trace } from './trace.js'

export type DerivedState = {
  readonly cell: Cell
  readonly reads: readonly ReadRecord[]
  readonly sensitive: boolean
  readonly trace?: DerivedTrace
}

/** Everything that can be read. */
export type World = {
  readonly runtime: Runtime
  readonly cache: Cache
  readonly loads: Loads
  /** The kinds that the operator declares writes to. Their definitions say which versions are compatible. */
  readonly writtenKinds: readonly Kind[]
  derived(value: Derived): DerivedState
  /** Ids of the objects that runs wrote after reading Secret data. Reading one is like reading a Secret. */
  readonly tainted: Set<string>
}

/** For the effects of a run that read Secret data. */
export function taint({ tainted }: World, effects: readonly Effect[]): void {
  for (const ref of writtenRefs(effects)) tainted.add(objectId(ref))
}

/** What one run read, missed and failed to read. */
export class Observation {
  reads: ReadRecord[] = []
  subscriptions: Unsubscribe[] = []
  readonly misses: { readonly isLoading: boolean }[] = []
  missed = false
  /** The first plain read that failed. It stands even if the function caught the exception. */
  held?: Failure
  sensitive = false
  trace?: Trace

  constructor(
    readonly declarer: Declarer,
    readonly reader: Reader,
    /** Kinds, by id, that must not be trusted in this run because a write to one has an unknown outcome. */
    readonly distrusted?: ReadonlyMap<string, Failure>,
  ) {}

  /** Running again is pointless until all that was missed has arrived. */
  get stillLoading(): boolean {
    while (this.misses.at(-1)?.isLoading === false) this.misses.pop()
    return this.misses.length > 0
  }

  miss(loading?: { readonly isLoading: boolean }): void {
    this.missed = true
    if (loading) this.misses.push(loading)
  }

  /** Every key keeps its last observation, and an array that was pushed to has room for seventeen. */
  compact(): void {
    this.subscriptions = this.subscriptions.slice()
  }

  release(): void {
    for (const unsubscribe of this.subscriptions.splice(0)) unsubscribe()
  }
}
