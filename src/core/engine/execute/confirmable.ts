/** Which of a run's reads a `confirmReads` means, and how the server can be asked for them. */

import type { ConfirmEffect, ReadName } from '../../../effects/effect.js'
import { RuleError, refuseAsync } from '../../../effects/mistakes.js'
import { describeRef, isSameKind, type ObjectRef, objectId, type TypeRef } from '../../../effects/reference.js'
import { getOrAdd } from '../../../util/maps.js'
import { lookUp, lookUpUncached } from '../../definitions/loader.js'
import type { Scope } from '../../ports.js'
import { allOf } from '../../selectors.js'
import type { Entry } from '../cache/entry.js'
import { declaredScope } from '../view/cache-selectors.js'
import type { GetRecord, ListRecord, LoadRecord, ReadRecord, ServedRecord } from '../view/reads.js'

export type Confirmable = GetRecord | ListRecord | LoadRecord | ServedRecord

/** The object that a load has looked up, if it is a `lookUp`. */
export const lookedUp = ({ load }: LoadRecord): ObjectRef | undefined =>
  load.loader === lookUp ? (load.key as ObjectRef) : undefined

/**
 * An immutable loader never changes, and `lookUpUncached` is part of a `get`, which is confirmed itself. That a kind is
 * served needs no proof, since nothing is taken to be absent on that account.
 */
function needsConfirming(read: Confirmable): boolean {
  if (read.type === 'served') return read.isAbsent
  return read.type !== 'load' || !(read.load.loader.immutable || read.load.loader === lookUpUncached)
}

function addConfirmable(reads: readonly ReadRecord[], found: Set<Confirmable>): Set<Confirmable> {
  for (const read of reads) {
    if (read.type === 'derived') addConfirmable(read.reads, found)
    else if (needsConfirming(read)) found.add(read)
  }
  return found
}

function isOfKind(read: Confirmable, type: TypeRef): boolean {
  const kind = read.type === 'load' ? lookedUp(read) : read.kind
  return kind !== undefined && isSameKind(kind, type)
}

/** The reads of one run. A run may confirm thousands of objects one by one, so the reads are indexed by object. */
class ReadIndex {
  readonly all: readonly Confirmable[]
  private readonly lookUps = new Map<string, LoadRecord[]>()
  private byObject?: Map<string, [GetRecord | ListRecord, Entry | undefined][]>

  constructor(reads: readonly ReadRecord[]) {
    this.all = [...addConfirmable(reads, new Set())]
  }

  named(named: ReadName): Confirmable[] {
    if (named.name === undefined) return this.all.filter((read) => isOfKind(read, named))
    const ref = named as ObjectRef
    this.byObject ??= this.index()
    const found = this.byObject.get(objectId(ref)) ?? []
    const lookUps = this.lookUps.get(objectId(ref)) ?? []
    if (found.length + lookUps.length === 0)
      throw new RuleError(`confirmReads names ${describeRef(ref)}, which this run did not read.`)
    const gets = found.map(
      ([{ kind, connection, watches, part, query }, entry]): GetRecord => ({
        type: 'get',
        kind,
        connection,
        ref,
        watches,
        entries: entry ? [entry] : [],
        part,
        query,
      }),
    )
    return [...gets, ...lookUps]
  }

  private index(): NonNullable<ReadIndex['byObject']> {
    const byObject: ReadIndex['byObject'] = new Map()
    for (const read of this.all) {
      const ref = read.type === 'load' && lookedUp(read)
      if (ref) getOrAdd(this.lookUps, objectId(ref), () => []).push(read)
      if (read.type === 'load' || read.type === 'served') continue
      const note = (ref: ObjectRef, entry: Entry | undefined): void => {
        getOrAdd(byObject, objectId(ref), () => []).push([read, entry])
      }
      if (read.type === 'get' && read.entries.length === 0) note(read.ref, undefined)
      for (const entry of read.entries) note(entry.ref, entry)
    }
    return byObject
  }
}

const readIndexes = new WeakMap<readonly ReadRecord[], ReadIndex>()

/** It throws if a read cannot be confirmed, which validation finds out before any effect has run. */
export function readsToConfirm(effect: ConfirmEffect, reads: readonly ReadRecord[]): readonly Confirmable[] {
  const readIndex = getOrAdd(readIndexes, reads, () => new ReadIndex(reads))
  const chosen = effect.reads.length === 0 ? readIndex.all : effect.reads.flatMap((name) => readIndex.named(name))
  for (const read of chosen) {
    if (read.type !== 'list' || !read.query.index) continue
    const [{ name, selectorFor }] = read.query.index
    if (!selectorFor)
      throw new RuleError(`Index ${name} cannot be confirmed. Give it a selectorFor, or name the reads to confirm.`)
    // This calls the user's `selectorFor` now, because that may throw.
    scopesOf(read)
  }
  return chosen
}

export function scopesOf({ watches, query: { namespace, selector, index } }: ListRecord): Scope[] {
  const narrowed = index && refuseAsync(`The selectorFor of ${index[0].name}`, index[0].selectorFor?.(index[1]))
  return watches.map(declaredScope).map((scope) => ({
    ...scope,
    namespace: scope.namespace ?? namespace,
    labels: allOf(scope.labels, selector, narrowed?.labels),
    fields: { ...scope.fields, ...narrowed?.fields },
  }))
}
