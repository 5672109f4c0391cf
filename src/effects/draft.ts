import { Immer } from 'immer'
import { type Json, jsonEquals } from '../util/json.js'
import { type Change, listsByPosition, startsWith, valueAt } from './change.js'
import { diff } from './diff.js'
import { toJsonPatch } from './json-patch.js'
import { refuseAsync } from './mistakes.js'
import { type Origin, originOf } from './origin.js'
import type { KubeObject, RawObject } from './reference.js'
import { toWire } from './wire.js'

type Leaf = string | number | boolean | bigint | null | undefined | Date | Uint8Array

/** Makes a type read-only at every depth, as the view's objects are at run time. */
export type Frozen<Value> = Json extends Value
  ? Value
  : Value extends Leaf
    ? Value
    : { readonly [Field in keyof Value]: Frozen<Value[Field]> }

export type Draft<Value> = Json extends Value
  ? Value
  : Value extends Leaf
    ? Value
    : { -readonly [Field in keyof Value]: Draft<Value[Field]> }

/** Edits the draft in place, or returns a whole new value. */
// biome-ignore lint/suspicious/noConfusingVoidType: a recipe that only edits has no return statement
export type Recipe<Value> = (draft: Draft<Value>) => void | Value

type FieldsOf<Value> = Value extends object ? keyof Value : never

type Stray<Returned, Value> = Exclude<FieldsOf<Returned>, FieldsOf<Value>> & string

/** TypeScript lets a function return too many fields. This type is then a text for the compiler's error. */
export type Exactly<Returned, Value> = [Stray<Returned, Value>] extends [never]
  ? Returned
  : `${Stray<Returned, Value>} is not a field here`

const { produce } = new Immer({ autoFreeze: false })

// immer types its drafts by rules of its own, which do not end on a recursive type such as Json.
const edit = produce as <Value>(base: Value, recipe: Recipe<Value>) => Value

export const runRecipe = <Value>(base: Value, recipe: Recipe<Value>): Value =>
  edit(base, (draft) => refuseAsync('A recipe', recipe(draft)))

/**
 * A codec may put a list in another order than the stored one, as that of a Set does. A change by position would then
 * hit the wrong item, so such a list is written whole.
 */
function withReorderedListsWhole(changes: Change[], before: RawObject, after: RawObject, origin: Origin): Change[] {
  const { raw, normalize = () => undefined } = origin
  const respelt = listsByPosition(changes).filter((path) => !jsonEquals(valueAt(before, path), valueAt(raw, path)))
  const wanted = respelt.length > 0 && normalize(after)
  if (!wanted) return changes
  const got = normalize(toJsonPatch(raw, changes).result as RawObject)
  const missed = respelt.filter((path) => !jsonEquals(valueAt(got, path), valueAt(wanted, path)))
  return [
    ...changes.filter(({ path }) => !missed.some((list) => startsWith(path, list))),
    ...missed.map((path): Change => ({ op: 'set', path, value: valueAt(after, path) ?? [] })),
  ]
}

/** The encoded forms are compared, so that a value which the server merely spells differently is left alone. */
export function changesBetween(object: KubeObject, edited: KubeObject): Change[] {
  if (edited === object) return []
  const origin = originOf(object)
  const [before, after] = [origin.encode(object), origin.encode(edited)]
  const changes = withReorderedListsWhole(diff(before, after, origin.raw), before, after, origin)
  // Only the changes are copied, since a whole object with its managed fields is large.
  return changes.map((change) =>
    'value' in change ? { ...change, value: toWire(change.value, object.kind, change.path) } : change,
  )
}
