/**
 * A structural schema gives each value one type and one set of fields, so the members of a union or an intersection
 * have to be folded into a single schema.
 */

import { canonicalJson, fieldOf, isJsonObject, type Json, type JsonObject, jsonEquals } from '../../util/json.js'
import { distinctBy } from '../../util/lists.js'

export type Schema = JsonObject & {
  readonly type?: string
  readonly properties?: Readonly<Record<string, Schema>>
  readonly additionalProperties?: Schema
  readonly items?: Schema
  readonly required?: readonly string[]
  readonly enum?: readonly Json[]
  readonly anyOf?: readonly Schema[]
}

export const PRESERVE = 'x-kubernetes-preserve-unknown-fields'
export const INT_OR_STRING = 'x-kubernetes-int-or-string'
export const RULES = 'x-kubernetes-validations'

/** The schema of a named field, or else the one that a map has for all its values. */
export const schemaOfField = (schema: Schema | undefined, field: string): Schema | undefined =>
  schema?.properties && Object.hasOwn(schema.properties, field)
    ? schema.properties[field]
    : schema?.additionalProperties

/** Keywords whose lists add up, where any other keyword is replaced. */
const CUMULATIVE = ['required', 'allOf', RULES]

const distinct = <Value extends Json>(values: readonly Value[]): Value[] => distinctBy(values, canonicalJson)

const nonEmpty = <Item>(items: readonly Item[]): readonly Item[] | undefined => (items.length > 0 ? items : undefined)

/** Folds what several objects say about each field. */
function foldProperties(
  objects: readonly Schema[],
  fold: (schemas: Schema[], field: string) => Schema,
): Schema['properties'] {
  const entries = objects.flatMap(({ properties = {} }) => Object.entries(properties))
  const schemasOf = (field: string) => entries.filter(([name]) => name === field).map(([, schema]) => schema)
  return entries.length > 0
    ? Object.fromEntries(entries.map(([field]) => [field, fold(schemasOf(field), field)]))
    : undefined
}

/** The server refuses a schema that has both named fields and a type for all the others. */
const withOneKindOfField = (schema: Schema): Schema =>
  schema.properties && schema.additionalProperties
    ? { ...schema, additionalProperties: undefined, [PRESERVE]: true }
    : schema

/** Merges `more` into `base` at every depth. */
export function overlay(base: Schema, more: Schema): Schema {
  const lists = CUMULATIVE.map((keyword) => [
    keyword,
    nonEmpty(distinct([base[keyword] ?? [], more[keyword] ?? []].flat())),
  ])
  return withOneKindOfField({
    ...base,
    ...more,
    ...Object.fromEntries(lists),
    properties: foldProperties([base, more], (schemas) => schemas.reduce(overlay)),
    ...(base.items && more.items && { items: overlay(base.items, more.items) }),
  })
}

/** The schema of a value that fits both schemas. */
export function both(left: Schema, right: Schema): Schema {
  const merged = { ...overlay(left, right), nullable: left.nullable && right.nullable }
  return left.anyOf && right.anyOf ? overlay(merged, { allOf: [{ anyOf: left.anyOf }] }) : merged
}

const sharedKeywords = ([first = {}, ...others]: readonly Schema[]): Schema =>
  Object.fromEntries(
    Object.entries(first).filter(([keyword, value]) => others.every((other) => jsonEquals(other[keyword], value))),
  )

/** What tells one object of a union from the others: its required fields, and its tags among them. */
function variantOf({ required, properties = {} }: Schema): Schema {
  const tags = Object.entries(properties).filter(
    ([field, schema]) => schema.enum && !schema.nullable && required?.includes(field),
  )
  return {
    required,
    properties: nonEmpty(tags) && Object.fromEntries(tags.map(([field, schema]) => [field, { enum: schema.enum }])),
  }
}

/** Gives the schema of a field whose alternatives have no type in common. `path` leads there from the union. */
type OnClash = (path: string) => Schema

function eitherObject(objects: readonly Schema[], onClash: OnClash): Schema {
  const required = objects[0]?.required?.filter((field) => objects.every((other) => other.required?.includes(field)))
  const values = objects.flatMap<Schema>(({ additionalProperties }) => additionalProperties ?? [])
  const variants = distinct(objects.map(variantOf))
  return withOneKindOfField({
    properties: foldProperties(objects, (schemas, field) => {
      const merged = either(schemas, (path) => onClash(`.${field}${path}`))
      // The server would add one variant's default to the other variants too.
      return objects.every(({ properties }) => fieldOf(properties, field)) ? merged : { ...merged, default: undefined }
    }),
    additionalProperties: nonEmpty(values) && either(values, (path) => onClash(`[*]${path}`)),
    required: nonEmpty(required ?? []),
    anyOf: variants.length > 1 && variants.every((variant) => variant.required) ? variants : undefined,
    [PRESERVE]: objects.some((object) => object[PRESERVE]) || undefined,
  })
}

function eitherShape(schemas: readonly Schema[], onClash: OnClash): Schema {
  const types = schemas.map((schema) => (schema[INT_OR_STRING] ? INT_OR_STRING : schema.type))
  const areAll = (...allowed: string[]) => types.every((type) => type !== undefined && allowed.includes(type))
  if (types.includes(undefined)) return { [PRESERVE]: true }
  if (areAll('object')) return eitherObject(schemas, onClash)
  if (areAll('array')) {
    const items = schemas.flatMap<Schema>((schema) => schema.items ?? [])
    return { items: either(items, (path) => onClash(`[*]${path}`)) }
  }
  const values = schemas.every((schema) => schema.enum) ? schemas.flatMap((schema) => schema.enum ?? []) : undefined
  const listed = { enum: values && distinct(values) }
  if (new Set(types).size === 1) return listed
  if (areAll('integer', 'number')) return { type: 'number', ...listed }
  if (!areAll('integer', 'number', 'string', INT_OR_STRING)) return onClash('')
  return { [INT_OR_STRING]: true, anyOf: [{ type: 'integer' }, { type: 'string' }], ...listed }
}

/** The schema of a value that fits any of the alternatives. */
export function either(alternatives: readonly Schema[], onClash: OnClash): Schema {
  const schemas = distinct(alternatives)
  if (schemas.length <= 1) return schemas[0] ?? onClash('')
  const merged = { ...sharedKeywords(schemas), ...eitherShape(schemas, onClash) }
  return schemas.some(({ nullable }) => nullable) ? { ...merged, nullable: true } : merged
}

/**
 * The server checks null against an enum, and kubectl may refuse an enum that lists null. The server does not check
 * null against `allOf`, so the enum of a nullable field goes there.
 */
export function withNullableEnums(schema: Schema): Schema {
  const { properties, additionalProperties, items } = schema
  const inner = {
    ...schema,
    properties:
      properties &&
      Object.fromEntries(Object.entries(properties).map(([field, each]) => [field, withNullableEnums(each)])),
    // `withSchema` may have set `additionalProperties` to true.
    additionalProperties: isJsonObject(additionalProperties)
      ? withNullableEnums(additionalProperties)
      : additionalProperties,
    items: items && withNullableEnums(items),
  }
  return schema.nullable && schema.enum ? overlay(inner, { enum: undefined, allOf: [{ enum: schema.enum }] }) : inner
}
