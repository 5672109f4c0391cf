/** Validation of a custom resource by its schema. What an update leaves unchanged is not judged again (ratcheting). */
import { isIPv4, isIPv6 } from 'node:net'
import type { StatusCause } from '../../../../core/ports.js'
import { fieldOf, isJsonArray, isJsonObject, type Json, type JsonObject, jsonEquals } from '../../../../effects/json.js'
import type { RawObject } from '../../../../effects/reference.js'
import { isBase64, isDateTime } from '../decode.js'
import type { ScalePaths } from '../kind.js'
import { elementOf } from '../ownership/structure.js'
import { fieldIs } from '../refusals.js'
import { at, type Value } from '../values.js'
import { hasRules, ruleProblems } from './cel-rules.js'
import { patternOf } from './pattern.js'
import { childPath, listKeysOf, oldItemFinder, type Schema, schemaOfField } from './schema.js'

const FORMATS = new Map<string, (text: string) => boolean>([
  ['date-time', (text) => isDateTime(text.toUpperCase())],
  ['datetime', (text) => isDateTime(text.toUpperCase())],
  ['date', (text) => isDateTime(`${text}T00:00:00Z`)],
  ['byte', isBase64],
  ['uuid', (text) => /^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/i.test(text)],
  ['ipv4', isIPv4],
  ['ipv6', isIPv6],
])

function typeOf(value: Json): string {
  if (value === null) return 'null'
  if (typeof value === 'number') return Number.isInteger(value) ? 'integer' : 'number'
  return isJsonArray(value) ? 'array' : typeof value
}

const broken = (path: string, value: Value, rule: string): StatusCause =>
  fieldIs.invalid(path, value, `${path} in body ${rule}`)

function checkText(schema: Schema, text: string, path: string, causes: StatusCause[]): void {
  const { minLength, maxLength, pattern, format } = schema
  const length = minLength === undefined && maxLength === undefined ? 0 : [...text].length
  if (maxLength !== undefined && length > maxLength) causes.push(fieldIs.tooLong(path, maxLength))
  else if (minLength !== undefined && length < minLength)
    causes.push(broken(path, text, `should be at least ${minLength} chars long`))
  else if (pattern !== undefined && !patternOf(pattern).test(text))
    causes.push(broken(path, text, `should match '${pattern}'`))
  if (format !== undefined && FORMATS.get(format)?.(text) === false) {
    causes.push(fieldIs.mistyped(path, text, `${path} in body must be of type ${format}`))
  }
}

function checkNumber(schema: Schema, number: number, path: string, causes: StatusCause[]): void {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema
  if (minimum !== undefined && (exclusiveMinimum ? number <= minimum : number < minimum)) {
    causes.push(broken(path, number, `should be greater than ${exclusiveMinimum ? '' : 'or equal to '}${minimum}`))
  }
  if (maximum !== undefined && (exclusiveMaximum ? number >= maximum : number > maximum)) {
    causes.push(broken(path, number, `should be less than ${exclusiveMaximum ? '' : 'or equal to '}${maximum}`))
  }
  if (multipleOf !== undefined && Math.abs(number / multipleOf - Math.round(number / multipleOf)) > 1e-9) {
    causes.push(broken(path, number, `should be a multiple of ${multipleOf}`))
  }
}

function checkList(schema: Schema, list: readonly Json[], old: Value, path: string, causes: StatusCause[]): void {
  const { minItems = 0, maxItems = Number.POSITIVE_INFINITY, items = {} } = schema
  if (list.length < minItems) causes.push(broken(path, list.length, `should have at least ${minItems} items`))
  if (list.length > maxItems) causes.push(fieldIs.tooMany(path, list.length, maxItems))
  const [keys, oldItemOf, seen] = [listKeysOf(schema), oldItemFinder(schema, old), new Set<string>()]
  for (const [index, item] of list.entries()) {
    check(items, item, oldItemOf(item), `${path}[${index}]`, causes)
    if (keys === undefined) continue
    const element = elementOf({ type: 'array', keys }, item)
    if (seen.has(element)) causes.push(fieldIs.duplicate(`${path}[${index}]`, item))
    seen.add(element)
  }
}

function checkObject(schema: Schema, object: JsonObject, old: Value, path: string, causes: StatusCause[]): void {
  const { minProperties = 0, maxProperties = Number.POSITIVE_INFINITY, required = [] } = schema
  const fields = Object.keys(object)
  if (fields.length < minProperties)
    causes.push(broken(path, fields.length, `should have at least ${minProperties} properties`))
  if (fields.length > maxProperties) causes.push(fieldIs.tooMany(path, fields.length, maxProperties))
  for (const field of fields) {
    const inner = schemaOfField(schema, field)
    if (inner !== undefined) check(inner, object[field] ?? null, fieldOf(old, field), childPath(path, field), causes)
  }
  for (const field of schema['x-kubernetes-embedded-resource'] ? ['apiVersion', 'kind', ...required] : required) {
    if (!Object.hasOwn(object, field)) causes.push(fieldIs.required(childPath(path, field)))
  }
}

function checkAlternatives(
  { allOf, anyOf, oneOf, not }: Schema,
  value: Json,
  path: string,
  causes: StatusCause[],
): void {
  const fits = (schema: Schema) => schemaProblems(schema, value).length === 0
  const refuse = (rule: string) => causes.push(fieldIs.invalid('', '', `"${path}" must ${rule}`))
  for (const schema of allOf ?? []) check(schema, value, undefined, path, causes)
  if (anyOf && !anyOf.some(fits)) refuse('validate at least one schema (anyOf)')
  if (oneOf && oneOf.filter(fits).length !== 1) refuse('validate one and only one schema (oneOf)')
  if (not && fits(not)) refuse('not validate the schema (not)')
}

function fitsType(schema: Schema, actual: string): boolean {
  if (schema['x-kubernetes-int-or-string']) return actual === 'integer' || actual === 'string'
  return schema.type === undefined || schema.type === actual || (schema.type === 'number' && actual === 'integer')
}

function check(schema: Schema, value: Json, old: Value, path: string, causes: StatusCause[]): void {
  if (value === old || (value === null && schema.nullable)) return
  const [actual, known] = [typeOf(value), causes.length]
  if (!fitsType(schema, actual)) {
    causes.push(
      fieldIs.mistyped(path, actual, `${path} in body must be of type ${schema.type ?? 'integer,string'}: "${actual}"`),
    )
  } else if (typeof value === 'string') checkText(schema, value, path, causes)
  else if (typeof value === 'number') checkNumber(schema, value, path, causes)
  else if (isJsonArray(value)) checkList(schema, value, old, path, causes)
  else if (isJsonObject(value)) checkObject(schema, value, old, path, causes)
  if (schema.enum?.some((each) => jsonEquals(each, value)) === false)
    causes.push(fieldIs.unsupported(path, value, schema.enum))
  if (schema.allOf || schema.anyOf || schema.oneOf || schema.not) checkAlternatives(schema, value, path, causes)
  if (causes.length > known && jsonEquals(value, old)) causes.length = known
}

function schemaProblems(schema: Schema, value: Json, old?: Value): StatusCause[] {
  const causes: StatusCause[] = []
  check(schema, value, old, '', causes)
  return causes
}

function replicaProblems(object: RawObject, path: readonly string[]): StatusCause[] {
  const count = at(object, ...path) ?? 0
  const valid = typeof count === 'number' && count >= 0 && (count | 0) === count
  return valid ? [] : [fieldIs.invalid(`.${path.join('.')}`, count, 'should be a non-negative integer')]
}

/** After one of these, a rule could not rely on the types and sizes that the schema promises. */
const BLOCKING = /(NotSupported|Required|TooLong|TooMany|TypeInvalid)$/
const UNCHECKED =
  'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation'

export function customProblems(
  schema: Schema,
  scale: ScalePaths | undefined,
  object: RawObject,
  old: RawObject | undefined,
): StatusCause[] {
  const causes = schemaProblems(schema, object, old)
  if (scale !== undefined)
    causes.push(...replicaProblems(object, scale.wanted), ...replicaProblems(object, scale.actual))
  if (!hasRules(schema)) return causes
  const blocked = causes.some(({ reason = '' }) => BLOCKING.test(reason))
  return [...causes, ...(blocked ? [fieldIs.invalid('', null, UNCHECKED)] : ruleProblems(schema, object, old))]
}
