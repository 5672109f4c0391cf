import * as E from 'fp-ts/lib/Either.js'
import type { ApiFailure, ApiReply, ApiRequest, Scope, WatchEvent } from '../../core/ports.js'
import { messageOf } from '../../core/thrown.js'
import type { RawObject, SecretConnection } from '../../effects/reference.js'
import { type ClusterClient, openClient, type RequestOptions } from './client.js'
import { CLOSED, type Outcome, unreachable } from './failures.js'
import type { Settings } from './options.js'
import { describeSource, encodedKubeconfig, secretAccess } from './secret-kubeconfig.js'
import { Waits, within } from './waits.js'

type Follower = { readonly scope: Scope; readonly listener: (event: WatchEvent) => void; stop?: () => void }

export type SecretClientOptions = {
  readonly connection: SecretConnection
  readonly watchSecret: (listener: (event: WatchEvent) => void) => () => void
  readonly settings: Settings
  readonly trusted: boolean
}

/** A client whose kubeconfig is whatever a Secret holds just now. */
export class SecretClient implements ClusterClient {
  readonly #options: SecretClientOptions
  readonly #waits = new Waits()
  readonly #followers = new Set<Follower>()
  readonly #waiting = new Set<(client: Outcome<ClusterClient>) => void>()
  /** Each open client and its requests under way. One that has been replaced closes after the last of them. */
  readonly #busy = new Map<ClusterClient, number>()
  readonly #stopWatching: () => void
  /** Nothing until the Secret has first been read. */
  #current: Outcome<ClusterClient> | undefined
  #encoded: string | undefined
  #listed = false
  /** Changes take effect one at a time, in the order in which they were seen. */
  #changes: Promise<void> = Promise.resolve()

  constructor(options: SecretClientOptions) {
    this.#options = options
    this.#stopWatching = options.watchSecret((event) => {
      this.#changes = this.#changes.then(() => this.#observe(event))
    })
  }

  async request(request: ApiRequest, options?: RequestOptions): Promise<ApiReply> {
    if (this.#current === undefined) {
      const first = await this.#firstClient(options?.signal)
      if (E.isLeft(first)) return first
    }
    const current = this.#current ?? E.left(CLOSED)
    if (E.isLeft(current)) return current
    this.#count(current.right, 1)
    const reply = await current.right.request(request, options)
    this.#count(current.right, -1)
    return reply
  }

  watch(scope: Scope, listener: (event: WatchEvent) => void): () => void {
    const follower: Follower = { scope, listener }
    this.#followers.add(follower)
    this.#attach(follower)
    return () => {
      this.#followers.delete(follower)
      follower.stop?.()
    }
  }

  async kubeconfig(): Promise<E.Either<ApiFailure, string>> {
    const current = this.#current ?? (await this.#firstClient(undefined))
    return E.isLeft(current) ? current : current.right.kubeconfig()
  }

  async close(): Promise<void> {
    this.#stopWatching()
    this.#waits.close()
    for (const follower of this.#followers) follower.stop?.()
    this.#followers.clear()
    await this.#changes
    await Promise.all([...this.#busy.keys()].map((client) => client.close()))
  }

  #firstClient(signal: AbortSignal | undefined): Promise<Outcome<ClusterClient>> {
    const bounds = within(this.#options.settings.requestTimeout, signal)
    return this.#waits.run('the home cluster, which holds the kubeconfig', bounds, (settle) => {
      this.#waiting.add(settle)
      return () => this.#waiting.delete(settle)
    })
  }

  async #observe(event: WatchEvent): Promise<void> {
    if (event.type === 'listed') await this.#adopt(event.items[0])
    else if (event.type === 'changed') await this.#adopt(event.object)
    else if (event.type === 'deleted') await this.#adopt(undefined)
    // Once read, a kubeconfig stays in use through an outage of the home cluster.
    else if (event.type === 'failed' && !this.#listed) this.#refuse(`cannot be read: ${event.failure.message}`)
  }

  async #adopt(secret: RawObject | undefined): Promise<void> {
    const { connection, settings, trusted } = this.#options
    const encoded = secret && encodedKubeconfig(secret, connection.secret.key)
    this.#listed = true
    if (encoded !== undefined && encoded === this.#encoded) return
    this.#encoded = encoded
    if (encoded === undefined) {
      return this.#refuse(`is missing: ${secret ? 'the key is absent or empty' : 'the Secret does not exist'}`)
    }
    try {
      this.#replace(E.right(await openClient(await secretAccess(connection, encoded, trusted), settings)))
    } catch (error) {
      this.#replace(E.left(unreachable(messageOf(error))))
    }
  }

  /** Never the home cluster's own code: its 404 or 403 would be taken for an answer about the object asked for. */
  #refuse(problem: string): void {
    this.#replace(E.left(unreachable(`${describeSource(this.#options.connection)} ${problem}`)))
  }

  #replace(next: Outcome<ClusterClient>): void {
    const previous = this.#current
    this.#current = next
    for (const follower of this.#followers) this.#attach(follower)
    for (const settle of this.#waiting) settle(next)
    this.#waiting.clear()
    for (const client of [previous, next]) if (client !== undefined && E.isRight(client)) this.#count(client.right, 0)
  }

  /** A new kubeconfig may name another cluster, so the watch starts again with a list. */
  #attach(follower: Follower): void {
    const current = this.#current
    follower.stop?.()
    if (current === undefined) return
    follower.stop = E.isRight(current)
      ? current.right.watch(follower.scope, follower.listener)
      : failWatch(current.left, follower.listener)
  }

  #count(client: ClusterClient, change: number): void {
    const requests = (this.#busy.get(client) ?? 0) + change
    this.#busy.set(client, requests)
    const isCurrent = this.#current !== undefined && E.isRight(this.#current) && this.#current.right === client
    if (requests === 0 && !isCurrent) void client.close().then(() => this.#busy.delete(client))
  }
}

/** A watch that only reports why it cannot run. */
export function failWatch(failure: ApiFailure, listener: (event: WatchEvent) => void): () => void {
  const pending = setImmediate(() => listener({ type: 'failed', failure }))
  return () => clearImmediate(pending)
}
