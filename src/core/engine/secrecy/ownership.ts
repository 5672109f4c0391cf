/** Reads `managedFields`, to tell which field manager wrote a value. */
import { childOf, type Path } from '../../../effects/change.js'
import type { RawObject } from '../../../effects/reference.js'
import {
  canonicalJson,
  fieldOf,
  isJsonObject,
  type Json,
  type JsonObject,
  jsonEquals,
  parseJson,
} from '../../../util/json.js'
import { getOrAdd } from '../../../util/maps.js'

/** The elements of one list in `managedFields`, indexed so that finding each item's own does not go through them all. */
class ListElements {
  private readonly byText = new Map<string, string>()
  private readonly keys: (readonly [element: string, key: JsonObject])[] = []
  private readonly keyFields = new Set<string>()

  constructor(set: JsonObject) {
    for (const element of Object.keys(set)) {
      const key = parseJson(element.slice(2)) ?? null
      this.byText.set(element.slice(0, 2) + canonicalJson(key), element)
      if (!element.startsWith('k:') || !isJsonObject(key)) continue
      this.keys.push([element, key])
      for (const field in key) this.keyFields.add(field)
    }
  }

  find(item: Json | undefined, position: number): string | undefined {
    if (this.keys.length === 0)
      return this.byText.get(`v:${canonicalJson(item ?? null)}`) ?? this.byText.get(`i:${position}`)
    const given = [...this.keyFields].map((field) => [field, fieldOf(item, field)] as const)
    const exact = this.byText.get(`k:${canonicalJson(Object.fromEntries(given))}`)
    // An item may leave one of its keys to a default, and a key with several fields may be written without one.
    if (exact || (given.length === 1 && given[0]?.[1] !== undefined)) return exact
    const fits = (key: JsonObject) =>
      given.every(([field, value]) => value === undefined || jsonEquals(key[field] ?? value, value))
    return this.keys.find(([, key]) => fits(key))?.[0]
  }
}

const listElements = new WeakMap<JsonObject, ListElements>()

const elementsIn = (set: JsonObject): ListElements => getOrAdd(listElements, set, () => new ListElements(set))

/** Whether an entry of the object's `managedFields` holds the field, or a list or map around it that is owned whole. */
export function owns(entry: JsonObject, object: RawObject, path: Path): boolean {
  let set = entry.fieldsV1
  let value: Json | undefined = object
  for (const [depth, step] of path.entries()) {
    if (!isJsonObject(set)) return false
    const child: Json | undefined = childOf(value, step)
    const element = typeof step === 'string' ? `f:${step}` : elementsIn(set).find(child, step)
    const inner: Json | undefined = element === undefined ? undefined : fieldOf(set, element)
    if (inner === undefined) return depth > 0 && Object.keys(set).length === 0
    set = inner
    value = child
  }
  return true
}
