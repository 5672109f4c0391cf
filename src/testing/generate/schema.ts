/** The part of an OpenAPI schema that decides which values are generated. */
import type { Path } from '../../effects/change.js'
import type { Schema } from '../../simulator/server/index.js'
import { getOrAdd } from '../../util/maps.js'

type Nested = 'items' | 'properties' | 'additionalProperties' | 'oneOf' | 'anyOf'

/** A schema that comes from a codec, and so never has a boolean for `additionalProperties`. */
export type ValueSchema = Omit<Schema, Nested> & {
  readonly items?: ValueSchema
  readonly properties?: Readonly<Record<string, ValueSchema>>
  readonly additionalProperties?: ValueSchema
  readonly oneOf?: readonly ValueSchema[]
  readonly anyOf?: readonly ValueSchema[]
}

export const innerSchema = (
  { items, properties, additionalProperties }: ValueSchema,
  step: string | number,
): ValueSchema => (typeof step === 'number' ? items : (properties?.[step] ?? additionalProperties)) ?? {}

export const schemaAt = (schema: ValueSchema, path: Path): ValueSchema => path.reduce(innerSchema, schema)

const sizes = new WeakMap<ValueSchema, number>()

/** How many values the schema describes, at every depth. */
export function sizeOf(schema: ValueSchema): number {
  const { properties = {}, items, additionalProperties } = schema
  return getOrAdd(sizes, schema, () =>
    [...Object.values(properties), items, additionalProperties].reduce(
      (sum, inner) => sum + (inner ? sizeOf(inner) : 0),
      1,
    ),
  )
}

export const lastFieldOf = (path: Path): string => String(path.findLast((step) => typeof step === 'string'))

/** The least and the most that a number may be. Negative numbers are left out unless there are no others. */
export function rangeOf({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: ValueSchema): [number, number] {
  const most =
    maximum === undefined ? Number.POSITIVE_INFINITY : exclusiveMaximum ? Math.ceil(maximum) - 1 : Math.floor(maximum)
  const least =
    minimum === undefined ? Math.min(0, most) : exclusiveMinimum ? Math.floor(minimum) + 1 : Math.ceil(minimum)
  return [most >= 0 ? Math.max(least, 0) : least, most]
}
