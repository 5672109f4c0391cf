import { deepEqual } from 'fast-equals'
import * as E from 'fp-ts/lib/Either.js'
import type { ConfirmEffect, ReadName } from '../../../effects/effect.js'
import { refOf } from '../../../effects/origin.js'
import {
  describeRef,
  isSameKind,
  type ObjectRef,
  objectId,
  qualifiedName,
  type RawObject,
} from '../../../effects/reference.js'
import { getOrAdd } from '../../maps.js'
import type { Scope } from '../../ports.js'
import { allOf } from '../../selectors.js'
import { Entry, readsDiffer } from '../observe/entry.js'
import { loadId } from '../observe/loads.js'
import type { GetRecord, ListRecord, LoadRecord, ReadRecord } from '../observe/reads.js'
import { matchesQuery } from '../observe/store.js'
import { RuleError } from '../rules.js'
import { all, type Task } from '../runtime/task.js'
import type { EffectOutcome } from '../step.js'
import { DONE, refused, stopped } from './outcomes.js'
import type { RunContext } from './run-context.js'
import type { Writer } from './writer.js'

type Confirmable = GetRecord | ListRecord | LoadRecord

/** A loader that the API answers follows from an object's version or from discovery, so it needs no second look. */
function addConfirmable(reads: readonly ReadRecord[], found: Set<Confirmable>): Set<Confirmable> {
  for (const read of reads) {
    if (read.type === 'derived') addConfirmable(read.reads, found)
    else if (read.type === 'served') continue
    else if (read.type !== 'load' || !(read.load.loader.request || read.load.loader.immutable)) found.add(read)
  }
  return found
}

/** One run's reads. A run may confirm thousands of objects, each by itself, so they are looked up and not searched for. */
class Catalogue {
  readonly all: readonly Confirmable[]
  private byObject?: Map<string, [GetRecord | ListRecord, Entry | undefined][]>

  constructor(reads: readonly ReadRecord[]) {
    this.all = [...addConfirmable(reads, new Set())]
  }

  named(named: ReadName): Confirmable[] {
    if (named.name === undefined) return this.all.filter((read) => read.type !== 'load' && isSameKind(read.kind, named))
    const ref = named as ObjectRef
    this.byObject ??= this.index()
    const found = this.byObject.get(objectId(ref))
    if (!found) throw new RuleError(`confirmReads names ${describeRef(ref)}, which this run did not read.`)
    return found.map(([{ kind, connection, sources, part, query }, entry]) => ({
      type: 'get',
      kind,
      connection,
      ref,
      sources,
      entries: entry ? [entry] : [],
      part,
      query,
    }))
  }

  private index(): NonNullable<Catalogue['byObject']> {
    const byObject: Catalogue['byObject'] = new Map()
    for (const read of this.all) {
      if (read.type === 'load') continue
      const note = (ref: ObjectRef, entry: Entry | undefined): void => {
        getOrAdd(byObject, objectId(ref), () => []).push([read, entry])
      }
      if (read.type === 'get' && read.entries.length === 0) note(read.ref, undefined)
      for (const entry of read.entries) note(entry.ref, entry)
    }
    return byObject
  }
}

const catalogues = new WeakMap<readonly ReadRecord[], Catalogue>()

/** The reads that an effect is to confirm. Throws if it cannot, which is best known before any effect has run. */
export function readsToConfirm(effect: ConfirmEffect, reads: readonly ReadRecord[]): readonly Confirmable[] {
  const catalogue = catalogues.get(reads) ?? new Catalogue(reads)
  catalogues.set(reads, catalogue)
  const chosen = effect.reads.length === 0 ? catalogue.all : effect.reads.flatMap((name) => catalogue.named(name))
  for (const read of chosen) {
    if (read.type !== 'list' || !read.query.index) continue
    const [{ name, selectorFor }] = read.query.index
    if (!selectorFor)
      throw new RuleError(`Index ${name} cannot be confirmed. Give it a selectorFor, or name the reads to confirm.`)
    // It calls `selectorFor`, which may throw.
    scopesOf(read)
  }
  return chosen
}

function scopesOf({ sources, query: { namespace, selector, index } }: ListRecord): Scope[] {
  const narrowed = index?.[0].selectorFor?.(index[1])
  return sources.map(({ scope }) => ({
    ...scope,
    namespace: scope.namespace ?? namespace,
    labels: allOf(scope.labels, selector, narrowed?.labels),
    fields: { ...scope.fields, ...narrowed?.fields },
  }))
}

/** Whether the read would have found this object. */
function wouldFind(read: GetRecord | ListRecord, entry: Entry): boolean {
  const isWatched = read.sources.some(({ scope }) => matchesQuery({ selector: scope.labels }, entry.raw))
  if (read.query === undefined) return isWatched || read.sources.length === 0
  const { index } = read.query
  const isIndexed = !index || entry.keys(read.kind.decode, index[0].keys, [index[1]], () => {}).includes(index[1])
  return isWatched && isIndexed && matchesQuery(read.query, entry.raw)
}

type SameRequest = [GetRecord | ListRecord, ...(GetRecord | ListRecord)[]]

/** An object that was read several times, as for different parts, is asked for once. */
function groupByRequest(reads: readonly (GetRecord | ListRecord)[]): SameRequest[] {
  const groups = new Map<unknown, SameRequest>()
  for (const read of reads) {
    const id = read.type === 'get' ? `${read.ref.apiVersion}|${objectId(read.ref)}` : read
    groups.set(id, [read, ...(groups.get(id) ?? [])])
  }
  return [...groups.values()]
}

/** Asks the server again for what a run read. The run's own writes do not count as changes. */
export class Confirmation {
  constructor(
    private readonly context: RunContext,
    private readonly effect: ConfirmEffect,
    private readonly writer: Writer,
    private readonly changedLoads: ReadonlySet<string>,
  ) {}

  *run(reads: readonly Confirmable[]): Task<EffectOutcome> {
    const loads = reads.filter((read) => read.type === 'load')
    const groups = groupByRequest(reads.filter((read) => read.type !== 'load'))
    const outcomes = yield* all([...loads.map((read) => this.load(read)), ...groups.map((same) => this.objects(same))])
    return outcomes.find(({ type }) => type === 'failed') ?? outcomes.find(({ type }) => type === 'conflict') ?? DONE
  }

  private *load({ load, value }: LoadRecord): Task<EffectOutcome> {
    if (this.changedLoads.has(loadId(load.loader.name, load.key))) return DONE
    const state = yield* load.fetch()
    if (state.type === 'failed') return { type: 'failed', ...state.failure }
    return state.type === 'ready' && deepEqual(state.value, value) ? DONE : stale(`What ${load.loader.name} loads`)
  }

  private *objects(reads: SameRequest): Task<EffectOutcome> {
    const [read] = reads
    const { context, effect } = this
    let fresh: RawObject[] = []
    const answers =
      read.type === 'get'
        ? [read.ref.name ? yield* context.get(read.ref, effect) : E.right(undefined)]
        : yield* all(scopesOf(read).map((scope) => context.list(read.connection, scope, effect)))
    for (const answer of answers) {
      if (E.isLeft(answer)) return refused('failed', answer.left)
      fresh = fresh.concat(answer.right ?? [])
    }

    let moved: ObjectRef | undefined
    for (const each of reads) moved ??= this.firstDifference(each, fresh)
    if (moved === undefined) return DONE
    // A list does not tell a deleted object from one that left the selector.
    yield* context.lookAgain(moved)
    return stale(describeRef(moved))
  }

  private firstDifference(read: GetRecord | ListRecord, fresh: readonly RawObject[]): ObjectRef | undefined {
    const found = (raw: RawObject | undefined): Entry | undefined => {
      const entry = raw && new Entry(raw, read.connection)
      return entry && wouldFind(read, entry) ? entry : undefined
    }
    const seen = new Map(read.entries.map((entry) => [qualifiedName(entry.raw.metadata), entry]))
    const now = new Map(fresh.map((raw) => [qualifiedName(raw.metadata), raw]))
    for (const [name, raw] of new Map([...[...seen].map(([name, { raw }]) => [name, raw] as const), ...now])) {
      const ref = refOf(raw, read.connection)
      const own = this.writer.ownVersion(ref)
      const [before, after] = [own ? found(own.object) : seen.get(name), found(now.get(name))]
      if (!before && !after) continue
      if (!before || !after || before.raw.metadata.uid !== after.raw.metadata.uid) return ref
      if (readsDiffer(before, after, read.kind.decode, read.part)) return ref
    }
    return undefined
  }
}

const stale = (what: string): EffectOutcome => stopped('conflict', 'StaleRead', `${what} has changed since it was read`)
