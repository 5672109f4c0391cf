import * as E from 'fp-ts/lib/Either.js'
import type { WatchCommand } from '../../core/engine/protocol.js'
import type { ServedResource, WatchEvent } from '../../core/ports.js'
import { fieldOf, jsonEquals } from '../../effects/json.js'
import type { RawObject } from '../../effects/reference.js'
import { requestAsOperator } from './gateway.js'
import type { Universe } from './universe.js'

function replaces(later: WatchEvent, earlier: WatchEvent): boolean {
  if (later.type !== 'changed' || earlier.type !== 'changed') return false
  const [one, other] = [later.object.metadata, earlier.object.metadata]
  return one.uid === other.uid && one.name === other.name && one.namespace === other.namespace
}

/** One simulated watch. Its events wait in a backlog, so whoever drives the process decides how far the cache lags. */
export class Feed {
  backlog: WatchEvent[] = []
  private following?: ServedResource | 'unserved' | 'failed'
  private unwatch?: () => void
  private skippable?: WatchEvent

  constructor(
    private readonly universe: Universe,
    readonly watch: WatchCommand,
    private readonly process: { tell(event: WatchEvent): void; noteBacklog(): void },
    private readonly skipsFirstVersions = false,
  ) {}

  /** Drops the backlog and lists again, as after a 410. The list may come from an older copy of the universe. */
  relist(from: Universe = this.universe): void {
    const { connection, scope } = this.watch
    this.stop()
    this.process.tell({ type: 'listing' })
    const reply = requestAsOperator(from, connection, { verb: 'list', scope })
    const resource = from.reach(connection)?.resourceOf(scope)
    if (E.isRight(reply) && resource) {
      const { items, metadata } = reply.right.body
      this.following = resource
      this.push({
        type: 'listed',
        resource,
        items: items as RawObject[],
        resourceVersion: String(fieldOf(metadata, 'resourceVersion')),
      })
      if (from === this.universe)
        this.unwatch = from.reach(connection)?.watch(scope, (event, isCreation) => this.follow(event, isCreation))
    } else if (E.isLeft(reply) && reply.left.reason !== 'NotServed') {
      this.following = 'failed'
      this.push({ type: 'failed', failure: reply.left })
    } else {
      this.following = 'unserved'
      this.push({ type: 'unserved' })
    }
  }

  /** Whether its cluster or its kind has come or gone since it last listed. */
  get isOutdated(): boolean {
    const server = this.universe.reach(this.watch.connection)
    return !jsonEquals(this.following, server ? (server.resourceOf(this.watch.scope) ?? 'unserved') : 'failed')
  }

  stop(): void {
    this.unwatch?.()
    this.unwatch = undefined
    this.backlog = []
  }

  /** Only a first version may be skipped. A field that is changed and changed back must wake those who read it. */
  private follow(event: WatchEvent, isCreation: boolean): void {
    const { skippable } = this
    if (skippable && this.backlog.at(-1) === skippable && replaces(event, skippable)) this.backlog.pop()
    this.skippable = isCreation && this.skipsFirstVersions ? event : undefined
    this.push(event)
  }

  private push(event: WatchEvent): void {
    this.backlog.push(event)
    this.process.noteBacklog()
  }
}
