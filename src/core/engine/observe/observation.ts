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
  readonly trace?: DerivedTrace
}

/** Keeps Secret data out of the failures of reads. */
export interface FailureFilter {
  /** The message of a failed read, less the Secret data that the run has read so far. */
  scrub(message: string, trace: Trace): string
  /** Whether anything that the run read depends on Secret data. */
  areIn(trace: Trace): boolean
}

/** Everything that can be read. */
export type World = {
  readonly runtime: Runtime
  readonly cache: Cache
  readonly loads: Loads
  /** The kinds that the operator declares writes to. Their definitions say which versions are compatible. */
  readonly writtenKinds: readonly Kind[]
  derived(value: Derived): DerivedState
  readonly secrets?: FailureFilter
}

/** What one run read, missed and failed to read. */
export class Observation {
  reads: ReadRecord[] = []
  subscriptions: Unsubscribe[] = []
  readonly misses: { readonly isLoading: boolean }[] = []
  missed = false
  /** The first plain read that failed. It stands even if the function caught the exception. */
  held?: Failure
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
