import { isJsonArray, isJsonObject, type Json, jsonEquals } from '../util/json.js'
import { type Change, keyOfItem, type Path } from './change.js'
import { diff } from './diff.js'
import { JsonEditor } from './json-editor.js'

/** One operation of RFC 6902. */
export type PatchOperation =
  | { readonly op: 'add' | 'replace' | 'test'; readonly path: string; readonly value: Json }
  | { readonly op: 'remove'; readonly path: string }
  | { readonly op: 'move' | 'copy'; readonly from: string; readonly path: string }

const escaped = (step: string | number): string | number =>
  typeof step === 'string' && /[~/]/.test(step) ? step.replaceAll('~', '~0').replaceAll('/', '~1') : step

const pointer = (path: Path): string => path.reduce<string>((text, step) => `${text}/${escaped(step)}`, '')

/** The JSON Patch that makes these changes to `base`, less those that it already has, and what results. */
export function toJsonPatch(
  base: Json,
  changes: readonly Change[],
): { readonly operations: readonly PatchOperation[]; readonly result: Json } {
  const operations: PatchOperation[] = []
  const editor = new JsonEditor(base)

  const listAt = (path: Path): readonly Json[] => {
    const list = editor.at(path)
    return isJsonArray(list) ? list : []
  }

  function set(path: Path, value: Json): void {
    if (jsonEquals(editor.at(path), value)) return
    const [parentPath, step] = [path.slice(0, -1), path.at(-1)]
    if (typeof step === 'string' && !isJsonObject(editor.at(parentPath))) {
      set(parentPath, { [step]: value })
      return
    }
    operations.push({ op: typeof step === 'number' ? 'replace' : 'add', path: pointer(path), value })
    editor.set(path, value)
  }

  function unset(path: Path): void {
    if (editor.at(path) === undefined) return
    operations.push({ op: 'remove', path: pointer(path) })
    editor.remove(path)
  }

  function insert(list: Path, at: number, value: Json): void {
    operations.push({ op: 'add', path: pointer([...list, at]), value })
    editor.add([...list, at], value)
  }

  function move(list: Path, from: number, to: number): void {
    operations.push({ op: 'move', from: pointer([...list, from]), path: pointer([...list, to]) })
    editor.move([...list, from], [...list, to])
  }

  function put(list: Path, key: string, value: Json): void {
    const items = listAt(list)
    const at = items.findIndex((item) => keyOfItem(item) === key)
    if (items.length === 0) set(list, [value])
    else if (at < 0) insert(list, items.length, value)
    else diff(items[at], value, items[at], [...list, at]).forEach(make)
  }

  function drop(list: Path, key: string): void {
    // A finalizer can be listed twice, so the items are removed from the end to keep the other positions valid.
    for (const [at, item] of [...listAt(list).entries()].reverse()) if (keyOfItem(item) === key) unset([...list, at])
  }

  function make(change: Change): void {
    const { path } = change
    if (change.op === 'set') set(path, change.value)
    else if (change.op === 'unset') unset(path)
    else if (change.op === 'put') put(path, change.key, change.value)
    else if (change.op === 'drop') drop(path, change.key)
    else if (change.op === 'move') move(path.slice(0, -1), change.from, Number(path.at(-1)))
    else insert(path.slice(0, -1), Number(path.at(-1)), change.value)
  }

  changes.forEach(make)
  return { operations, result: editor.document }
}
