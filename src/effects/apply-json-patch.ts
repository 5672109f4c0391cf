import { isJsonArray, isJsonObject, type Json, jsonEquals } from '../util/json.js'
import { parseJsonOrThrow, stringifyJson } from '../util/json-text.js'
import { childOf, type Path } from './change.js'
import { JsonEditor } from './json-editor.js'
import type { PatchOperation } from './json-patch.js'

const INAPPLICABLE = new Error('The operation does not apply')

/** Each copy of a value into itself doubles it. This is the API server's limit too. */
const MOST_COPIED_BYTES = 3 * 2 ** 20

const stepsOf = (pointer: string): readonly string[] => {
  if (pointer !== '' && !pointer.startsWith('/')) throw INAPPLICABLE
  return pointer
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
}

function indexOf(step: string, length: number): number {
  const index = /^-?\d+$/.test(step) ? Number(step) : length
  if (index >= length || index < -length) throw INAPPLICABLE
  return index < 0 ? index + length : index
}

/** Follows a pointer through the document. A place to add at may lie just past the end of a list. */
function pathOf(document: Json, pointer: string, isToAdd = false): Path {
  let parent: Json | undefined = document
  return stepsOf(pointer).map((text, depth, { length }) => {
    const mayAppend = isToAdd && depth === length - 1
    let step: string | number = text
    if (isJsonArray(parent))
      step = mayAppend && text === '-' ? parent.length : indexOf(text, parent.length + Number(mayAppend))
    else if (!isJsonObject(parent)) throw INAPPLICABLE
    parent = childOf(parent, step)
    return step
  })
}

/** A document while a patch is applied to it. */
class Patching {
  readonly editor: JsonEditor
  private copiedBytes = 0

  constructor(document: Json) {
    this.editor = new JsonEditor(document)
  }

  perform(operation: PatchOperation): void {
    if (this.copiedBytes > MOST_COPIED_BYTES) throw INAPPLICABLE
    const { path } = operation
    switch (operation.op) {
      case 'add':
        this.add(path, operation.value)
        break
      case 'replace':
        this.editor.set(pathOf(this.editor.document, path), operation.value)
        break
      case 'remove':
        this.take(path)
        break
      case 'copy':
        this.add(path, this.copy(operation.from))
        break
      case 'move':
        this.add(path, this.take(operation.from))
        break
      case 'test':
        if (!jsonEquals(this.read(path), operation.value)) throw INAPPLICABLE
    }
  }

  private read(pointer: string): Json {
    return this.editor.at(pathOf(this.editor.document, pointer)) ?? null
  }

  private add(pointer: string, value: Json): void {
    this.editor.add(pathOf(this.editor.document, pointer, true), value)
  }

  private take(pointer: string): Json {
    const path = pathOf(this.editor.document, pointer)
    const value = this.editor.at(path)
    if (value === undefined) throw INAPPLICABLE
    this.editor.remove(path)
    return value
  }

  /** The copy shares nothing with its source, which the editor may yet change in place. */
  private copy(pointer: string): Json {
    const text = stringifyJson(this.read(pointer))
    this.copiedBytes += text.length
    return parseJsonOrThrow(text)
  }
}

/**
 * RFC 6902 as Kubernetes has it: a negative index counts from the end, and `replace` adds a missing field. The result
 * shares with `document` all that is left alone. It is `undefined` if a path leads nowhere, a `test` fails, or
 * an operation comes after 3 MiB have been copied.
 */
export function applyJsonPatch(document: Json, operations: readonly PatchOperation[]): Json | undefined {
  try {
    const patching = new Patching(document)
    for (const operation of operations) patching.perform(operation)
    return patching.editor.document
  } catch (error) {
    if (error === INAPPLICABLE) return undefined
    throw error
  }
}
