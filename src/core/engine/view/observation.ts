import type { Derived } from '../../definitions/declarations.js'
import type { Kind } from '../../kinds/kind.js'
import type { CachedValue } from '../cache/cached-value.js'
import type { Informer } from '../cache/informer.js'
import type { Informers } from '../cache/informers.js'
import type { LoaderCache } from '../cache/loader-cache.js'
import type { Reader, Unsubscribe } from '../cache/subscribers.js'
import type { Failure } from '../outcome.js'
import type { Runtime } from '../runtime/runtime.js'
import type { Declarer } from './declarations.js'
import type { ReadRecord } from './reads.js'
import type { DerivedTrace, Trace } from './trace.js'

export type DerivedState = {
  readonly cached: CachedValue
  readonly reads: readonly ReadRecord[]
  readonly trace?: DerivedTrace
}

/** Keeps Secret data out of the failures of reads. */
export interface FailureFilter {
  /** Removes from the message of a failed read the Secret data that the run has read so far. */
  scrub(message: string, trace: Trace): string
  /** Whether anything that the run read depends on Secret data. */
  areIn(trace: Trace): boolean
}

/** What a run needs of the engine in order to read and to write. A replay makes one of its own from a recording. */
export type RunEnvironment = {
  readonly runtime: Runtime
  readonly informers: Informers
  readonly loads: LoaderCache
  /** The kinds that the operator declares writes to. Their definitions say which versions are compatible. */
  readonly writtenKinds: readonly Kind[]
  derived(value: Derived): DerivedState
  readonly secrets?: FailureFilter
}

export type RunOptions = {
  /** The kinds, by id, whose reads must fail in this run because a write to one of them has an unknown outcome. */
  readonly distrusted?: ReadonlyMap<string, Failure>
  /** The loads that this run starts give way to those for fresh changes. */
  readonly isBulk?: boolean
}

/** What one run read, missed and failed to read. */
export class Observation {
  reads: ReadRecord[] = []
  readonly subscriptions: Unsubscribe[] = []
  readonly misses: { readonly isLoading: boolean }[] = []
  missed = false
  /** The first failed read without `try`. It holds the run back even if the user's function caught the error. */
  held?: Failure
  trace?: Trace
  /** The informers that the run holds, and whether it follows the state of each. */
  private informers?: Map<Informer, boolean>

  constructor(
    readonly declarer: Declarer,
    readonly reader: Reader,
    readonly options: RunOptions,
  ) {}

  /** Running again is pointless until all that the run missed has arrived. */
  get stillLoading(): boolean {
    while (this.misses.at(-1)?.isLoading === false) this.misses.pop()
    return this.misses.length > 0
  }

  miss(loading?: { readonly isLoading: boolean }): void {
    this.missed = true
    if (loading) this.misses.push(loading)
  }

  /** Keeps an informer running. A run may read one informer thousands of times, and subscribes to it only once. */
  use(informer: Informer, followsState: boolean): void {
    this.informers ??= new Map()
    const wasFollowing = this.informers.get(informer)
    if (wasFollowing === undefined) this.subscriptions.push(informer.hold())
    if (followsState && !wasFollowing) this.subscriptions.push(informer.followState(this.reader))
    this.informers.set(informer, wasFollowing || followsState)
  }

  /** Called when the run's effects have ended. An idle key would otherwise keep old versions of objects in memory. */
  forgetObjects(): void {
    this.reads = []
    this.trace = undefined
    this.informers = undefined
  }

  release(): void {
    for (const unsubscribe of this.subscriptions.splice(0)) unsubscribe()
  }
}
