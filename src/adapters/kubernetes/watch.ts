/**
 * Lists and watches one scope until it is stopped, as client-go's Reflector does.
 *
 * A server whose etcd was restored accepts a watch from a resourceVersion of the time before the restore. Once its
 * counter has passed that version again, nothing shows that events were missed. So a watch resumes only after a stream
 * that ran until its timeout, and lists again after any other.
 */
import * as E from 'fp-ts/lib/Either.js'
import { describeScope, type Scope, type WatchEvent } from '../../core/ports.js'
import { scopePath, withQuery } from './calls.js'
import type { Discovery } from './discovery.js'
import { type Failure, publicFailure, unsendable } from './failures.js'
import type { Http } from './http.js'
import { acceptFor, listAll } from './list.js'
import { textOf } from './response-fields.js'
import type { Send } from './retries.js'
import { backoff, jittered, within } from './waits.js'
import { follow, isOlder, type Position } from './watch-stream.js'

/** A Retry-After beyond this is more likely a mistake than a plan. */
const LONGEST_RETRY_AFTER = 300_000

/** A list would only add to the load of a server that answers 429, so the watch alone is tried this often first. */
const TRIES_WHEN_THROTTLED = 3

/**
 * A healthy server answers a watch with 429 while it fills its own cache of the kind, as after a restart or when a CRD
 * is first used. A Retry-After up to this only delays the events, so it is not reported as a failure.
 */
const BRIEF_RETRY_AFTER = 5000

/**
 * For this long after a broken stream, streams are short, so that they end before a proxy with a time limit cuts them.
 */
const SHORT_STREAMS_FOR = 600_000

export type Cluster = { readonly http: Http; readonly discovery: Discovery; readonly send: Send }

const isDenied = (failure: Failure | undefined): boolean => failure?.code === 401 || failure?.code === 403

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
  /** Where to resume. Without a position, the next step is a list. */
  #position: Position | undefined
  #reportedState: 'failed' | 'unserved' | undefined
  /** Set after a 404, since the kind may have been removed. */
  #mustRediscover = false
  /** Failures since a stream last settled. A list does not reset it, or a failing watch would list without pause. */
  #failures = 0
  /** Answers of 429 since a stream last settled. They are counted apart, since they often follow an outage. */
  #throttles = 0
  /** Why the last stream failed, unless one has worked since. */
  #streamFailure: Failure | undefined
  /**
   * After a 401 or 403, a list is emitted only once its watch is accepted too. An operator that may list but not watch
   * then shows one steady failure, and does not flap.
   */
  #pendingList: WatchEvent | undefined
  /** Whether headers arrive at once. Until they do, streams are short, since only their end shows a live connection. */
  #isPrompt = false
  #shortUntil = 0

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
      // A listener's exception is rethrown outside this loop, so that it is not taken for a failure of the watch.
      queueMicrotask(() => {
        throw error
      })
    }
  }

  /** This and `#follow` return the milliseconds to pause before the next step. */
  async #list(): Promise<number> {
    const { http, discovery, send } = this.#cluster
    const limits = within(http.settings.requestTimeout, this.#signal)
    const isRediscovering = this.#mustRediscover
    const served = await (isRediscovering
      ? discovery.refresh(this.#scope, limits)
      : discovery.resolve(this.#scope, limits))
    if (E.isLeft(served)) return served.left.reason === 'NotServed' ? this.#unserved() : this.#failed(served.left)
    const resource = served.right
    const path = scopePath(resource, this.#scope)
    if (E.isLeft(path)) return this.#failed(path.left)

    this.#emit({ type: 'listing' })
    const listing = await listAll(send, http.settings, resource, this.#scope, {
      signal: this.#signal,
      onPage: (items) => this.#emit({ type: 'page', items }),
    })
    this.#mustRediscover = E.isLeft(listing) && listing.left.code === 404
    if (E.isLeft(listing)) return this.#mustRediscover && !isRediscovering ? this.#pause() : this.#failed(listing.left)
    this.#position = { resource, path: path.right, resourceVersion: listing.right.resourceVersion }
    const listed = { type: 'listed', resource, ...listing.right } as const
    if (isDenied(this.#streamFailure)) this.#pendingList = listed
    else this.#recover(listed)
    return 0
  }

  async #follow(position: Position): Promise<number> {
    const { http } = this.#cluster
    const { watchTimeout, shortWatchTimeout } = http.settings
    const isShort = !this.#isPrompt || performance.now() < this.#shortUntil
    const from = position.resourceVersion
    const end = await follow(http, position, {
      scope: this.#scope,
      signal: this.#signal,
      lifetime: jittered(2 * (isShort ? Math.min(shortWatchTimeout, watchTimeout) : watchTimeout)),
      settled: () => this.#settled(),
      received: (event) => {
        this.#working()
        this.#emit(event)
      },
    })
    if (end.type === 'timed out') {
      this.#isPrompt = end.isPrompt
      this.#settled()
      if (position.resourceVersion === from && (await this.#mayHaveGoneBack(position))) this.#position = undefined
      return 0
    }
    if (end.type === 'failed' && end.failure.code === 429 && this.#throttles < TRIES_WHEN_THROTTLED)
      return this.#throttled(end.failure)

    this.#position = undefined
    this.#pendingList = undefined
    if (end.type === 'expired') return this.#pause(end.failure)
    this.#shortUntil = performance.now() + SHORT_STREAMS_FOR
    return end.type === 'cut' ? this.#pause() : this.#streamFailed(end.failure)
  }

  /** Checks for an etcd restore. A watch from a version that the server has not reached just stays silent. */
  async #mayHaveGoneBack({ resource, resourceVersion }: Position): Promise<boolean> {
    const { http, send } = this.#cluster
    // With a label selector, the server might read every object to find one that matches.
    const scope = { ...this.#scope, labels: undefined, metadataOnly: true }
    const base = scopePath(resource, scope)
    if (E.isLeft(base)) return true
    const page = await send(
      {
        method: 'GET',
        path: withQuery(base.right, { limit: 1 }),
        accept: acceptFor(scope, 'PartialObjectMetadataList'),
      },
      within(http.settings.requestTimeout, this.#signal),
    )
    return E.isLeft(page) || isOlder(textOf(page.right.body.metadata, 'resourceVersion') ?? '', resourceVersion)
  }

  /**
   * While lists work and streams do not, the list before each try keeps the cache current, so no failure is reported.
   */
  #streamFailed(failure: Failure): number {
    const { http } = this.#cluster
    const isRepeated = this.#streamFailure !== undefined
    this.#streamFailure = failure
    this.#mustRediscover = failure.code === 404
    // A kind with no `watch` verb answers 405.
    if (this.#mustRediscover || failure.code === 405) return this.#pause()
    if (!isRepeated || isDenied(failure) || failure.retryAfter !== undefined) return this.#failed(failure)
    http.settings.warn(`Cannot watch ${describeScope(this.#scope)} at ${http.origin}, so polling: ${failure.message}`)
    return this.#pause()
  }

  #throttled(failure: Failure): number {
    const { retryAfter = 0 } = failure
    const earlierTries = this.#throttles++
    if (retryAfter > BRIEF_RETRY_AFTER) return this.#failed(failure)
    return retryAfter + backoff(earlierTries, this.#cluster.http.settings)
  }

  #settled(): void {
    this.#failures = 0
    this.#throttles = 0
    this.#streamFailure = undefined
    this.#working()
  }

  #working(): void {
    if (this.#pendingList !== undefined) this.#recover(this.#pendingList)
    else if (this.#reportedState === 'failed') this.#recover({ type: 'resumed' })
  }

  #recover(event: WatchEvent): void {
    this.#reportedState = undefined
    this.#pendingList = undefined
    this.#emit(event)
  }

  #unserved(): number {
    if (this.#reportedState !== 'unserved') this.#emit({ type: 'unserved' })
    this.#reportedState = 'unserved'
    this.#failures = 0
    return jittered(this.#cluster.http.settings.unservedPoll)
  }

  #failed(failure: Failure): number {
    this.#reportedState = 'failed'
    this.#emit({ type: 'failed', failure: publicFailure(failure) })
    return this.#pause(failure)
  }

  #pause(failure?: Failure): number {
    return (
      Math.min(failure?.retryAfter ?? 0, LONGEST_RETRY_AFTER) + backoff(this.#failures++, this.#cluster.http.settings)
    )
  }
}
