import * as E from 'fp-ts/lib/Either.js'
import type { ConfirmEffect } from '../../../effects/effect.js'
import { refOf } from '../../../effects/origin.js'
import {
  describeRef,
  groupOf,
  isSameObject,
  type KubeObject,
  type ObjectRef,
  objectId,
  qualifiedName,
  type RawObject,
} from '../../../effects/reference.js'
import { isEqual } from '../../../util/equality.js'
import { getOrAdd } from '../../../util/maps.js'
import type { Query } from '../../definitions/view.js'
import type { ServedResource } from '../../ports.js'
import { type Decode, Entry, readsDiffer } from '../cache/entry.js'
import { loadId } from '../cache/loader-cache.js'
import { acceptableFor } from '../cache/served-versions.js'
import { matchesQuery } from '../cache/store.js'
import { DONE, type EffectOutcome, refused, stopped } from '../outcome.js'
import { all, type Task } from '../runtime/task.js'
import { isDeclared, isHidden, outsideCache } from '../view/cache-selectors.js'
import type { GetRecord, ListRecord, LoadRecord, ServedRecord } from '../view/reads.js'
import { type Confirmable, lookedUp, scopesOf } from './confirmable.js'
import { couldChange, stillPossible } from './late-writes.js'
import type { RunContext } from './run-context.js'
import type { WriteChains } from './write-chains.js'

/** When an index function fails on an object, this stands for all of its index keys. */
const ANY_KEY = null

/** What the server answered. A run may have found one object under thousands of index keys, so each is decoded once. */
class Answers {
  private readonly entries = new Map<RawObject, Entry>()
  private readonly keys = new Map<Entry, Map<unknown, ReadonlySet<string | null>>>()

  /** Returns the object if the read would have found it. */
  foundBy(read: GetRecord | ListRecord, raw: RawObject | undefined): Entry | undefined {
    if (raw === undefined || !isDeclared(raw, read.watches)) return undefined
    const entry = getOrAdd(this.entries, raw, () => new Entry(raw, read.connection))
    if (read.query === undefined) return entry
    return this.isIndexed(entry, read.kind.decode, read.query) && matchesQuery(read.query, raw) ? entry : undefined
  }

  private isIndexed(entry: Entry, decode: Decode, { index }: Query<KubeObject>): boolean {
    if (index === undefined) return true
    const byIndex = getOrAdd(this.keys, entry, () => new Map<unknown, ReadonlySet<string | null>>())
    const keys = getOrAdd(
      byIndex,
      index[0],
      () => new Set(entry.keys<string | null>(decode, index[0].keys, [ANY_KEY], () => {})),
    )
    return keys.has(index[1]) || keys.has(ANY_KEY)
  }
}

type SameRequest = [GetRecord | ListRecord, ...(GetRecord | ListRecord)[]]

/**
 * Groups the reads that one request can confirm, so that an object which was read for several parts is asked for once.
 */
function groupByRequest(reads: readonly (GetRecord | ListRecord)[]): SameRequest[] {
  const groups = new Map<unknown, SameRequest>()
  for (const read of reads) {
    const id = read.type === 'get' ? `${read.ref.apiVersion}|${objectId(read.ref)}` : read
    const group = groups.get(id)
    if (group) group.push(read)
    else groups.set(id, [read])
  }
  return [...groups.values()]
}

/** Asks the server again for what a run read. The run's own writes do not count as changes. */
export class Confirmation {
  constructor(
    private readonly context: RunContext,
    private readonly effect: ConfirmEffect,
    private readonly chains: WriteChains,
    private readonly changedLoads: ReadonlySet<string>,
  ) {}

  *run(reads: readonly Confirmable[]): Task<EffectOutcome> {
    const { owner, env } = this.context
    const late = stillPossible(owner.writeState.late, env.runtime.now).find((write) =>
      reads.some((read) => couldChange(write, read)),
    )
    if (late)
      return stopped('conflict', 'LateWrite', `A write to ${describeRef(late.ref)} got no answer, and may still land`)
    const outcomes = yield* all([
      ...reads.filter((read) => read.type === 'load').map((read) => this.load(read)),
      ...reads.filter((read) => read.type === 'served').map((read) => this.absentKind(read)),
      ...groupByRequest(reads.filter((read) => read.type === 'get' || read.type === 'list')).map((same) =>
        this.objects(same),
      ),
    ])
    return outcomes.find(({ type }) => type === 'failed') ?? outcomes.find(({ type }) => type === 'conflict') ?? DONE
  }

  private *absentKind({ kind, connection }: ServedRecord): Task<EffectOutcome> {
    const reply = yield* this.context.send(connection, { verb: 'discover', group: groupOf(kind) }, this.effect)
    if (E.isLeft(reply)) return refused('failed', reply.left)
    const resources = reply.right.body.resources as readonly ServedResource[]
    return resources.some((each) => each.kind === kind.kind) ? stale(`Whether ${kind.kind} is served`) : DONE
  }

  private *load(read: LoadRecord): Task<EffectOutcome> {
    const { load, value } = read
    const ref = lookedUp(read)
    if (this.changedLoads.has(loadId(load.loader.name, load.key)) || (ref && this.chains.writtenAt(ref))) return DONE
    const state = yield* load.fetch()
    if (state.type === 'failed') return { type: 'failed', ...state.failure }
    const compared = ref ? withoutVersion : (whole: unknown) => whole
    return state.type === 'ready' && isEqual(compared(state.value), compared(value))
      ? DONE
      : stale(`What ${load.loader.name} loads`)
  }

  private *objects(reads: SameRequest): Task<EffectOutcome> {
    const [read] = reads
    const { context, effect } = this
    const acceptable = acceptableFor((reads.find(({ kind }) => !kind.metadataOnly) ?? read).kind)
    let fresh: RawObject[] = []
    const answers =
      read.type === 'get'
        ? [read.ref.name ? yield* context.get(read.ref, acceptable, effect) : E.right(undefined)]
        : yield* all(scopesOf(read).map((scope) => context.list(read.connection, scope, acceptable, effect)))
    for (const answer of answers) {
      if (E.isLeft(answer)) return refused('failed', answer.left)
      fresh = fresh.concat(answer.right ?? [])
    }

    let moved: ObjectRef | undefined
    const known = new Answers()
    for (const each of reads) moved ??= this.firstDifference(each, fresh, known)
    if (moved === undefined) return DONE
    // The key must wait until its view shows the change. A list cannot tell a deleted object from one that left the
    // selector, so the object itself is read.
    const found = yield* context.lookAgain(moved)
    // A cache selector hides the new object, so another run would see the same view and stop here again. That is a
    // failure and not a conflict.
    if (E.isRight(found) && found.right && isHidden(found.right, read.watches) && !wasRead(moved, read)) {
      return { type: 'failed', ...outsideCache(moved) }
    }
    return stale(describeRef(moved))
  }

  private firstDifference(
    read: GetRecord | ListRecord,
    fresh: readonly RawObject[],
    known: Answers,
  ): ObjectRef | undefined {
    const found = (raw: RawObject | undefined): Entry | undefined => known.foundBy(read, raw)
    const seen = new Map(read.entries.map((entry) => [qualifiedName(entry.raw.metadata), entry]))
    const now = new Map(fresh.map((raw) => [qualifiedName(raw.metadata), raw]))
    for (const [name, raw] of new Map([...[...seen].map(([name, { raw }]) => [name, raw] as const), ...now])) {
      const ref = refOf(raw, read.connection)
      const own = this.chains.writtenAt(ref)
      const [before, after] = [own ? found(own.base) : seen.get(name), found(now.get(name))]
      if (!before && !after) continue
      if (!before || !after || before.raw.metadata.uid !== after.raw.metadata.uid) return ref
      if (readsDiffer(before, after, read.kind.decode, read.part)) return ref
    }
    return undefined
  }
}

/** A look-up is about metadata, so an object whose status is busy must not seem to change all the time. */
const withoutVersion = (found: unknown): unknown =>
  found && { ...(found as KubeObject).metadata, resourceVersion: undefined, managedFields: undefined }

const wasRead = (ref: ObjectRef, { entries }: GetRecord | ListRecord): boolean =>
  entries.some((entry) => isSameObject(entry.ref, ref))

const stale = (what: string): EffectOutcome => stopped('conflict', 'StaleRead', `${what} has changed since it was read`)
