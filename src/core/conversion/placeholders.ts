/**
 * A conversion function is written for whole, valid objects, but the API server also sends others. For a server-side
 * apply it sends objects that lack the fields of one manager, and a stored object may hold text that its codec refuses.
 * Such an object is converted twice, with different placeholders in those fields, and what comes out the same is kept.
 */

import * as E from 'fp-ts/lib/Either.js'
import type { Value } from '../../util/fields.js'
import { fieldOf, isJsonArray, isJsonObject, type Json, type JsonObject, jsonEquals } from '../../util/json.js'
import { decodeWith } from '../codecs/field-errors.js'
import { type Inspected, unwrap } from '../codecs/inspected.js'
import { lossesBetween } from './losses.js'

/** Two values for each of the codecs that Reckon and io-ts have. */
const SAMPLES: readonly Json[] = [
  ...['1', '2', 1, 2, false, true, '1s', '2s', '@daily', '@hourly'],
  ...['2001-01-01T00:00:00Z', '2002-02-02T00:00:00Z', 'a', 'b', null],
]

/** A wire value with a placeholder for each part that is missing or does not decode. `choice` picks the placeholder. */
export function withPlaceholders(wrapped: Inspected, value: Value, choice: 0 | 1): Value {
  const decodes = (candidate: Value): boolean => E.isRight(decodeWith(wrapped, candidate))
  if (decodes(value)) return value
  const codec = unwrap(wrapped)
  const { _tag, props, codomain, type, types = [] } = codec
  if (_tag === 'IntersectionType') return types.reduce((sum, member) => withPlaceholders(member, sum, choice), value)
  if (props || codomain) return objectWithPlaceholders(codec, isJsonObject(value) ? value : {}, choice)
  if (type) return isJsonArray(value) ? value.map((item) => withPlaceholders(type, item, choice) ?? null) : []
  if (_tag === 'TupleType') {
    return types.map(
      (member, at) => withPlaceholders(member, isJsonArray(value) ? value[at] : undefined, choice) ?? null,
    )
  }
  const ofMembers = types.map((member) => withPlaceholders(member, value, choice)).filter(decodes)
  if (isJsonObject(value) && ofMembers.length > 0) {
    // Of a union's members, the one that changes least of the value is the one that was meant.
    return ofMembers.toSorted((one, other) => lossesBetween(value, one).length - lossesBetween(value, other).length)[0]
  }
  const samples = [...Object.keys(codec.keys ?? {}), codec.value, ...ofMembers, ...SAMPLES].filter(decodes)
  return samples[choice] ?? samples[0]
}

function objectWithPlaceholders({ _tag, props = {}, codomain }: Inspected, value: JsonObject, choice: 0 | 1): Json {
  const codecs = codomain ? Object.keys(value).map((key) => [key, codomain] as const) : Object.entries(props)
  const replaced = codecs
    .filter(([field]) => _tag !== 'PartialType' || value[field] !== undefined)
    .map(([field, codec]) => [field, withPlaceholders(codec, value[field], choice)])
  return { ...value, ...Object.fromEntries(replaced) }
}

/** The parts in which two values agree. */
export function commonPart(one: Value, other: Value): Value {
  if (jsonEquals(one, other)) return one
  if (isJsonArray(one) && isJsonArray(other) && one.length === other.length) {
    return one.map((item, at) => commonPart(item, other[at])).filter((item) => item !== undefined)
  }
  if (!isJsonObject(one) || !isJsonObject(other)) return undefined
  const fields = Object.entries(one).map(([field, inner]) => [field, commonPart(inner, fieldOf(other, field))])
  return Object.fromEntries(fields.filter(([, inner]) => inner !== undefined))
}
