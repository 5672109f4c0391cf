/** What a round trip through another version loses, and how to put it back into an object that was edited meanwhile. */

import * as t from 'io-ts'
import { JsonCodec } from '../../effects/codecs.js'
import { type Value, withField } from '../../util/fields.js'
import { fieldOf, isJsonArray, isJsonObject, type Json, type JsonObject, jsonEquals } from '../../util/json.js'
import { type Schema, schemaOfField } from '../codecs/schema-algebra.js'

/** A field that was `original`, and that a round trip gives back as `converted`. Either may be absent. */
export const LossCodec = t.intersection([
  t.type({ path: t.readonlyArray(t.string) }),
  t.partial({ original: JsonCodec, converted: JsonCodec }),
])

export type Loss = t.TypeOf<typeof LossCodec>

const fieldsOfBoth = (one: JsonObject, other: JsonObject): string[] => Object.keys({ ...one, ...other })

/** A list that differs is one loss, because its items can only be found again by their content. */
export function lossesBetween(original: Value, converted: Value, path: readonly string[] = []): Loss[] {
  if (jsonEquals(original, converted)) return []
  if (!isJsonObject(original) || !isJsonObject(converted)) return [{ path, original, converted }]
  return fieldsOfBoth(original, converted).flatMap((field) =>
    lossesBetween(fieldOf(original, field), fieldOf(converted, field), [...path, field]),
  )
}

/** What identifies an item: the keys that the list's schema declares, or else a field that usually does. */
function nameOf(item: Json, list: Schema | undefined): Value {
  const keys = list?.['x-kubernetes-list-map-keys']
  if (isJsonArray(keys)) return keys.map((key) => fieldOf(item, String(key)) ?? null)
  return fieldOf(item, 'name') ?? fieldOf(item, 'key') ?? fieldOf(item, 'type')
}

/** An item with nothing left of the former one has replaced it, and must not inherit what was kept of that one. */
const mayBeEditOf = (item: Json, former: Json): boolean =>
  !isJsonObject(item) || Object.keys(item).some((field) => jsonEquals(item[field], fieldOf(former, field)))

/** For each item, the index of the same item among `others`: an equal one, a namesake, or an alike one at its position. */
function counterparts(
  items: readonly Json[],
  others: readonly Json[],
  list: Schema | undefined,
  areAlike: (item: Json, other: Json) => boolean = () => true,
): (number | undefined)[] {
  const hasName = (item: Json): boolean => nameOf(item, list) !== undefined
  const tests: ((item: Json, other: Json, isSamePosition: boolean) => boolean)[] = [
    (item, other) => jsonEquals(item, other),
    (item, other) => hasName(item) && jsonEquals(nameOf(item, list), nameOf(other, list)),
    // Items with two different names are different items, and must not get each other's fields.
    (item, other, isSamePosition) =>
      isSamePosition && items.length === others.length && !(hasName(item) && hasName(other)) && areAlike(item, other),
  ]
  const found: (number | undefined)[] = items.map(() => undefined)
  const free = new Set(others.keys())
  for (const matches of tests) {
    for (const [at, item] of items.entries()) {
      if (found[at] !== undefined) continue
      found[at] = [...free].find((index) => matches(item, others[index] ?? null, index === at))
      free.delete(found[at] ?? -1)
    }
  }
  return found
}

function mergedItems(
  original: readonly Json[],
  converted: readonly Json[],
  edited: readonly Json[],
  list: Schema | undefined,
): Json {
  const originals = counterparts(converted, original, list)
  const merged = counterparts(edited, converted, list, mayBeEditOf).map((index, at) => {
    const [item = null, originalIndex] = [edited[at], originals[index ?? -1]]
    if (index === undefined || originalIndex === undefined) return item
    return mergedValue(original[originalIndex], converted[index], item, list?.items) ?? item
  })
  // The other version never showed these items, so the edit cannot have removed them.
  return [...merged, ...original.filter((_item, at) => !originals.includes(at))]
}

/** A three-way merge. The original comes back wherever the edit left the converted value alone. */
function mergedValue(original: Value, converted: Value, edited: Value, schema: Schema | undefined): Value {
  if (jsonEquals(converted, edited)) return original
  if (jsonEquals(converted, original)) return edited
  if (isJsonArray(original) && isJsonArray(edited))
    return mergedItems(original, isJsonArray(converted) ? converted : [], edited, schema)
  if (!isJsonObject(original) || !isJsonObject(edited)) return edited
  const fields = fieldsOfBoth(edited, original).map((field) => [
    field,
    mergedValue(
      fieldOf(original, field),
      fieldOf(converted, field),
      fieldOf(edited, field),
      schemaOfField(schema, field),
    ),
  ])
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined))
}

/** Puts back what was lost, unless the field has been changed since, or the object around it has been removed. */
export function restored(object: JsonObject, loss: Loss, schema: Schema | undefined): JsonObject {
  const [field, ...rest] = loss.path
  if (field === undefined) return object
  const [inner, ofInner] = [fieldOf(object, field), schemaOfField(schema, field)]
  if (rest.length === 0) return withField(object, field, mergedValue(loss.original, loss.converted, inner, ofInner))
  return isJsonObject(inner) ? withField(object, field, restored(inner, { ...loss, path: rest }, ofInner)) : object
}
