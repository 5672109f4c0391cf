import { isSameVersion } from '../../../effects/effect.js'
import { type Connection, inCluster, type Place, qualifiedName, type RawObject } from '../../../effects/reference.js'
import { afterDeleting } from '../../maps.js'
import type { ApiFailure, Scope, ServedResource, WatchEvent } from '../../ports.js'
import { describeScope } from '../../ports.js'
import { matchesSelector } from '../../selectors.js'
import type { Runtime } from '../runtime/runtime.js'
import { newTimer, type Timer } from '../runtime/timers.js'
import { Dependents, type Reader, type Unsubscribe } from './dependents.js'
import { Entry } from './entry.js'
import { Store } from './store.js'
import { isAtLeast } from './versions.js'

export type SourceState =
  { readonly type: 'loading' | 'ready' | 'unserved' } | { readonly type: 'failed'; readonly failure: ApiFailure }

/** What the server is known to have done to an object, which the view must show before a key runs again. */
export type Expectation =
  | { readonly type: 'version'; readonly resourceVersion: string; readonly labels?: RawObject['metadata']['labels'] }
  /** Without a uid: whichever object of that name the view holds now. */
  | { readonly type: 'gone'; readonly uid?: string }

export type Barrier = {
  readonly source: Source
  readonly expectation: Expectation
  /** How many lists had begun. Any later one shows the truth, whatever that is by then. */
  readonly listings: number
  readonly waiter: Waiter
}

export interface Waiter {
  /** Absent while there are none, as for nearly every key: an empty set is 150 bytes. */
  barriers?: Set<Barrier>
  reconsider(): void
}

/** Whether it waits for a watch to catch up. A failed watch holds nobody back. */
export function isBehind({ barriers }: Waiter): boolean {
  if (barriers) for (const { source } of barriers) if (source.state.type === 'ready') return true
  return false
}

const never = (): boolean => false

/** One watch: its state, its objects, and the keys that wait for it to catch up with their writes. */
export class Source {
  readonly id: number
  readonly store: Store
  state: SourceState = { type: 'loading' }
  resource?: ServedResource
  private version?: string
  private listings = 0
  private holders = 0
  /** The state that the log last heard of. */
  private announced = 'ready'
  private readonly idle: Timer
  private readonly stateReaders = new Dependents()
  private barriers = new Map<string, Barrier[]>()

  constructor(
    private readonly runtime: Runtime,
    readonly connection: Connection | undefined,
    readonly scope: Scope,
    private readonly isOptional: boolean,
    onStop: () => void,
  ) {
    this.id = runtime.newId()
    this.store = new Store((problem) => runtime.notice('warn', problem))
    this.idle = newTimer(() => {
      runtime.emit({ type: 'unwatch', id: this.id })
      onStop()
      this.releaseAll(() => true)
    })
    runtime.emit({ type: 'watch', id: this.id, connection, scope })
  }

  get isLoading(): boolean {
    return this.state.type === 'loading'
  }

  get isHeld(): boolean {
    return this.holders > 0
  }

  get description(): string {
    return `${describeScope(this.scope)}${inCluster(this.connection)}`
  }

  /** Keeps the watch running. It stops a while after the last holder lets go. */
  hold(): Unsubscribe {
    if (this.holders++ === 0) this.runtime.timers.set(this.idle, undefined)
    return this.letGo
  }

  private readonly letGo = (): void => {
    if (--this.holders === 0) this.runtime.timers.set(this.idle, this.runtime.now + this.runtime.settings.linger)
  }

  followState(reader: Reader): Unsubscribe {
    return this.stateReaders.add('', { reader })
  }

  nameOf(place: Place): string {
    return this.resource?.namespaced === false ? place.name : qualifiedName(place)
  }

  receive(event: WatchEvent): void {
    switch (event.type) {
      case 'listing':
        this.listings++
        break
      case 'page':
        // Nothing reads a loading store. One that is being read changes only to a whole list.
        if (this.isLoading) for (const item of event.items) this.put(qualifiedName(item.metadata), item)
        break
      case 'listed':
        this.resource = event.resource
        this.version = event.resourceVersion
        this.replaceAll(event.items)
        this.enter({ type: 'ready' })
        this.releaseAll((barrier) => barrier.listings < this.listings)
        break
      case 'changed':
      case 'deleted': {
        const name = qualifiedName(event.object.metadata)
        this.version = event.object.metadata.resourceVersion
        if (event.type === 'changed') this.put(name, event.object)
        else this.store.put(name, undefined)
        this.release(name, never)
        break
      }
      case 'bookmark':
        this.version = event.resourceVersion
        this.releaseAll(never)
        break
      case 'unserved':
        this.resource = undefined
        this.replaceAll([])
        this.enter({ type: 'unserved' })
        break
      case 'failed':
        this.enter({ type: 'failed', failure: event.failure })
        break
      case 'resumed':
        this.enter({ type: 'ready' })
    }
  }

  expect(place: Place, expected: Expectation, waiter: Waiter): void {
    const { namespace } = this.scope
    if (namespace && place.namespace && namespace !== place.namespace && this.resource?.namespaced !== false) return
    const name = this.nameOf(place)
    const expectation: Expectation =
      expected.type === 'gone'
        ? { type: 'gone', uid: expected.uid ?? this.store.entries.get(name)?.raw.metadata.uid }
        : expected
    const earlier = this.barriers.get(name)
    if (!earlier?.some((other) => other.waiter === waiter) && this.shows(name, expectation)) return
    const barrier = { source: this, expectation, listings: this.listings, waiter }
    this.barriers.set(name, earlier ? [...earlier, barrier] : [barrier])
    waiter.barriers ??= new Set()
    waiter.barriers.add(barrier)
  }

  /** The server has shown an object of this kind, so "not served" is out of date. Readers wait for a new answer. */
  sawServed(): void {
    if (this.state.type !== 'unserved') return
    const { runtime, id, connection, scope } = this
    this.state = { type: 'loading' }
    runtime.emit({ type: 'unwatch', id })
    runtime.emit({ type: 'watch', id, connection, scope })
  }

  private shows(name: string, expectation: Expectation): boolean {
    if (this.state.type === 'loading' || this.state.type === 'unserved') return false
    const held = this.store.entries.get(name)?.raw.metadata
    if (expectation.type === 'gone') return held === undefined || held.uid !== expectation.uid
    const { resourceVersion, labels } = expectation
    if (held?.resourceVersion === resourceVersion || isAtLeast(this.version, resourceVersion)) return true
    // No event will come for an object outside the selector.
    return held === undefined && this.scope.labels !== undefined && !matchesSelector(this.scope.labels, labels)
  }

  private release(name: string, isMoot: (barrier: Barrier) => boolean): void {
    const waiting = this.barriers.get(name)
    if (waiting === undefined) return
    // A waiter's barriers pass in order: an object also looks gone while its creation has yet to arrive.
    const left: Barrier[] = []
    for (const barrier of waiting) {
      const { waiter, expectation } = barrier
      const passes =
        isMoot(barrier) || (this.shows(name, expectation) && !left.some((other) => other.waiter === waiter))
      if (!passes) left.push(barrier)
      else if (waiter.barriers?.size === 1) waiter.barriers = undefined
      else waiter.barriers?.delete(barrier)
    }
    if (left.length > 0) this.barriers.set(name, left)
    else this.barriers = afterDeleting(this.barriers, name)
    for (const { waiter } of waiting) waiter.reconsider()
  }

  private releaseAll(isMoot: (barrier: Barrier) => boolean): void {
    for (const name of this.barriers.keys()) this.release(name, isMoot)
  }

  private put(name: string, object: RawObject): void {
    const held = this.store.entries.get(name)?.raw
    if (held && isSameVersion(held.metadata, object.metadata)) return
    // A namesake is another object, whatever it has in common with the first.
    if (held && held.metadata.uid !== object.metadata.uid) this.store.put(name, undefined)
    this.store.put(name, new Entry(object, this.connection))
  }

  private replaceAll(items: readonly RawObject[]): void {
    const listed = new Map(items.map((item) => [qualifiedName(item.metadata), item]))
    for (const name of this.store.entries.keys()) if (!listed.has(name)) this.store.put(name, undefined)
    for (const [name, item] of listed) this.put(name, item)
  }

  private enter(state: SourceState): void {
    const before = this.state
    this.state = state
    if (summaryOf(before) === summaryOf(state)) return
    if (this.announced !== summaryOf(state)) this.announce(state)
    const { apiVersion, kind } = this.scope
    this.stateReaders.wake('', { type: 'kind', kind: { apiVersion, kind }, connection: this.connection })
    // A barrier holds only while its source is ready, so the waiters may be free to run.
    this.releaseAll(never)
  }

  private announce(state: SourceState): void {
    const { description, runtime } = this
    this.announced = summaryOf(state)
    if (state.type === 'failed') runtime.notice('warn', `Cannot watch ${description}: ${state.failure.message}`)
    else if (state.type === 'unserved')
      runtime.notice(this.isOptional ? 'info' : 'warn', `${description} is not served; waiting for its CRD.`)
    else runtime.notice('info', `Watching ${description} now.`)
  }
}

const summaryOf = (state: SourceState): string => (state.type === 'failed' ? state.failure.reason : state.type)
