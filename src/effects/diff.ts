import type { Value } from '../util/fields.js'
import { fieldOf, isJsonArray, isJsonObject, type Json, type JsonObject, jsonEquals } from '../util/json.js'
import { type Change, isKeyedList, keyOfItem, type Path } from './change.js'
import { matchItems } from './match-items.js'

/**
 * The fewest changes that do to `stored` what turned `before` into `after`. `stored` is the server's spelling of
 * `before`: it may lack a codec's defaults, and hold fields that the codec drops. Those stay untouched.
 */
export function diff(before: Value, after: Value, stored: Value, path: Path = []): Change[] {
  if (jsonEquals(before, after)) return []
  if (isKeyedList(path) && hasKeys(before ?? []) && hasKeys(after ?? [])) {
    const changes = diffByKey(listOf(before), listOf(after), listOf(stored), path)
    if (changes.length > 0) return changes
  }
  if (after === undefined) return stored === undefined ? [] : [{ op: 'unset', path }]
  if (isJsonObject(after)) {
    if (isJsonObject(stored)) return diffFields(isJsonObject(before) ? before : stored, after, stored, path)
    // A missing parent is set field by field, so that two drafts can each add to it.
    const fields = stored === undefined ? diffFields({}, after, {}, path) : []
    if (fields.length > 0) return fields
  }
  if (isJsonArray(before) && isJsonArray(after) && isJsonArray(stored) && stored.length === before.length) {
    return diffItems(before, after, stored, path)
  }
  return [{ op: 'set', path, value: after }]
}

const listOf = (value: Value): readonly Json[] => (isJsonArray(value) ? value : [])

function diffFields(before: JsonObject, after: JsonObject, stored: JsonObject, path: Path): Change[] {
  const changes: Change[] = []
  const compare = (field: string, was: Value, is: Value): void => {
    if (was === is) return
    for (const change of diff(was, is, fieldOf(stored, field), [...path, field])) changes.push(change)
  }
  for (const field in before) compare(field, before[field], fieldOf(after, field))
  for (const field in after) if (!Object.hasOwn(before, field)) compare(field, undefined, after[field])
  return changes
}

function hasKeys(list: Json): boolean {
  if (!isJsonArray(list)) return false
  const keys = new Set(list.map(keyOfItem))
  return keys.size === list.length && !keys.has(undefined)
}

function diffByKey(before: readonly Json[], after: readonly Json[], stored: readonly Json[], path: Path): Change[] {
  const find = (list: readonly Json[], key: string) => list.findLast((item) => keyOfItem(item) === key)
  const changes: Change[] = []
  for (const item of before) {
    const key = keyOfItem(item) ?? ''
    if (find(after, key) === undefined) changes.push({ op: 'drop', path, key })
  }
  for (const item of after) {
    const key = keyOfItem(item) ?? ''
    const was = find(before, key)
    if (!jsonEquals(was, item)) changes.push({ op: 'put', path, key, value: overlay(was, item, find(stored, key)) })
  }
  return changes
}

/** Returns `after`, with the stored spelling of each field that did not change. */
function overlay(before: Value, after: Json, stored: Value): Json {
  if (before === stored || !isJsonObject(before) || !isJsonObject(after) || !isJsonObject(stored)) return after
  const fields = Object.keys({ ...stored, ...after }).map((field) => {
    const unchanged = jsonEquals(fieldOf(before, field), fieldOf(after, field))
    return [field, fieldOf(unchanged ? stored : after, field)] as const
  })
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined))
}

function diffItems(before: readonly Json[], after: readonly Json[], stored: readonly Json[], path: Path): Change[] {
  const sources = matchItems(before, after)
  const kept = new Set(sources)
  const positions = before.map((_item, at) => at)
  const changes = positions
    .filter((at) => !kept.has(at))
    .reverse()
    .map((at): Change => ({ op: 'unset', path: [...path, at] }))
  const order: (number | undefined)[] = positions.filter((at) => kept.has(at))
  for (const [at, value] of after.entries()) {
    const source = sources[at]
    if (source === undefined) {
      changes.push({ op: 'insert', path: [...path, at], value })
      order.splice(at, 0, undefined)
      continue
    }
    const from = order.indexOf(source, at)
    if (from !== at) {
      changes.push({ op: 'move', path: [...path, at], from })
      order.splice(at, 0, ...order.splice(from, 1))
    }
    changes.push(...diff(before[source], value, stored[source], [...path, at]))
  }
  return changes
}
