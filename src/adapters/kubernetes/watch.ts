/** Keeps one scope listed and followed, whatever happens, until it is stopped. */
import * as E from 'fp-ts/lib/Either.js'
import type { Scope, WatchEvent } from '../../core/ports.js'
import { scopePath } from './calls.js'
import type { Discovery } from './discovery.js'
import { type Failure, publicFailure, unreachable, unsendable } from './failures.js'
import type { Http } from './http.js'
import { listAll } from './list.js'
import type { Send } from './retries.js'
import { backoff, jittered, within } from './waits.js'
import { follow } from './watch-stream.js'

/** A Retry-After beyond this is more likely a mistake than a plan. */
const LONGEST_RETRY_AFTER = 300_000

export type Cluster = { readonly http: Http; readonly discovery: Discovery; readonly send: Send }

type Position = { readonly path: string; resourceVersion: string }

export function startWatch(cluster: Cluster, scope: Scope, listener: (event: WatchEvent) => void): () => void {
  const stopping = new AbortController()
  void new Watch(cluster, scope, listener, stopping.signal).run()
  return () => stopping.abort()
}

class Watch {
  readonly #cluster: Cluster
  readonly #scope: Scope
  readonly #listener: (event: WatchEvent) => void
  readonly #signal: AbortSignal
  /** Where to go on from. Without one, the next step is a list. */
  #position: Position | undefined
  #told: 'failed' | 'unserved' | undefined
  /** Whether discovery is to be asked afresh, as the kind may have gone. */
  #inDoubt = false
  /** Tries since a stream last settled. A list does not reset it, or a failing watch would list without pause. */
  #tries = 0
  #emptyStreams = 0

  constructor(cluster: Cluster, scope: Scope, listener: (event: WatchEvent) => void, signal: AbortSignal) {
    this.#cluster = cluster
    this.#scope = scope
    this.#listener = listener
    this.#signal = signal
  }

  async run(): Promise<void> {
    while (this.#running()) {
      const step = this.#position === undefined ? this.#list() : this.#follow(this.#position)
      const pause = await step.catch((error) => this.#failed(unsendable(error)))
      if (pause > 0) await this.#cluster.http.waits.sleep(pause, this.#signal)
    }
  }

  #running(): boolean {
    return !this.#signal.aborted && !this.#cluster.http.waits.closed
  }

  #emit(event: WatchEvent): void {
    if (!this.#running()) return
    try {
      this.#listener(event)
    } catch (error) {
      // A listener's bug is not the connection's fault: it surfaces as any callback's would.
      queueMicrotask(() => {
        throw error
      })
    }
  }

  /** Each step gives the pause before the next. */
  async #list(): Promise<number> {
    const { http, discovery, send } = this.#cluster
    const bounds = within(http.settings.requestTimeout, this.#signal)
    const doubted = this.#inDoubt
    const served = await (doubted ? discovery.refresh(this.#scope, bounds) : discovery.resolve(this.#scope, bounds))
    if (E.isLeft(served)) return served.left.reason === 'NotServed' ? this.#unserved() : this.#failed(served.left)
    const resource = served.right
    const path = scopePath(resource, this.#scope)
    if (E.isLeft(path)) return this.#failed(path.left)

    this.#emit({ type: 'listing' })
    const listing = await listAll(send, http.settings, resource, this.#scope, {
      signal: this.#signal,
      onPage: (items) => this.#emit({ type: 'page', items }),
    })
    this.#inDoubt = E.isLeft(listing) && listing.left.code === 404
    if (E.isLeft(listing)) return this.#inDoubt && !doubted ? this.#pause() : this.#failed(listing.left)
    this.#position = { path: path.right, resourceVersion: listing.right.resourceVersion }
    this.#told = undefined
    this.#emit({ type: 'listed', resource, ...listing.right })
    return 0
  }

  async #follow(position: Position): Promise<number> {
    const end = await follow(this.#cluster.http, position.path, position.resourceVersion, {
      scope: this.#scope,
      signal: this.#signal,
      settled: () => {
        this.#tries = 0
        this.#working()
      },
      received: (event, resourceVersion) => {
        position.resourceVersion = resourceVersion
        this.#working()
        this.#emit(event)
      },
    })
    if (end.type === 'cut') {
      // Each cut counts, and a stream that works clears the count.
      if (++this.#emptyStreams < 3) return this.#pause()
      return this.#failed(unreachable(`${this.#cluster.http.origin} keeps ending the watch as soon as it begins`))
    }
    this.#inDoubt = end.failure.code === 404
    if (end.type === 'refused' && !this.#inDoubt) return this.#failed(end.failure)
    this.#position = undefined
    return end.type === 'unreadable' ? this.#failed(end.failure) : this.#pause(end.failure)
  }

  #working(): void {
    this.#emptyStreams = 0
    if (this.#told !== 'failed') return
    this.#told = undefined
    this.#emit({ type: 'resumed' })
  }

  #unserved(): number {
    if (this.#told !== 'unserved') this.#emit({ type: 'unserved' })
    this.#told = 'unserved'
    this.#tries = 0
    return jittered(this.#cluster.http.settings.unservedPoll)
  }

  #failed(failure: Failure): number {
    this.#told = 'failed'
    this.#emit({ type: 'failed', failure: publicFailure(failure) })
    return this.#pause(failure)
  }

  #pause(failure?: Failure): number {
    return Math.min(failure?.retryAfter ?? 0, LONGEST_RETRY_AFTER) + backoff(this.#tries++, this.#cluster.http.settings)
  }
}
