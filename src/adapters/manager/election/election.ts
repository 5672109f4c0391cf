/**
 * Decides which shards one replica acts for. Electing a leader is the case of one shard.
 *
 * Each shard has a Lease. With several, each replica also holds one "seat" Lease, so that the others can count it and
 * leave it its share. There are as many seats as shards, so none ever needs deleting.
 */
import type { ApiRequest, WatchEvent } from '../../../core/ports.js'
import type { RawObject } from '../../../effects/reference.js'
import { type Intent, Lock, type Terms } from './lock.js'

export type ElectionTerms = Terms & { readonly name: string; readonly shards: number }

export type ElectionCommand =
  /** Owed one call of the lock's `answer`. */
  | { readonly type: 'request'; readonly lock: Lock; readonly request: ApiRequest }
  | { readonly type: 'gained'; readonly shard: Shard }
  /** Owed one call of `drained`. Until then the Lease is renewed, unless it is lost. */
  | { readonly type: 'handOver'; readonly shard: Shard }
  | { readonly type: 'lost'; readonly shard: Shard }

export type Shard = {
  readonly index: number
  readonly lock: Lock
  /** `lost` is draining too, but without the Lease. */
  phase: 'idle' | 'active' | 'draining' | 'lost'
}

const leaseName = (name: string, role: string, index: number, shards: number): string =>
  shards === 1 ? name : `${name}-${role}-${index}-of-${shards}`

export class Election {
  readonly shards: readonly Shard[]
  private readonly seats: readonly Lock[]
  private readonly locks: ReadonlyMap<string, Lock>
  /** The Leases of replicas that split the same keys into another number of shards, as during a rollout. */
  private readonly rivals = new Map<string, { readonly lock: Lock; readonly shards: number }>()
  private hasListed = false
  private hasResigned = false

  constructor(private readonly terms: ElectionTerms) {
    const { name, shards } = terms
    const locksOf = (role: string): Lock[] =>
      Array.from({ length: shards }, (_, index) => new Lock(leaseName(name, role, index, shards), terms))
    this.shards = locksOf('shard').map((lock, index) => ({ index, lock, phase: 'idle' }))
    this.seats = shards === 1 ? [] : locksOf('seat')
    this.locks = new Map([...this.shards.map(({ lock }) => lock), ...this.seats].map((lock) => [lock.name, lock]))
  }

  /** After `resign`: every shard is drained, and every Lease released that can be. */
  get isOver(): boolean {
    const isIdle = this.shards.every(({ phase }) => phase === 'idle')
    return this.hasResigned && isIdle && [...this.locks.values()].every((lock) => lock.isReleased)
  }

  /** It needs no `advance` to turn false, so it holds for a process that was frozen. */
  mayAct(index: number, now: number): boolean {
    const shard = this.shards[index]
    return (shard?.phase === 'active' || shard?.phase === 'draining') && shard.lock.isHeld(now)
  }

  nextDeadline(now: number): number {
    const locks = [...this.locks.values(), ...[...this.rivals.values()].map(({ lock }) => lock)]
    return Math.min(...locks.flatMap(({ times }) => times).filter((time) => time > now))
  }

  /** From a watch of the namespace's Leases. If that fails, the Leases are polled. */
  hear(event: WatchEvent, now: number): void {
    this.hasListed ||= event.type !== 'listing' && event.type !== 'page'
    if (event.type === 'listed') {
      const listed = new Set(event.items.map(({ metadata }) => metadata.name))
      for (const [name, lock] of this.locks) if (!listed.has(name)) lock.hear(undefined, event.resourceVersion, now)
      for (const lease of event.items) this.lockOf(lease)?.hear(lease, event.resourceVersion, now)
    }
    if (event.type === 'changed' || event.type === 'deleted') {
      const { object } = event
      this.lockOf(object)?.hear(
        event.type === 'changed' ? object : undefined,
        object.metadata.resourceVersion ?? '',
        now,
      )
    }
  }

  drained(shard: Shard): void {
    shard.phase = 'idle'
    shard.lock.letGo()
  }

  resign(): void {
    this.hasResigned = true
  }

  advance(now: number, wallTime: number): ElectionCommand[] {
    if (!this.hasListed) return []
    const quota = this.quota(now)
    const commands = this.changePhases(quota, now)
    const wanted = new Set([this.wantedSeat(now), ...this.wantedShards(quota, now)])
    const intents = new Map<Lock, Intent>()
    for (const { lock, phase } of this.shards)
      if (phase !== 'idle') intents.set(lock, phase === 'lost' ? 'watch' : 'hold')
    for (const lock of this.locks.values()) {
      const request = lock.next(intents.get(lock) ?? (wanted.has(lock) ? 'hold' : 'release'), now, wallTime)
      if (request) commands.push({ type: 'request', lock, request })
    }
    return commands
  }

  private lockOf({ metadata: { name } }: RawObject): Lock | undefined {
    const known = this.locks.get(name) ?? this.rivals.get(name)?.lock
    if (known || !name.startsWith(this.terms.name)) return known
    const suffix = /^(?:-shard-\d+-of-(\d+))?$/.exec(name.slice(this.terms.name.length))
    if (suffix === null) return undefined
    const lock = new Lock(name, this.terms)
    this.rivals.set(name, { lock, shards: Number(suffix[1] ?? 1) })
    return lock
  }

  private liveRivals(now: number): number[] {
    return [...this.rivals.values()].flatMap(({ lock, shards }) => (lock.isTaken(now) ? shards : []))
  }

  /** How many shards this replica should have. The earlier seats get the remainder. */
  private quota(now: number): number {
    const { shards } = this.terms
    if (this.hasResigned || this.liveRivals(now).some((theirs) => theirs > shards)) return 0
    if (shards === 1) return 1
    const occupied = this.seats.filter((seat) => seat.isHeld(now) || seat.isTaken(now))
    const rank = occupied.findIndex((seat) => seat.isHeld(now))
    return rank < 0 ? 0 : Math.floor(shards / occupied.length) + Number(rank < shards % occupied.length)
  }

  private changePhases(quota: number, now: number): ElectionCommand[] {
    const commands: ElectionCommand[] = []
    const change = (shard: Shard, phase: Shard['phase'], type: 'gained' | 'handOver' | 'lost'): void => {
      shard.phase = phase
      commands.push({ type, shard })
    }
    for (const shard of this.shards) {
      if (shard.phase === 'idle' || shard.phase === 'lost' || shard.lock.isHeld(now)) continue
      if (shard.phase === 'active') commands.push({ type: 'handOver', shard })
      change(shard, 'lost', 'lost')
    }
    const active = this.shards.filter(({ phase }) => phase === 'active')
    for (const shard of active.slice(quota)) change(shard, 'draining', 'handOver')
    const claimed = this.shards.filter(({ phase, lock }) => phase === 'idle' && lock.isHeld(now))
    for (const shard of claimed.slice(0, this.room(quota, now))) change(shard, 'active', 'gained')
    return commands
  }

  private room(quota: number, now: number): number {
    if (this.liveRivals(now).length > 0) return 0
    return Math.max(0, quota - this.shards.filter(({ phase }) => phase === 'active').length)
  }

  private wantedSeat(now: number): Lock | undefined {
    if (this.hasResigned) return undefined
    const { seats } = this
    return (
      seats.find((seat) => seat.isHeld(now)) ??
      seats.find((seat) => seat.isClaiming) ??
      seats.find((seat) => !seat.isTaken(now))
    )
  }

  private wantedShards(quota: number, now: number): Lock[] {
    return this.shards
      .flatMap(({ phase, lock }) => (phase === 'idle' && !lock.isTaken(now) ? lock : []))
      .sort((one, other) => Number(other.isClaiming) - Number(one.isClaiming))
      .slice(0, this.room(quota, now))
  }
}
