/** Takes a value apart into fields, beside the same value as each run with stand-ins made it. */
import type { Path } from '../../effects/change.js'
import type { RawObject } from '../../effects/reference.js'
import { fieldOf, isJsonArray, isJsonObject, type Json, type JsonObject, jsonEquals } from '../../util/json.js'
import { getOrAdd } from '../../util/maps.js'

/** Maps whose keys are chosen by whoever writes them. */
export const OPEN_MAPS: ReadonlySet<unknown> = new Set(['labels', 'annotations', 'data', 'stringData', 'binaryData'])

export type Field = {
  readonly path: Path
  /** In the id, a list item that has a name goes by that name, so the id survives a change of order. */
  readonly id: string
  /** The value is a scalar, unless the field's name or its number of items differs between the runs. */
  readonly value: Json
  /** The value that each stand-in run has for this field. */
  readonly others: readonly (Json | undefined)[]
  /** If the field's name may depend on Secret data, this holds its name in each stand-in run. */
  readonly otherNames?: readonly (string | undefined)[]
}

/** Two stand-in runs must agree with the real run, because one may do so by chance. */
export const isIndependent = ({ value, others, otherNames }: Pick<Field, 'value' | 'others' | 'otherNames'>): boolean =>
  !otherNames && others.length >= 2 && others.every((other) => jsonEquals(other, value))

/** The field's id, and the ids of all the fields around it. */
export const idsDownTo = ({ id }: Field): string[] =>
  id.split('\n').map((_step, depth, steps) => steps.slice(0, depth + 1).join('\n'))

/** The values of an object. The rest of its metadata is references, and what the server assigned. */
export function contentOf({ apiVersion, kind, metadata: { labels, annotations }, ...body }: RawObject): JsonObject {
  return { metadata: { labels, annotations }, ...body }
}

function nameOfItem(item: Json | undefined): string | undefined {
  const name = fieldOf(item, 'name') ?? fieldOf(item, 'type')
  return typeof name === 'string' ? name : undefined
}

const namesOf = (object: Json | undefined): string[] =>
  isJsonObject(object) ? Object.keys(object).filter((name) => object[name] !== undefined) : []

type Visit = (field: Field) => boolean

function visitItems({ path, id, others }: Field, items: readonly Json[], visit: Visit): void {
  const names = items.map(nameOfItem)
  const isNamed = !names.includes(undefined) && new Set(names).size === names.length
  // Reversed, so that the first of two namesakes counts.
  const byName = others.map((list) =>
    isNamed && isJsonArray(list) ? new Map(list.map((item) => [nameOfItem(item), item] as const).reverse()) : undefined,
  )
  for (const [at, value] of items.entries()) {
    const counterparts = others.map((list, run) => {
      if (!isJsonArray(list)) return undefined
      return byName[run]?.get(names[at]) ?? (list.length === items.length ? list[at] : undefined)
    })
    descend({ path: [...path, at], id: `${id}\n${isNamed ? names[at] : at}`, value, others: counterparts }, visit)
  }
}

function visitEntries({ path, id, others }: Field, object: JsonObject, visit: Visit): void {
  const names = namesOf(object)
  // A name that another run lacks was made from Secret data if that run has a name of its own instead.
  const renamings = others.map((other) => {
    const instead = namesOf(other).filter((name) => fieldOf(object, name) === undefined)
    const lacking = instead.length > 0 ? names.filter((name) => fieldOf(other, name) === undefined) : []
    return new Map(lacking.map((name, at) => [name, instead[at] ?? instead[0]]))
  })
  for (const name of names) {
    const otherNames = renamings.map((renaming) => renaming.get(name))
    // If the runs agree on the other name, it is one that the code chose, and so is this one.
    const isRenamed = otherNames.some((other) => other !== undefined) && otherNames[0] !== otherNames[1]
    const counterparts = others.map((other, at) => fieldOf(other, (isRenamed && otherNames[at]) || name))
    const field = { path: [...path, name], id: `${id}\n${name}`, value: object[name] as Json, others: counterparts }
    const isUnproven = OPEN_MAPS.has(path.at(-1)) && others.length > 0 && counterparts[0] === undefined
    descend(isUnproven ? { ...field, otherNames: [] } : isRenamed ? { ...field, otherNames } : field, visit)
  }
}

function descend(field: Field, visit: Visit): void {
  if (!visit(field)) return
  if (isJsonArray(field.value)) visitItems(field, field.value, visit)
  else if (isJsonObject(field.value)) visitEntries(field, field.value, visit)
}

/** Visits each field, from the top down. `visit` says whether to go into it. */
export const visitFields = (value: Json, others: Field['others'], visit: Visit): void =>
  descend({ path: [], id: '', value, others }, visit)

export const isScalar = (value: Json): boolean => typeof value !== 'object' || value === null

/** The smallest fields of which it can be said whether they depend on Secret data. */
export function fieldsOf(whole: Json, otherWholes: Field['others'] = []): Field[] {
  const fields: Field[] = []
  visitFields(whole, otherWholes, (field) => {
    const { value, others, otherNames } = field
    const [first, second] = others
    // Such a list has one item for each part of a Secret, so even its length is hidden. Items with names are told
    // apart.
    const variesInLength =
      isJsonArray(value) &&
      isJsonArray(first) &&
      isJsonArray(second) &&
      first.length !== second.length &&
      !value.some(nameOfItem)
    const isSmallest = isScalar(value) || otherNames !== undefined || variesInLength
    if (isSmallest) fields.push(field)
    return !isSmallest
  })
  return fields
}

/** Without a `value` the field is removed, and with it the list item that it is part of. */
export type Replacement = { readonly path: Path; readonly value: Json | undefined; readonly name?: string }

export function replaced<Whole extends Json>(whole: Whole, replacements: readonly Replacement[], depth = 0): Whole {
  if (replacements.length === 0) return whole
  const own = replacements.find(({ path }) => path.length === depth)
  if (own) return own.value as Whole
  const byStep = new Map<unknown, Replacement[]>()
  for (const replacement of replacements) getOrAdd(byStep, replacement.path[depth], () => []).push(replacement)
  if (isJsonArray(whole)) {
    return whole.flatMap((item, at) => {
      const inner = byStep.get(at) ?? []
      return inner.some(({ value }) => value === undefined) ? [] : [replaced(item, inner, depth + 1)]
    }) as Json as Whole
  }
  const entries = Object.entries(whole as JsonObject).flatMap(([name, value]) => {
    const inner = byStep.get(name) ?? []
    const result = value === undefined ? value : replaced(value, inner, depth + 1)
    return result === undefined ? [] : [[inner.find(({ path }) => path.length === depth + 1)?.name ?? name, result]]
  })
  return Object.fromEntries(entries)
}
