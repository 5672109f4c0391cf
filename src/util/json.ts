import { isEqual } from './equality.js'
import { parseJsonOrThrow, stringifyJson } from './json-text.js'
import type { Json, JsonObject } from './json-types.js'

export type { Json, JsonObject }

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export const isJsonArray = (value: unknown): value is readonly Json[] => Array.isArray(value)

/** Looks at own fields only: a map key may be called `constructor`. */
export const fieldOf = (value: Json | undefined, field: string): Json | undefined =>
  isJsonObject(value) && Object.hasOwn(value, field) ? value[field] : undefined

/** Structural equality, in which the order of fields does not matter. */
export const jsonEquals = (left: Json | undefined, right: Json | undefined): boolean => isEqual(left, right, true)

/** Orders by code unit, so that the result does not depend on the machine's locale. */
export const compareText = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0)

function sorted(value: Json | undefined): Json | undefined {
  if (isJsonArray(value)) return value.map(sorted) as Json[]
  if (!isJsonObject(value)) return value
  if (typeof value.toJSON === 'function') return sorted(toJson(value))
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((field) => [field, sorted(value[field])]),
  )
}

/** JSON text with sorted fields: equal values give equal text. */
export const canonicalJson = (value: Json): string => stringifyJson(sorted(value))

/** A deep copy that holds only what JSON text can hold. */
export const toJson = (value: unknown): Json => parseJsonOrThrow(stringifyJson(value) ?? 'null')

function refuseChange(): never {
  throw new TypeError('This Map or Set is frozen. Change a copy of it.')
}

/** `Object.freeze` leaves the entries of a Map or a Set open to change, and such a change would wake no reader. */
const FROZEN_METHODS = Object.fromEntries(
  ['set', 'add', 'delete', 'clear'].map((name) => [name, { value: refuseChange }]),
)

export function deepFreeze<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value) || ArrayBuffer.isView(value)) return value
  const isCollection = value instanceof Map || value instanceof Set
  Object.freeze(isCollection ? Object.defineProperties(value, FROZEN_METHODS) : value)
  for (const inner of isCollection ? value.values() : Object.values(value)) deepFreeze(inner)
  return value
}

/** Undefined if the text is not JSON. The parser's message is dropped because it quotes the text, which may be secret. */
export function parseJson(text: string): Json | undefined {
  try {
    return parseJsonOrThrow(text)
  } catch {
    return undefined
  }
}
