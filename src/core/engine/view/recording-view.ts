import * as E from 'fp-ts/lib/Either.js'
import { RuleError, refuseUnknownOptions } from '../../../effects/mistakes.js'
import { type Connection, type KubeObject, kindId, type ObjectRef, qualifiedName } from '../../../effects/reference.js'
import { compareText } from '../../../util/json.js'
import { distinctBy } from '../../../util/lists.js'
import { anyKind } from '../../definitions/declarations.js'
import { type Loader, lookUpUncached } from '../../definitions/loader.js'
import type { Address, DerivedValue, Listing, Part, Query, View } from '../../definitions/view.js'
import type { Kind } from '../../kinds/kind.js'
import type { ServedResource } from '../../ports.js'
import { selectorProblems } from '../../selectors.js'
import type { CachedValue } from '../cache/cached-value.js'
import type { Entry } from '../cache/entry.js'
import type { Informer } from '../cache/informer.js'
import type { LoaderEntry } from '../cache/loader-cache.js'
import { partOf } from '../cache/subscribers.js'
import { type Failure, plainFailure } from '../outcome.js'
import { isHidden, outsideCache } from './cache-selectors.js'
import { declarationsFor, type ReadWidth, undeclaredRead } from './declarations.js'
import type { Observation, RunEnvironment } from './observation.js'
import type { OpenWatch, ReadRecord } from './reads.js'
import { questionOf } from './trace.js'

type Result<Value> = E.Either<Failure, Value>

/** What a `try` read gives in a run that is going to be discarded. */
const NOT_LOADED = plainFailure('NotLoaded', 'It is not loaded yet')

/** Thrown to end a run when a read has no value to return. One instance is enough, because nobody sees its stack. */
const INTERRUPTION = new Error('A read ended this run. Do not catch this; use the try form of the read.')

const byNamespaceAndName = ({ raw: one }: Entry, { raw: other }: Entry): number =>
  compareText(one.metadata.namespace ?? '', other.metadata.namespace ?? '') ||
  compareText(one.metadata.name, other.metadata.name)

const readyAmong = (watches: readonly OpenWatch[]): Informer[] =>
  watches.map(({ informer }) => informer).filter(({ state }) => state.type === 'ready')

const pieceOf = <Whole, Piece>(whole: unknown, part: Part<Whole, Piece> | undefined): Piece =>
  (part ? partOf(whole, part) : whole) as Piece

/** Answers from the cache, and notes each question in the observation. */
export class RecordingView {
  constructor(
    private readonly env: RunEnvironment,
    private readonly observation: Observation,
    private readonly connection?: Connection,
  ) {}

  /** What the run has read so far, in any cluster. */
  get reads(): readonly ReadRecord[] {
    return this.observation.reads
  }

  on(connection: Connection | undefined): View {
    return connection === this.connection ? this : new RecordingView(this.env, this.observation, connection)
  }

  get<Decoded extends KubeObject, Piece>(
    kind: Kind<Decoded>,
    address: Address<Decoded>,
    part?: Part<Decoded, Piece>,
  ): Piece | undefined {
    return this.orHold(this.tryGet(kind, address, part, false))
  }

  list<Decoded extends KubeObject, Piece>(
    kind: Kind<Decoded>,
    query?: Query<Decoded>,
    part?: Part<Decoded, Piece>,
  ): readonly Piece[] {
    const { items, undecodable } = this.orHold(this.tryList(kind, query, part, false))
    const [bad] = undecodable
    return bad ? this.orHold(E.left(plainFailure('Undecodable', bad.message))) : items
  }

  served(kind: Kind): ServedResource | undefined {
    return this.orHold(this.tryServed(kind))
  }

  derived<Value, Piece>(value: DerivedValue<Value>, part?: Part<Value, Piece>): Piece {
    return this.orHold(this.tryDerived(value, part))
  }

  load<Key, Value>(loader: Loader<Key, Value>, key: Key): Value {
    return this.orHold(this.tryLoad(loader, key))
  }

  loadAll<Key, Value>(loader: Loader<Key, Value>, keys: readonly Key[]): readonly Value[] {
    return this.tryLoadAll(loader, keys).map((result) => this.orHold(result))
  }

  tryGet<Decoded extends KubeObject, Piece>(
    kind: Kind<Decoded>,
    address: Address<Decoded>,
    part?: Part<Decoded, Piece>,
    wakeOnFailure = true,
  ): Result<Piece | undefined> {
    const ref = this.refAt(kind, address)
    const opened = this.open(kind, ref, wakeOnFailure)
    if (E.isLeft(opened)) return opened
    const watches = opened.right
    const informers = readyAmong(watches)
    if (!ref.namespace && informers[0]?.resource?.namespaced) {
      throw new RuleError(`${kind.kind} is namespaced. Read ${ref.name} as { namespace, name }.`)
    }
    const { reader, subscriptions, reads, trace } = this.observation
    let entry: Entry | undefined
    for (const informer of informers) {
      const [found, unsubscribe] = informer.store.get(informer.nameOf(ref), { reader, part, decode: kind.decode })
      subscriptions.push(unsubscribe)
      trace?.found(informer, { namespace: ref.namespace, name: ref.name }, found ? [found] : [])
      entry ??= found
    }
    reads.push({ type: 'get', kind, connection: this.connection, ref, watches, entries: entry ? [entry] : [], part })
    if (entry) return this.decoded(entry, kind, part)
    return typeof address === 'object' && 'onlyIfCached' in address
      ? E.right(undefined)
      : this.proveAbsence(ref, watches)
  }

  tryList<Decoded extends KubeObject, Piece>(
    kind: Kind<Decoded>,
    typedQuery: Query<Decoded> = {},
    part?: Part<Decoded, Piece>,
    wakeOnFailure = true,
  ): Result<Listing<Piece>> {
    const query = typedQuery as Query<KubeObject>
    refuseUnknownOptions('A list', query, ['namespace', 'selector', 'index'])
    const [problem] = query.selector ? selectorProblems(query.selector) : []
    if (problem)
      return E.left(plainFailure('InvalidSelector', `${kind.kind} cannot be listed by a selector in which ${problem}`))
    const opened = this.open(kind, { namespace: query.namespace, selector: query.selector }, wakeOnFailure)
    if (E.isLeft(opened)) return opened
    const { reader, subscriptions, reads, trace } = this.observation
    let entries: Entry[] = []
    for (const informer of readyAmong(opened.right)) {
      const scoped = informer.resource?.namespaced || !query.namespace ? query : { ...query, namespace: undefined }
      const [found, unsubscribe] = informer.store.list(scoped, { reader, part, decode: kind.decode })
      subscriptions.push(unsubscribe)
      trace?.found(informer, questionOf(query), found)
      // Two informers may hold the same object.
      entries =
        entries.length === 0 ? found : distinctBy([...entries, ...found], ({ raw }) => qualifiedName(raw.metadata))
    }
    entries.sort(byNamespaceAndName)
    reads.push({ type: 'list', kind, connection: this.connection, query, watches: opened.right, entries, part })

    const items: Piece[] = []
    const undecodable: Listing<Piece>['undecodable'][number][] = []
    for (const entry of entries) {
      const item = this.decoded(entry, kind, part)
      if (E.isRight(item)) items.push(item.right)
      else undecodable.push({ ref: entry.ref, message: item.left.message })
    }
    return E.right({ items: Object.freeze(items), undecodable })
  }

  tryServed(kind: Kind): Result<ServedResource | undefined> {
    const opened = this.open(kind, { isDiscovery: true }, true)
    const served = E.map((watches: readonly OpenWatch[]) => readyAmong(watches)[0]?.resource)(opened)
    const isAbsent = E.isRight(served) && served.right === undefined
    this.observation.reads.push({ type: 'served', kind, connection: this.connection, isAbsent })
    return served
  }

  tryDerived<Value, Piece>(value: DerivedValue<Value>, part?: Part<Value, Piece>): Result<Piece> {
    const { observation } = this
    const { name, reads: declared } = observation.declarer
    const derived = declared.derived.find((other) => other === value)
    if (derived === undefined) throw undeclaredRead(name, value.name)
    const { cached, reads, trace } = this.env.derived(derived)
    if (trace) observation.trace?.readDerived(trace)
    observation.subscriptions.push(cached.follow({ reader: observation.reader, part }))
    observation.reads.push({ type: 'derived', name: value.name, reads })
    const whole = this.valueOf(cached)
    return E.isLeft(whole) ? whole : E.right(pieceOf(whole.right, part))
  }

  tryLoad<Key, Value>(loader: Loader<Key, Value>, key: Key): Result<Value> {
    return this.tryLoadAll(loader, [key])[0] ?? E.left(NOT_LOADED)
  }

  tryLoadAll<Key, Value>(loader: Loader<Key, Value>, keys: readonly Key[]): readonly Result<Value>[] {
    const { observation } = this
    const { name, reads: declared } = observation.declarer
    if (!declared.loaders.some((other) => other.name === loader.name)) throw undeclaredRead(name, loader.name)
    // After a miss, the loader's key may have been computed from an object that only looked absent, so no load is
    // started with it.
    const mayStart = !observation.missed
    return keys.map((key) => {
      const load = this.follow(loader, key, mayStart)
      if (load === undefined) return E.left(NOT_LOADED)
      const result = this.valueOf(load.cached) as Result<Value>
      if (E.isLeft(result)) return result.left === NOT_LOADED ? result : E.left(this.scrubbed(result.left))
      observation.reads.push({ type: 'load', load, value: result.right })
      return result
    })
  }

  /** A handler's error may quote what it was given, and a reconciler may put that error in a status. */
  private scrubbed(failure: Failure): Failure {
    const [{ secrets }, { trace }] = [this.env, this.observation]
    return secrets && trace ? { ...failure, message: secrets.scrub(failure.message, trace) } : failure
  }

  private follow<Key>(loader: Loader<Key>, key: Key, mayStart: boolean): LoaderEntry | undefined {
    const { observation } = this
    const load = this.env.loads.open(
      loader,
      key,
      mayStart ? { isBulk: Boolean(observation.options.isBulk) } : undefined,
    )
    if (load === undefined) return undefined
    observation.subscriptions.push(load.follow({ reader: observation.reader }))
    observation.trace?.loaded(load)
    return load
  }

  /** A cache selector may hide an object that exists, so the server is asked before one reads as absent. */
  private proveAbsence(ref: ObjectRef, watches: readonly OpenWatch[]): Result<undefined> {
    const limited = watches.find(({ informer, declaredSelector }) => declaredSelector && informer.resource)
    if (limited === undefined || ref.name === '') return E.right(undefined)
    const namespace = limited.informer.resource?.namespaced ? ref.namespace : undefined
    const load = this.follow(lookUpUncached, { ...ref, namespace }, !this.observation.missed)
    const found = load ? (this.valueOf(load.cached) as Result<KubeObject | undefined>) : E.left(NOT_LOADED)
    if (E.isLeft(found)) return found
    return found.right && isHidden(found.right, watches) ? E.left(outsideCache(ref)) : E.right(undefined)
  }

  private orHold<Value>(result: Result<Value>): Value {
    if (E.isRight(result)) return result.right
    this.observation.held ??= result.left
    throw INTERRUPTION
  }

  private valueOf(cached: CachedValue): Result<unknown> {
    if (cached.state.type === 'ready') return E.right(cached.value)
    if (cached.state.type === 'failed') return E.left(cached.state.failure)
    this.observation.miss(cached)
    return E.left(NOT_LOADED)
  }

  private refAt(kind: Kind, address: string | { readonly namespace?: string; readonly name: string }): ObjectRef {
    const { namespace, name } = typeof address === 'string' ? { namespace: undefined, name: address } : (address ?? {})
    if (typeof name !== 'string') throw new RuleError(`${kind.kind} was read with no name.`)
    const isNamespaced = namespace && kind.definition?.scope !== 'Cluster'
    return {
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      namespace: isNamespaced ? namespace : undefined,
      name,
      connection: this.connection,
    }
  }

  /** Opens the informers that answer a read. One that is still loading counts as a miss and is left out. */
  private open(kind: Kind, width: ReadWidth, wakeOnFailure: boolean): Result<readonly OpenWatch[]> {
    const { observation, connection } = this
    const { limits } = this.env.runtime.settings
    const watches: OpenWatch[] = []
    let failure = observation.options.distrusted?.get(kindId(kind, connection))
    const declarations = declarationsFor(observation.declarer, kind, connection, width, limits)
    for (const declared of declarations) {
      // No object has an empty name, and an informer for that name would watch the whole kind.
      if (declared.byName && !width.name) continue
      const watched = declared.byName
        ? { selector: declared.selector, namespace: width.namespace, name: width.name }
        : declared
      const informer = this.env.informers.open(declared.kind === anyKind ? kind : declared.kind, connection, watched)
      const { state } = informer
      observation.trace?.opened(informer, !kind.metadataOnly)
      observation.use(informer, wakeOnFailure || state.type !== 'ready')
      if (state.type === 'loading') observation.miss(informer)
      else watches.push({ informer, declaredSelector: declared.declaredSelector })
      if (state.type === 'failed') {
        failure = plainFailure(state.failure.reason, `${informer.description} cannot be read: ${state.failure.message}`)
      }
    }
    return failure ? E.left(failure) : E.right(watches)
  }

  private decoded<Decoded extends KubeObject, Piece>(
    entry: Entry,
    kind: Kind<Decoded>,
    part?: Part<Decoded, Piece>,
  ): Result<Piece> {
    const decoded = entry.decode(kind.decode)
    return E.isRight(decoded)
      ? E.right(pieceOf(decoded.right, part))
      : E.left(plainFailure('Undecodable', entry.problem(kind.decode) ?? ''))
  }
}
