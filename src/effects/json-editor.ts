import { copyWithoutUndefined, type Fields, setField } from '../util/fields.js'
import { isJsonArray, isJsonObject, type Json } from '../util/json.js'
import { childOf, type Path, valueAt } from './change.js'

type Container = Json[] | Fields

function setChild(parent: Container, step: string | number, child: Json): void {
  if (Array.isArray(parent)) parent[Number(step)] = child
  else setField(parent, String(step), child)
}

/**
 * Makes a series of edits to a document, and leaves the original as it was. A list or map is copied for its first edit
 * only, since a copy for each would make a patch of all its items quadratic. The parent of every path must exist.
 */
export class JsonEditor {
  private readonly copies = new Set<unknown>()

  constructor(private edited: Json) {}

  /** Later edits may change this value in place. */
  get document(): Json {
    return this.edited
  }

  at(path: Path): Json | undefined {
    return valueAt(this.edited, path)
  }

  set(path: Path, value: Json): void {
    const step = path.at(-1)
    if (step === undefined) this.edited = value
    else if (this.at(path) !== value) setChild(this.parentOf(path), step, value)
  }

  /** As `set`, except that in a list the later items move up. */
  add(path: Path, value: Json): void {
    const step = path.at(-1)
    if (typeof step === 'number') (this.parentOf(path) as Json[]).splice(step, 0, value)
    else this.set(path, value)
  }

  remove(path: Path): void {
    const step = path.at(-1)
    if (step === undefined) this.edited = null
    else if (typeof step === 'number') (this.parentOf(path) as Json[]).splice(step, 1)
    else Reflect.deleteProperty(this.parentOf(path), step)
  }

  /** Returns the value that it has moved. */
  move(from: Path, to: Path): Json {
    const value = this.at(from) ?? null
    this.remove(from)
    this.add(to, value)
    return value
  }

  private parentOf(path: Path): Container {
    let parent = this.copyOf(this.edited)
    this.edited = parent
    for (const step of path.slice(0, -1)) {
      const child = this.copyOf(childOf(parent, step))
      setChild(parent, step, child)
      parent = child
    }
    return parent
  }

  private copyOf(value: Json | undefined): Container {
    if (this.copies.has(value)) return value as Container
    const copy = isJsonArray(value) ? [...value] : copyWithoutUndefined(isJsonObject(value) ? value : {})
    this.copies.add(copy)
    return copy
  }
}
