import { childOf, formatPath, type Path } from '../effects/change.js'
import type { RawObject } from '../effects/reference.js'
import { mergePatch } from '../simulator/server/index.js'
import type { Value } from '../util/fields.js'
import { fieldOf, isJsonArray, isJsonObject, type Json, type JsonObject, jsonEquals } from '../util/json.js'

export type Difference = { readonly path: Path; readonly before: Value; readonly after: Value }

const fieldsOfBoth = (one: JsonObject, other: JsonObject): string[] => [
  ...new Set([...Object.keys(one), ...Object.keys(other)]),
]

/** The deepest paths at which two values differ. */
export function differences(before: Value, after: Value, path: Path = []): Difference[] {
  if (jsonEquals(before, after)) return []
  if (isJsonObject(before) && isJsonObject(after)) {
    return fieldsOfBoth(before, after).flatMap((field) =>
      differences(fieldOf(before, field), fieldOf(after, field), [...path, field]),
    )
  }
  if (isJsonArray(before) && isJsonArray(after) && before.length === after.length) {
    return before.flatMap((item, at) => differences(item, after[at], [...path, at]))
  }
  return [{ path, before, after }]
}

/** The merge patch that turns one into the other. A map that goes is emptied, since others may have entries in it. */
export function mergePatchBetween(before: JsonObject, after: JsonObject, depth = 0): JsonObject {
  const entries = fieldsOfBoth(before, after).flatMap((field) => {
    const [was, is] = [fieldOf(before, field), fieldOf(after, field)]
    if (jsonEquals(was, is)) return []
    const isShared = depth === 0 || field === 'labels' || field === 'annotations'
    const wanted = is ?? (isShared && isJsonObject(was) ? {} : null)
    return [[field, isJsonObject(was) && isJsonObject(wanted) ? mergePatchBetween(was, wanted, depth + 1) : wanted]]
  })
  return Object.fromEntries(entries)
}

export const mergePatched = (before: JsonObject, patch: JsonObject): JsonObject =>
  mergePatch(before, patch) as JsonObject

/** What a user writes of an object, less its name. */
export function writtenFields({ apiVersion, kind, metadata, status, ...fields }: RawObject): JsonObject {
  const { labels, annotations } = metadata
  const kept = { ...(labels && { labels }), ...(annotations && { annotations }) }
  return labels || annotations ? { metadata: kept, ...fields } : fields
}

/** A copy in which `path` holds `value`. Without a value, the field or the list's item is taken out. */
export function withValueAt(whole: Value, [step, ...rest]: Path, value: Value): Value {
  if (step === undefined) return value
  const inner = withValueAt(childOf(whole, step), rest, value)
  if (typeof step === 'number') {
    const items = isJsonArray(whole) ? whole : []
    return inner === undefined ? items.toSpliced(step, 1) : items.toSpliced(step, 1, inner)
  }
  const fields = isJsonObject(whole) ? whole : {}
  if (inner !== undefined) return { ...fields, [step]: inner }
  return Object.fromEntries(Object.entries(fields).filter(([field]) => field !== step))
}

/** The longest path in the value that the text begins with. */
export function pathNamedBy(text: string, value: Json | undefined, path: Path = []): Path {
  const steps = isJsonArray(value) ? [...value.keys()] : isJsonObject(value) ? Object.keys(value) : []
  for (const step of steps) {
    const spelling = [`.${step}`, `[${step}]`, `["${step}"]`].find(
      (each) => text.startsWith(each) && /^($|[.[])/.test(text.slice(each.length)),
    )
    if (spelling) return pathNamedBy(text.slice(spelling.length), childOf(value, step), [...path, step])
  }
  return path
}

/** Names a field whichever item of a list it is in, as in `spec.ports[].name`. */
export const fieldName = (path: Path): string => formatPath(path).replace(/\[\d+\]/g, '[]')

/** The value with one number lowered, or one item or field taken out. */
export function* smallerValues(value: Json | undefined): Generator<Json> {
  if (typeof value === 'number' && value > 0) yield* new Set([0, 1, value - 1].filter((less) => less < value))
  if (isJsonArray(value)) {
    for (const at of value.keys()) yield value.toSpliced(at, 1)
    for (const [at, item] of value.entries()) for (const smaller of smallerValues(item)) yield value.with(at, smaller)
  }
  if (!isJsonObject(value)) return
  const entries = Object.entries(value)
  for (const at of entries.keys()) yield Object.fromEntries(entries.toSpliced(at, 1))
  for (const [field, inner] of entries) for (const smaller of smallerValues(inner)) yield { ...value, [field]: smaller }
}
