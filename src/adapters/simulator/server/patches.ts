/** JSON merge patch (RFC 7386) and JSON Patch (RFC 6902), sharing with the original all that they leave alone. */
import { fieldOf, isJsonArray, isJsonObject, type Json, jsonEquals } from '../../../effects/json.js'
import type { PatchOperation } from '../../../effects/json-patch.js'
import { Refusal } from './refusals.js'
import { type Fields, NOTHING, setField, type Value, withFields } from './values.js'

const MOST_OPERATIONS = 10_000

export function mergePatch(target: Value, patch: Json): Json {
  // Unlike the RFC, the server strips nulls inside a list too, unless it replaces an object.
  if (isJsonArray(patch)) return isJsonObject(target) ? patch : patch.map((item) => mergePatch(undefined, item))
  if (!isJsonObject(patch)) return patch
  const changes: Fields = {}
  for (const field in patch) {
    const value = patch[field]
    if (value !== undefined)
      setField(changes, field, value === null ? undefined : mergePatch(fieldOf(target, field), value))
  }
  return withFields(isJsonObject(target) ? target : NOTHING, changes)
}

/** The server does not say which operation failed, nor why. */
const inapplicable = (): Refusal =>
  new Refusal(422, 'Invalid', 'the server rejected our request due to an error in our request')

function stepsOf(pointer: string): string[] {
  if (pointer !== '' && !pointer.startsWith('/')) throw inapplicable()
  const steps = pointer.split('/').slice(1)
  return pointer.includes('~') ? steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~')) : steps
}

/** A negative index counts from the end. */
function indexOf(step: string, length: number): number {
  const index = /^-?\d+$/.test(step) ? Number(step) : length
  if (index >= length || index < -length) throw inapplicable()
  return index < 0 ? index + length : index
}

function childOf(parent: Value, step: string): Value {
  if (isJsonArray(parent)) return parent[indexOf(step, parent.length)]
  if (!isJsonObject(parent)) throw inapplicable()
  return fieldOf(parent, step)
}

const read = (document: Json, pointer: string): Value => stepsOf(pointer).reduce<Value>(childOf, document)

function edit(parent: Value, steps: readonly string[], op: 'add' | 'replace' | 'remove', value: Json): Json {
  const [step, ...rest] = steps
  if (step === undefined) return value
  const last = rest.length === 0
  if (last && op === 'add' && isJsonArray(parent)) {
    return parent.toSpliced(step === '-' ? parent.length : indexOf(step, parent.length + 1), 0, value)
  }
  const child = childOf(parent, step)
  // The server's `replace` of a missing field adds it.
  if (last && op === 'remove' && child === undefined) throw inapplicable()
  const next = last && op === 'remove' ? undefined : edit(child, rest, op, value)
  if (!isJsonArray(parent)) return withFields(parent as Fields, { [step]: next })
  return parent.toSpliced(indexOf(step, parent.length), 1, ...(next === undefined ? [] : [next]))
}

function perform(document: Json, operation: PatchOperation): Json {
  const steps = stepsOf(operation.path)
  switch (operation.op) {
    case 'add':
    case 'replace':
      return edit(document, steps, operation.op, operation.value)
    case 'remove':
      return edit(document, steps, 'remove', null)
    case 'test':
      if (!jsonEquals(read(document, operation.path) ?? null, operation.value)) throw inapplicable()
      return document
    case 'copy':
      return edit(document, steps, 'add', read(document, operation.from) ?? null)
    case 'move': {
      const value = read(document, operation.from) ?? null
      return edit(edit(document, stepsOf(operation.from), 'remove', null), steps, 'add', value)
    }
  }
}

export function jsonPatch(document: Json, operations: readonly PatchOperation[]): Json {
  if (operations.length > MOST_OPERATIONS) {
    const why = `The allowed maximum operations in a JSON patch is ${MOST_OPERATIONS}, got ${operations.length}`
    throw new Refusal(413, 'RequestEntityTooLarge', `Request entity too large: ${why}`)
  }
  return operations.reduce(perform, document)
}
