/** A CRD's `x-kubernetes-validations`. */

import { getOrAdd } from '../../../../core/maps.js'
import type { StatusCause } from '../../../../core/ports.js'
import type { Value } from '../../../../effects/fields.js'
import { fieldOf, isJsonArray, isJsonObject, type Json, jsonEquals } from '../../../../effects/json.js'
import { fieldIs, notModelled } from '../refusals.js'
import { compileExpression, duration, type Expression, isUnsupported, optional } from './cel-library.js'
import { childPath, oldItemFinder, type Schema, schemaOfField, type ValidationRule } from './schema.js'

const RESERVED = new Set(
  'true false null in as break const continue else for function if import let loop package namespace return var void while'.split(
    ' ',
  ),
)
const ESCAPES: Readonly<Record<string, string>> = {
  __: '__underscores__',
  '.': '__dot__',
  '-': '__dash__',
  '/': '__slash__',
}

const namesOf = (field: string): string[] =>
  RESERVED.has(field) ? [field, `__${field}__`] : [field.replace(/__|[-./]/g, (mark) => ESCAPES[mark] ?? mark)]

function celText(format: string | undefined, text: string): unknown {
  if (format === 'date-time' || format === 'date') return new Date(text)
  if (format === 'duration') return duration(text)
  return format === 'byte' ? Uint8Array.from(Buffer.from(text, 'base64')) : text
}

function celValue(schema: Schema | undefined, value: Json): unknown {
  if (typeof value === 'number') return schema?.type !== 'number' && Number.isInteger(value) ? BigInt(value) : value
  if (typeof value === 'string') return celText(schema?.format, value)
  if (isJsonArray(value)) return value.map((item) => celValue(schema?.items, item))
  if (!isJsonObject(value)) return value
  const fields = new Map<string, unknown>()
  for (const field in value) {
    const [inner, declared] = [value[field] ?? null, schema?.properties !== undefined]
    if (inner === null && declared) continue
    const converted = celValue(schema && schemaOfField(schema, field), inner)
    for (const name of declared ? namesOf(field) : [field]) fields.set(name, converted)
  }
  return fields
}

const expressions = new Map<string, Expression>()

/** Gives the result, or the error that the value caused. */
function evaluate(source: string, variables: Parameters<Expression>[0]): unknown {
  try {
    return getOrAdd(expressions, source, () => compileExpression(source))(variables)
  } catch (error) {
    const [summary] = String((error as Error).message).split('\n')
    if (isUnsupported(error)) throw notModelled(`the CEL expression ${JSON.stringify(source)}: ${summary}`)
    return new Error(summary)
  }
}

function violation(rule: ValidationRule, message: string, path: string, value: Json): StatusCause {
  const field = rule.fieldPath ? childPath(path, rule.fieldPath.replace(/^\./, '')) : path
  switch (rule.reason) {
    case 'FieldValueForbidden':
      return fieldIs.forbidden(field, message)
    case 'FieldValueRequired':
      return fieldIs.required(field, message)
    case 'FieldValueDuplicate':
      return fieldIs.duplicate(field, value)
    default:
      return fieldIs.invalid(field, value, message)
  }
}

function ownProblems(schema: Schema, value: Json, old: Value, path: string): StatusCause[] {
  const unchanged = jsonEquals(value, old)
  let self: unknown
  return (schema['x-kubernetes-validations'] ?? []).flatMap((rule) => {
    const isTransition = /\boldSelf\b/.test(rule.rule)
    if (isTransition ? old === undefined && !rule.optionalOldSelf : unchanged) return []
    self ??= celValue(schema, value)
    const before = isTransition && old !== undefined ? celValue(schema, old) : undefined
    const variables = { self, oldSelf: rule.optionalOldSelf ? optional(before) : before }
    const result = evaluate(rule.rule, variables)
    if (result === true) return []
    if (result instanceof Error) {
      return [fieldIs.invalid(path, schema.type, `${result.message} evaluating rule: ${rule.message ?? rule.rule}`)]
    }
    const computed = rule.messageExpression && evaluate(rule.messageExpression, variables)
    const message = (typeof computed === 'string' && computed) || rule.message || `failed rule: ${rule.rule}`
    return [violation(rule, message.trim(), path, value)]
  })
}

const ruled = new WeakMap<Schema, boolean>()

export const hasRules = (schema: Schema): boolean =>
  getOrAdd(
    ruled,
    schema,
    () =>
      schema['x-kubernetes-validations'] !== undefined ||
      [...Object.values(schema.properties ?? {}), schema.items, schema.additionalProperties].some(
        (inner) => typeof inner === 'object' && hasRules(inner),
      ),
  )

export function ruleProblems(schema: Schema | undefined, value: Value, old: Value, path = ''): StatusCause[] {
  if (schema === undefined || value === undefined || value === null || !hasRules(schema)) return []
  const causes = schema['x-kubernetes-validations'] ? ownProblems(schema, value, old ?? undefined, path) : []
  if (isJsonArray(value)) {
    const oldItemOf = oldItemFinder(schema, old)
    const inner = value.flatMap((item, index) => ruleProblems(schema.items, item, oldItemOf(item), `${path}[${index}]`))
    // Items without keys have no past of their own, but are excused when their whole list is unchanged.
    const excused = inner.length > 0 && !schema['x-kubernetes-list-map-keys'] && jsonEquals(value, old)
    return excused ? causes : [...causes, ...inner]
  }
  if (!isJsonObject(value)) return causes
  for (const field in value) {
    const innerPath = schema.properties ? childPath(path, field) : `${path}[${field}]`
    causes.push(...ruleProblems(schemaOfField(schema, field), value[field], fieldOf(old, field), innerPath))
  }
  return causes
}
