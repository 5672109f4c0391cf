/** Reading and rewriting JSON of unchecked form. Nothing here changes a value that it was given, but for `setField`. */
import { fieldOf, isJsonArray, isJsonObject, type Json, type JsonObject } from '../../../effects/json.js'
import type { ObjectMeta, RawObject } from '../../../effects/reference.js'

export type Value = Json | undefined

/** An object under construction. */
export type Fields = Record<string, Value>

export const NOTHING: JsonObject = Object.freeze({})

/** Plain assignment would take a key called `__proto__` for the prototype. */
export function setField(target: Fields, field: string, value: Value): void {
  if (field !== '__proto__') target[field] = value
  else Object.defineProperty(target, field, { value, enumerable: true, writable: true, configurable: true })
}

export function isEmpty(object: JsonObject): boolean {
  for (const _field in object) return false
  return true
}

export function at(value: Value, ...path: readonly string[]): Value {
  let inner = value
  for (const field of path) inner = fieldOf(inner, field)
  return inner
}

export function objectAt(value: Value, ...path: readonly string[]): JsonObject {
  const found = at(value, ...path)
  return isJsonObject(found) ? found : NOTHING
}

export function listAt(value: Value, ...path: readonly string[]): readonly Json[] {
  const found = at(value, ...path)
  return isJsonArray(found) ? found : []
}

export function textAt(value: Value, ...path: readonly string[]): string {
  const found = at(value, ...path)
  return typeof found === 'string' ? found : ''
}

export function numberAt(value: Value, ...path: readonly string[]): number {
  const found = at(value, ...path)
  return typeof found === 'number' ? found : 0
}

/** A copy with these fields set, or removed where they are `undefined`; the object itself if they already are. */
export function withFields<Target extends JsonObject>(object: Target, changes: JsonObject): Target {
  let copy: Fields | undefined
  let removes = false
  for (const field in changes) {
    const value = changes[field]
    if (value === fieldOf(object, field)) continue
    copy ??= { ...object }
    setField(copy, field, value)
    removes ||= value === undefined
  }
  return (copy === undefined ? object : removes ? withoutUndefined(copy) : copy) as Target
}

// `delete` would turn the object into a hash table, slowing every later reader.
export function withoutUndefined(object: JsonObject): JsonObject {
  const kept: Fields = {}
  for (const field in object) if (object[field] !== undefined) setField(kept, field, object[field])
  return kept
}

export function withDefaults(object: JsonObject, defaults: JsonObject): JsonObject {
  const missing: Fields = {}
  for (const field in defaults) if (object[field] === undefined) missing[field] = defaults[field]
  return withFields(object, missing)
}

export function withValueAt<Target extends JsonObject>(object: Target, path: readonly string[], value: Value): Target {
  const [field, ...rest] = path
  if (field === undefined) return object
  return withFields(object, { [field]: rest.length === 0 ? value : withValueAt(objectAt(object, field), rest, value) })
}

type MetadataChanges = { readonly [Field in keyof ObjectMeta]?: ObjectMeta[Field] | undefined }

export const withMetadata = (object: RawObject, changes: MetadataChanges): RawObject =>
  withFields(object, { metadata: withFields(object.metadata, changes) })

/** The server leaves empty lists out of metadata. */
export const unlessEmpty = <Item>(items: readonly Item[]): readonly Item[] | undefined =>
  items.length === 0 ? undefined : items

export function getOrAdd<Key, Entry>(
  map: { get(key: Key): Entry | undefined; set(key: Key, entry: Entry): unknown },
  key: Key,
  make: () => Entry,
): Entry {
  let entry = map.get(key)
  if (entry === undefined) {
    entry = make()
    map.set(key, entry)
  }
  return entry
}
