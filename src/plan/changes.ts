import type { Change } from '../adapters/simulator/environment.js'
import { keyOfItem, type Path } from '../effects/change.js'
import { diff } from '../effects/diff.js'
import { JsonEditor } from '../effects/json-editor.js'
import type { RawObject } from '../effects/reference.js'
import { isJsonArray, isJsonObject, type Json, type JsonObject, jsonEquals } from '../util/json.js'
import { type PlanRef, refIn } from './given.js'
import type { FieldChange, ObjectChange } from './types.js'

export const OWNERS: Path = ['metadata', 'ownerReferences']

const IDENTITY = new Set(['apiVersion', 'kind', 'metadata'])

const metadataContentOf = ({
  metadata: { labels, annotations, finalizers, ownerReferences },
}: RawObject): JsonObject => ({
  labels,
  annotations,
  finalizers,
  ownerReferences,
})

/** An object less its identity and the server's bookkeeping. */
function contentOf(object: RawObject): JsonObject {
  const fields = Object.entries(object).filter(([field]) => !IDENTITY.has(field))
  return { metadata: metadataContentOf(object), ...Object.fromEntries(fields) }
}

/** `diff` gives only the new values. Lists are rearranged as it goes, to learn which value stood at each position. */
function fieldChanges(before: Json, after: Json, under: Path = []): FieldChange[] {
  const rearranged = new JsonEditor(before)
  return diff(before, after, before).flatMap((change): FieldChange[] => {
    const [path, old] = [[...under, ...change.path], rearranged.at(change.path)]
    if (change.op === 'unset') rearranged.remove(change.path)
    if (change.op === 'insert') rearranged.add(change.path, change.value)
    if (change.op === 'move') {
      const moved = rearranged.move([...change.path.slice(0, -1), change.from], change.path)
      return [
        { path: [...path.slice(0, -1), change.from], before: moved },
        { path, after: moved },
      ]
    }
    const value = 'value' in change ? change.value : undefined
    if (!('key' in change)) return [{ path, before: change.op === 'insert' ? undefined : old, after: value }]
    const item = isJsonArray(old) ? old.find((each) => keyOfItem(each) === change.key) : undefined
    if (isJsonObject(item) && isJsonObject(value)) return fieldChanges(item, value, [...path, change.key])
    return [{ path: isJsonObject(item ?? value) ? [...path, change.key] : path, before: item, after: value }]
  })
}

function contentAsNew(object: RawObject): FieldChange[] {
  const metadata = metadataContentOf(object)
  const fields = jsonEquals(metadata, {}) ? [] : fieldChanges({}, metadata, ['metadata'])
  for (const field in object) if (!IDENTITY.has(field)) fields.push({ path: [field], after: object[field] })
  return fields
}

export const refOfChange = ({ cluster, before, after }: Change): PlanRef =>
  refIn(cluster, (after ?? before) as RawObject)

/** Undefined when only the server's bookkeeping changed. */
export function describeChange(change: Change): ObjectChange | undefined {
  const { before, after } = change
  const ref = refOfChange(change)
  if (!after) return { type: 'deleted', ref, fields: [] }
  if (!before) return { type: 'created', ref, fields: contentAsNew(after) }
  const fields = fieldChanges(contentOf(before), contentOf(after))
  if (after.metadata.deletionTimestamp && !before.metadata.deletionTimestamp)
    return { type: 'terminating', ref, fields }
  return fields.length > 0 ? { type: 'changed', ref, fields } : undefined
}

/** Several writes to one object, such as a create and its status, read better as one. */
export function merged(changes: readonly Change[]): readonly Change[] {
  const byObject = new Map<string, Change>()
  for (const change of changes) {
    const { cluster, actor, before, after } = change
    const id = `${cluster} ${(after ?? before)?.metadata.uid} ${after ? 'written' : 'deleted'}`
    const first = byObject.get(id)
    byObject.set(id, first ? { cluster, actor, before: first.before, after } : change)
  }
  return [...byObject.values()]
}
