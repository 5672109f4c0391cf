import { fieldOf, isJsonArray, isJsonObject, type Json, type JsonObject } from '../../../effects/json.js'
import type { RawObject } from '../../../effects/reference.js'

type Value = Json | undefined

/** The server accepts nesting that would overflow the stack. What lies deeper than this is left as it came. */
const DEEPEST = 1000

const NO_ITEMS: readonly Json[] = Object.freeze([])
const NO_FIELDS: JsonObject = Object.freeze({})

function shareItems(items: Value[], model: readonly Json[], depth: number): Value {
  let isSame = items.length === model.length
  for (let at = 0; at < items.length; at++) {
    const twin = model[at]
    items[at] = share(items[at], twin, depth)
    isSame &&= items[at] === twin
  }
  return isSame ? model : (Object.freeze(items) as Json)
}

function shareFields(object: Record<string, Value>, model: JsonObject, depth: number): Value {
  const fields = Object.keys(model)
  let isSame = true
  let at = 0
  for (const field in object) {
    const isInStep = fields[at++] === field
    const twin = isInStep ? model[field] : fieldOf(model, field)
    const kept = share(object[field], twin, depth)
    object[field] = kept
    isSame &&= isInStep && kept === twin
  }
  return isSame && at === fields.length ? model : Object.freeze(object)
}

function share(value: Value, model: Value, depth: number): Value {
  // Equal strings are still two copies.
  if (value === model) return model
  if (typeof value !== 'object' || value === null || depth > DEEPEST || Object.isFrozen(value)) return value
  return isJsonArray(value)
    ? shareItems(value as Value[], isJsonArray(model) ? model : NO_ITEMS, depth + 1)
    : shareFields(value as Record<string, Value>, isJsonObject(model) ? model : NO_FIELDS, depth + 1)
}

/**
 * Freezes an object, and swaps each part of it for the model's where the two are equal. An object has most of its
 * bulk in common with its last version and with its neighbours in a list, `managedFields` above all. The model must
 * be frozen. What is frozen already is left alone.
 */
export const sharedWith = (model: RawObject | undefined, object: RawObject): RawObject =>
  share(object, model, 0) as RawObject
