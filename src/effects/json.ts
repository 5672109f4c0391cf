export type Json = null | boolean | number | string | readonly Json[] | JsonObject

/** A field whose value is `undefined` counts as absent, as it does for `JSON.stringify`. */
export type JsonObject = { readonly [field: string]: Json | undefined }

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export const isJsonArray = (value: unknown): value is readonly Json[] => Array.isArray(value)

/** Looks at own fields only: a map key may be called `constructor`. */
export const fieldOf = (value: Json | undefined, field: string): Json | undefined =>
  isJsonObject(value) && Object.hasOwn(value, field) ? value[field] : undefined

/** Structural equality, in which the order of fields does not matter. */
export function jsonEquals(left: Json | undefined, right: Json | undefined): boolean {
  if (left === right) return true
  if (isJsonArray(left)) {
    return isJsonArray(right) && left.length === right.length && left.every((item, at) => jsonEquals(item, right[at]))
  }
  if (!isJsonObject(left) || !isJsonObject(right)) return false
  for (const field in left) if (!jsonEquals(left[field], fieldOf(right, field))) return false
  for (const field in right) if (right[field] !== undefined && fieldOf(left, field) === undefined) return false
  return true
}

/** Orders by code unit, so that the result does not depend on the machine's locale. */
export const compareText = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0)

/** JSON text with sorted fields: equal values give equal text. */
export const canonicalJson = (value: Json): string =>
  JSON.stringify(value, (_field, inner: Json) =>
    isJsonObject(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => compareText(a, b))) : inner,
  )

/** A detached copy that holds only what would cross the wire. */
export const toJson = (value: unknown): Json => JSON.parse(JSON.stringify(value) ?? 'null')

export function deepFreeze<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value) || ArrayBuffer.isView(value)) return value
  Object.freeze(value)
  for (const field in value) deepFreeze(value[field])
  return value
}
