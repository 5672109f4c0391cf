import { jsonEquals } from '../../../effects/json.js'
import type { KubeObject, RawObject } from '../../../effects/reference.js'
import type { Index, Query } from '../../definitions/view.js'
import { equalitiesOf, matchesSelector } from '../../selectors.js'
import type { Cause } from '../step.js'
import { Dependents, type Interest, type Unsubscribe } from './dependents.js'
import { type Decode, type Entry, readsDiffer } from './entry.js'

export type ObjectInterest = Interest & { readonly decode: Decode; readonly query?: Query<KubeObject> }

export type StoreListener = (name: string, entry: Entry | undefined, cause: Cause) => void

export const matchesQuery = ({ namespace, selector }: Query<KubeObject>, { metadata }: RawObject): boolean =>
  (!namespace || !metadata.namespace || metadata.namespace === namespace) &&
  (selector === undefined || matchesSelector(selector, metadata.labels))

function wakeAffected(
  dependents: Dependents<ObjectInterest>,
  topic: string,
  [before, after]: readonly [Entry | undefined, Entry | undefined],
  cause: Cause,
): void {
  for (const [part, group] of dependents.groups(topic)) {
    const [first] = group
    const differs = !before || !after || !first || readsDiffer(before, after, first.decode, part)
    if (!differs && jsonEquals(before.raw.metadata.labels, after.raw.metadata.labels)) continue
    for (const { reader, query = {} } of group) {
      const was = before !== undefined && matchesQuery(query, before.raw)
      const is = after !== undefined && matchesQuery(query, after.raw)
      if (was !== is || (is && differs)) reader.wake(cause)
    }
  }
}

/** Objects by key, with the readers of each key. */
class Lookup {
  readonly buckets = new Map<string, Set<string>>()
  readonly dependents = new Dependents<ObjectInterest>()
  private readonly keysByName = new Map<string, readonly string[]>()

  constructor(
    readonly id: Index<KubeObject> | string,
    readonly decode: Decode,
    private readonly keysOf: (entry: Entry, earlier: readonly string[]) => readonly string[],
  ) {}

  update(name: string, before: Entry | undefined, after: Entry | undefined, cause?: Cause): void {
    const was = this.keysByName.get(name) ?? []
    const is = after ? [...new Set(this.keysOf(after, was))] : []
    if (is.length > 0) this.keysByName.set(name, is)
    else this.keysByName.delete(name)
    for (const key of new Set([...was, ...is])) {
      const [held, holds] = [was.includes(key), is.includes(key)]
      const bucket = this.buckets.get(key) ?? new Set()
      if (holds) this.buckets.set(key, bucket.add(name))
      else if (bucket.delete(name) && bucket.size === 0) this.buckets.delete(key)
      if (cause) wakeAffected(this.dependents, key, [held ? before : undefined, holds ? after : undefined], cause)
    }
  }
}

/** Lookups that nobody reads any more are dropped when there are this many, since each change updates them all. */
const CROWDED = 16

/** The objects of one watch. Each change wakes those who read it, who are looked up and never searched for. */
export class Store {
  readonly entries = new Map<string, Entry>()
  readonly listeners = new Set<StoreListener>()
  private readonly byName = new Map<Decode, Dependents<ObjectInterest>>()
  private lookups: Lookup[] = []

  constructor(private readonly report: (problem: string) => void) {}

  put(name: string, after: Entry | undefined): void {
    const before = this.entries.get(name)
    const subject = after ?? before
    if (subject === undefined) return
    if (after) this.entries.set(name, after)
    else this.entries.delete(name)
    const cause: Cause = {
      type: !after ? 'deleted' : before ? 'changed' : 'added',
      ref: subject.ref,
      resourceVersion: subject.raw.metadata.resourceVersion,
    }
    for (const dependents of this.byName.values()) wakeAffected(dependents, name, [before, after], cause)
    for (const lookup of this.lookups) lookup.update(name, before, after, cause)
    for (const listener of this.listeners) listener(name, after, cause)
  }

  get(name: string, interest: ObjectInterest): readonly [Entry | undefined, Unsubscribe] {
    const dependents = this.byName.get(interest.decode) ?? new Dependents()
    this.byName.set(interest.decode, dependents)
    return [this.entries.get(name), dependents.add(name, interest)]
  }

  list(query: Query<KubeObject>, interest: ObjectInterest): readonly [Entry[], Unsubscribe] {
    const [lookup, key] = this.lookupFor(query, interest.decode)
    const found = [...(lookup.buckets.get(key) ?? [])].flatMap((name) => this.entries.get(name) ?? [])
    return [found.filter(({ raw }) => matchesQuery(query, raw)), lookup.dependents.add(key, { ...interest, query })]
  }

  private lookupFor({ index, namespace, selector }: Query<KubeObject>, decode: Decode): readonly [Lookup, string] {
    if (index) {
      const [{ name, keys }, key] = index
      const report = (problem: string): void => this.report(`Index ${name} cannot place ${problem}.`)
      return [this.lookup(index[0], decode, (entry, earlier) => entry.keys(decode, keys, earlier, report)), key]
    }
    // Queries that fix the same labels share one lookup, keyed by the values of those labels.
    const wanted = equalitiesOf(selector)
    const labels = Object.keys(wanted).sort()
    const keyOf = (place: string | undefined, values: Readonly<Record<string, string>> = {}): string =>
      JSON.stringify([namespace && place, labels.map((label) => values[label])])
    const keysOf = ({ raw: { metadata } }: Entry): string[] => [keyOf(metadata.namespace, metadata.labels)]
    return [this.lookup(JSON.stringify([Boolean(namespace), labels]), decode, keysOf), keyOf(namespace, wanted)]
  }

  private lookup(
    id: Lookup['id'],
    decode: Decode,
    keysOf: (entry: Entry, earlier: readonly string[]) => readonly string[],
  ): Lookup {
    const known = this.lookups.find((lookup) => lookup.id === id && lookup.decode === decode)
    if (known) return known
    if (this.lookups.length >= CROWDED) this.lookups = this.lookups.filter(({ dependents }) => !dependents.isEmpty)
    const lookup = new Lookup(id, decode, keysOf)
    for (const [name, entry] of this.entries) lookup.update(name, undefined, entry)
    this.lookups.push(lookup)
    return lookup
  }
}
