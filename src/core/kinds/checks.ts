/** Refuses definitions that the API server would accept, but that would lose data. */

import * as E from 'fp-ts/lib/Either.js'
import { jsonEquals } from '../../util/json.js'
import type { Inspected } from '../codecs/inspected.js'
import { schemaOf } from '../codecs/openapi.js'
import type { Codec } from '../codecs/schema.js'
import { INT_OR_STRING, overlay, PRESERVE, type Schema, schemaOfField } from '../codecs/schema-algebra.js'

export type ScalePaths = {
  readonly specReplicasPath: string
  readonly statusReplicasPath: string
  readonly labelSelectorPath?: string
}

/** What these checks need of a kind's definition. */
type Outline = {
  readonly kind: string
  readonly version: string
  readonly external?: boolean
  readonly scale?: ScalePaths
} & { readonly [Part in 'spec' | 'status' | 'fields']?: Codec<unknown> }

/** Undefined if a codec has no schema. That mistake is reported when the CRD is made. */
function schemaOfFields({ spec, status, fields }: Outline): Schema | undefined {
  const derive = (): Schema => {
    const properties = { ...(spec && { spec: schemaOf(spec) }), ...(status && { status: schemaOf(status) }) }
    return overlay({ type: 'object', properties }, fields ? schemaOf(fields) : {})
  }
  return E.getOrElse((): Schema | undefined => undefined)(E.tryCatch(derive, String))
}

const ANYTHING: Schema = { [PRESERVE]: true }

/** Undefined if the server would drop the field. */
const schemaOfKeptField = (schema: Schema | undefined, field: string): Schema | undefined =>
  schemaOfField(schema, field) ?? (schema?.[PRESERVE] ? ANYTHING : undefined)

const SCALE_RULES = [
  { option: 'specReplicasPath', form: /^\.spec(\.[^.[\]\s]+)+$/, example: '.spec.replicas', holds: 'number' },
  { option: 'statusReplicasPath', form: /^\.status(\.[^.[\]\s]+)+$/, example: '.status.replicas', holds: 'number' },
  {
    option: 'labelSelectorPath',
    form: /^\.(spec|status)(\.[^.[\]\s]+)+$/,
    example: '.status.selector',
    holds: 'string',
  },
] as const

/** An external kind's codecs may hold only a few of its fields, so only the form of its paths is checked. */
export function checkScalePaths(definition: Outline): void {
  const { kind, scale, external } = definition
  if (scale === undefined) return
  const root = external ? undefined : schemaOfFields(definition)
  for (const { option, form, example, holds } of SCALE_RULES) {
    const path = scale[option]
    if (path === undefined && option === 'labelSelectorPath') continue
    if (path === undefined || !form.test(path))
      throw new Error(`${kind}: scale.${option} must be a path of plain fields such as ${example}, not ${path}.`)
    if (root === undefined) continue
    const schema = path.split('.').slice(1).reduce(schemaOfKeptField, root)
    if (schema === undefined) throw new Error(`${kind}: scale.${option} is ${path}, but its codecs have no such field.`)
    const type = schema.type === 'integer' ? 'number' : schema.type
    if (type !== undefined && type !== holds)
      throw new Error(`${kind}: scale.${option} is ${path}, which is not a ${holds}.`)
  }
}

/** The keywords that decide whether a value is kept and how it is read, unlike descriptions, bounds and defaults. */
const formOf = (schema: Schema) => [schema.type, schema[PRESERVE], schema[INT_OR_STRING]].map((each) => each ?? null)

/** The path of the first field that one schema lacks, or in which the two have different types. */
function firstDifference(one: Schema | undefined, other: Schema | undefined, path: string): string | undefined {
  if (!one || !other) return one === other ? undefined : path
  if (!jsonEquals(formOf(one), formOf(other))) return path
  for (const field of Object.keys({ ...one.properties, ...other.properties })) {
    const found = firstDifference(schemaOfField(one, field), schemaOfField(other, field), `${path}.${field}`)
    if (found !== undefined) return found
  }
  return (
    firstDifference(one.items, other.items, `${path}[*]`) ??
    firstDifference(one.additionalProperties, other.additionalProperties, `${path}[*]`)
  )
}

/** For definitions of one kind that share a CRD, and between which nothing converts. */
export function checkSameFields(definitions: readonly Outline[]): void {
  const [first, ...others] = definitions
  if (first === undefined) return
  for (const other of others) {
    const [one, another] = [schemaOfFields(first), schemaOfFields(other)]
    const path = one && another && firstDifference(one, another, '')
    if (path === undefined) continue
    const [pair, fix] =
      first.version === other.version
        ? [`two definitions of ${first.version}`, 'Use one definition, or mark one of them as external']
        : [
            `${first.version} and ${other.version}`,
            'Give both the same fields, or convert between them with withVersion',
          ]
    throw new Error(
      `${first.kind}: ${pair} differ in ${path.slice(1) || 'their fields'}, so data would be lost. ${fix}.`,
    )
  }
}

/** io-ts would take an async codec's promise for a success with no value, and the field would silently be lost. */
export function refuseAsyncCodecs(root: Inspected): void {
  const codecs = new Set([root])
  for (const codec of codecs) {
    if ([codec.validate, codec.encode].some((method) => method.constructor.name === 'AsyncFunction'))
      throw new Error(`The codec "${codec.name}" is async. It must return its result at once.`)
    // A recursive codec may not be complete yet when the kind is defined.
    if (codec._tag === 'RecursiveType') continue
    for (const inner of [codec.type, codec.codomain, ...(codec.types ?? []), ...Object.values(codec.props ?? {})])
      if (inner) codecs.add(inner)
  }
}
