/** Who owns which field: the bookkeeping of `metadata.managedFields`, and server-side apply. */
import type { Subresource } from '../../../../core/ports.js'
import { compareText, type JsonObject, jsonEquals } from '../../../../effects/json.js'
import type { RawObject } from '../../../../effects/reference.js'
import { badRequest, Refusal, unexplained } from '../refusals.js'
import { ANY, type Shape, shapeOfField } from '../shape.js'
import { at, isEmpty, textAt, unlessEmpty, withFields, withMetadata, withoutUndefined } from '../values.js'
import { describePaths, difference, type FieldSet, intersection, MEMBER, union, withoutBranches } from './field-set.js'
import { claimedFields, merge, misfit, newFields, withNamedParents, withoutMembers } from './structure.js'

export type Entry = {
  readonly manager?: string
  readonly operation: 'Apply' | 'Update'
  readonly apiVersion: string
  readonly time?: string | undefined
  readonly fieldsType: 'FieldsV1'
  readonly fieldsV1?: FieldSet
  readonly subresource?: Subresource | undefined
}

export type Writer = {
  readonly shape: Shape
  readonly manager: string
  readonly subresource: Subresource | undefined
  readonly time: string
  /** The branches that this write cannot change, and so cannot own. */
  readonly ignored: FieldSet
}

const MOST_UPDATERS = 10

const UNOWNED: FieldSet = {
  'f:apiVersion': MEMBER,
  'f:kind': MEMBER,
  'f:metadata': Object.fromEntries([
    ['.', MEMBER],
    ...[
      'name',
      'namespace',
      'creationTimestamp',
      'selfLink',
      'uid',
      'generation',
      'managedFields',
      'resourceVersion',
    ].map((field) => [`f:${field}`, MEMBER]),
  ]),
}

const isEntry = (entry: JsonObject): boolean =>
  (entry.operation === 'Apply' || entry.operation === 'Update') && !!entry.apiVersion && entry.fieldsType === 'FieldsV1'

const listedEntries = ({ metadata: { managedFields = [] } }: RawObject): readonly Entry[] =>
  managedFields.every(isEntry) ? (managedFields as readonly Entry[]) : []

/** A write to the scale subresource can list a manager twice, and then the later entry counts. */
export const entriesOf = (object: RawObject): readonly Entry[] =>
  listedEntries(object).filter((entry, index, all) => all.findLastIndex((other) => sameManager(entry, other)) === index)

export const sameManager = (left: Entry, right: Entry): boolean =>
  left.manager === right.manager &&
  left.operation === right.operation &&
  left.subresource === right.subresource &&
  (left.operation === 'Apply' || left.apiVersion === right.apiVersion)

const compareEntries = (left: Entry, right: Entry): number =>
  compareText(left.operation, right.operation) ||
  compareText(left.time ?? '', right.time ?? '') ||
  compareText(left.manager ?? '', right.manager ?? '') ||
  compareText(left.apiVersion, right.apiVersion) ||
  compareText(left.subresource ?? '', right.subresource ?? '')

export const withEntries = (object: RawObject, entries: readonly Entry[]): RawObject =>
  withMetadata(object, {
    managedFields: unlessEmpty(entries.filter(({ fieldsV1 }) => fieldsV1 && !isEmpty(fieldsV1)).sort(compareEntries)),
  })

function entryFor({ manager, subresource, time }: Writer, operation: Entry['operation'], apiVersion: string): Entry {
  const entry = { manager, operation, apiVersion, time, fieldsType: 'FieldsV1' } as const
  return subresource === undefined ? entry : { ...entry, subresource }
}

export const without = (entry: Entry, fields: FieldSet): Entry =>
  withFields(entry, { fieldsV1: difference(entry.fieldsV1, fields) })

/** Past the limit, the oldest updaters of each API version are merged under one name. */
function capped(entries: readonly Entry[]): readonly Entry[] {
  if (entries.length <= MOST_UPDATERS) return entries
  const updaters = entries.filter(({ operation, fieldsV1 }) => operation === 'Update' && fieldsV1).sort(compareEntries)
  if (updaters.length <= MOST_UPDATERS) return entries
  const [oldest, next] =
    updaters
      .map((first) => updaters.filter(({ apiVersion }) => apiVersion === first.apiVersion))
      .find((sameVersion) => sameVersion.length > 1) ?? []
  if (oldest === undefined || next === undefined) return entries
  const fieldsV1 = union(oldest.fieldsV1, next.fieldsV1)
  const ancient = withFields(next, { manager: 'ancient-changes', subresource: undefined, fieldsV1 })
  return capped([ancient, ...entries.filter((entry) => entry !== oldest && entry !== next)])
}

/** What a write changes or adds, and what it takes from an entry. The server spares `ignored` in one version only. */
function compare({ shape, ignored }: Writer, live: RawObject, next: RawObject) {
  const all = difference(newFields(shape, live, next, true), UNOWNED)
  const touched = union(all, newFields(shape, next, live, false))
  const seenBy = (entry: Entry, set: FieldSet) =>
    entry.apiVersion === next.apiVersion ? withoutBranches(set, ignored) : set
  return {
    changed: withoutBranches(all, ignored),
    contested: (entry: Entry) => intersection(entry.fieldsV1, seenBy(entry, all)),
    remainder: (entry: Entry) => without(entry, seenBy(entry, touched)),
  }
}

function afterUpdate(writer: Writer, live: RawObject, next: RawObject, entries: readonly Entry[]): readonly Entry[] {
  const { changed, remainder } = compare(writer, live, next)
  const rest = entries.map(remainder)
  if (changed === undefined) return rest
  const own = entryFor(writer, 'Update', next.apiVersion)
  const fieldsV1 = union(rest.find((entry) => sameManager(entry, own))?.fieldsV1, changed)
  return capped([...rest.filter((entry) => !sameManager(entry, own)), { ...own, fieldsV1 }])
}

/** A write to the object itself may bring its own `managedFields`, and clears them with `[{}]`. */
function startingEntries({ subresource }: Writer, live: RawObject, next: RawObject): readonly Entry[] {
  const sent = next.metadata.managedFields
  if (subresource !== undefined || sent === live.metadata.managedFields) return entriesOf(live)
  if (sent?.length === 1 && sent.every(isEmpty)) return []
  return unlessEmpty(entriesOf(next)) ?? entriesOf(live)
}

/** A wrong type in the part that a write ignores is never refused, but it costs a custom resource its managers. */
const hasIgnoredMisfit = ({ shape, ignored }: Writer, live: RawObject, next: RawObject): boolean =>
  shape.schema !== undefined &&
  ['spec', 'status'].some(
    (part) =>
      ignored?.[`f:${part}`] &&
      next[part] !== live[part] &&
      misfit(shapeOfField(shape, part) ?? ANY, next[part], false),
  )

/** Records a create, update or patch. An existing object that has no managers stays without until it is applied. */
export function trackUpdate(writer: Writer, live: RawObject, next: RawObject): RawObject {
  const entries = startingEntries(writer, live, next)
  const untracked = (entries.length === 0 && live.metadata.uid !== undefined) || hasIgnoredMisfit(writer, live, next)
  return withEntries(next, untracked ? [] : afterUpdate(writer, live, next, entries))
}

function describeManager({ manager, subresource, operation, apiVersion }: Entry): string {
  const through = subresource === undefined ? '' : ` with subresource "${subresource}"`
  return `"${manager}"${through}${operation === 'Update' ? ` using ${apiVersion}` : ''}`
}

function refuseConflicts(others: readonly Entry[], contested: (entry: Entry) => FieldSet): void {
  const causes = others.flatMap((entry) =>
    describePaths(contested(entry)).map((field) => ({
      reason: 'FieldManagerConflict',
      message: `conflict with ${describeManager(entry)}`,
      field,
    })),
  )
  if (causes.length === 0) return
  const count = causes.length === 1 ? '1 conflict' : `${causes.length} conflicts`
  const list = causes.map(({ message, field }) => `${message}: ${field}`).join('\n')
  throw new Refusal(409, 'Conflict', `Apply failed with ${count}: ${list}`, causes)
}

/** Removes what the manager applied last time and no longer does, unless somebody else owns it too. */
function dropAbandoned(shape: Shape, merged: RawObject, last: FieldSet, owned: FieldSet): RawObject {
  const named = (set: FieldSet) => withNamedParents(shape, set)
  const [all, applied] = [named(claimedFields(shape, merged)), named(last)]
  const leftAfter = (removed: FieldSet) => named(claimedFields(shape, withoutMembers(shape, merged, removed)))
  const unowned = difference(all, union(leftAfter(applied), named(owned)))
  return withoutMembers(shape, merged, intersection(difference(all, leftAfter(unowned)), applied)) as RawObject
}

function checkApplicable(shape: Shape, live: RawObject, body: JsonObject): void {
  if (body.apiVersion !== live.apiVersion || body.kind !== live.kind) {
    throw badRequest(`invalid object type: ${textAt(body, 'apiVersion')}, Kind=${textAt(body, 'kind')}`)
  }
  if (at(body, 'metadata', 'managedFields')) throw badRequest('metadata.managedFields must be nil')
  const problem = misfit(shape, body, true)
  if (problem !== undefined) throw unexplained(`failed to create typed patch object (${live.kind}): ${problem}`)
}

function entriesBeforeApply(writer: Writer, blank: RawObject, live: RawObject): readonly Entry[] {
  const entries = entriesOf(live)
  if (entries.length > 0 || live === blank) return entries
  return afterUpdate({ ...writer, manager: 'before-first-apply' }, blank, live, [])
}

/** Server-side apply. `blank` is an object of the kind with nothing in it, and is `live` when there is none yet. */
export function apply(writer: Writer, blank: RawObject, live: RawObject, body: JsonObject, force: boolean): RawObject {
  const { shape } = writer
  checkApplicable(shape, live, body)
  const entries = entriesBeforeApply(writer, blank, live)
  const own = entryFor(writer, 'Apply', live.apiVersion)
  const last = entries.find((entry) => sameManager(entry, own))
  const others = entries.filter((entry) => entry !== last)
  const claimed = withoutBranches(claimedFields(shape, body), writer.ignored)

  let next = merge(shape, live, body) as RawObject
  if (difference(last?.fieldsV1, claimed) !== undefined) {
    const owned = others.reduce((all, { fieldsV1 }) => union(all, fieldsV1), claimed)
    next = dropAbandoned(shape, next, last?.fieldsV1, owned)
  }
  const { contested, remainder } = compare(writer, live, next)
  if (!force) refuseConflicts(others, contested)
  const time = jsonEquals(live, next) ? last?.time : writer.time
  const entry = withoutUndefined({ ...own, time, fieldsV1: difference(claimed, UNOWNED) }) as Entry
  return withEntries(next, [entry, ...others.map(remainder)])
}

/** Whether two versions differ in more than the times of their managers. */
export function differs(before: RawObject, after: RawObject): boolean {
  const [left, right] = [listedEntries(before), listedEntries(after)]
  const owns = (entry: Entry) => (other: Entry) =>
    sameManager(entry, other) && entry.apiVersion === other.apiVersion && jsonEquals(entry.fieldsV1, other.fieldsV1)
  const sameOwners = left.length === right.length && left.every((entry) => right.some(owns(entry)))
  return !sameOwners || !jsonEquals(before, withMetadata(after, { managedFields: before.metadata.managedFields }))
}
