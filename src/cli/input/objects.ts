import type { Written } from '../../adapters/plan/given.js'
import { isJsonArray, isJsonObject, type JsonObject } from '../../effects/json.js'
import { firstFew } from '../output.js'
import { filesAt, readSource } from './files.js'
import { jsonDocuments } from './json-documents.js'
import type { Document, Source, Warn } from './source.js'
import { yamlDocuments } from './yaml-documents.js'

/** As in kubectl, what is left where a file stops being JSON is read as YAML. */
export function* documentsIn(source: Source): Generator<Document> {
  const end = yield* jsonDocuments(source)
  yield* yamlDocuments(source.slice(end))
}

/** The items of a typed list, such as the server's `DeploymentList`, need not say what they are. */
function itemTypeOf({ apiVersion, kind }: JsonObject): JsonObject {
  const itemKind = String(kind).replace(/List$/, '')
  return itemKind === '' ? {} : { apiVersion, kind: itemKind }
}

function objectsIn({ value, place, itemPlaces }: Document, implied: JsonObject = {}): Written[] {
  if (!isJsonObject(value)) {
    const found = isJsonArray(value) ? 'a bare list; put it under "items" of a kind: List' : 'a single value'
    throw new Error(`${place}: expected an object with apiVersion and kind, but this is ${found}.`)
  }
  const object = value.kind === undefined && value.apiVersion === undefined ? { ...implied, ...value } : value
  const isList = typeof object.kind === 'string' && Object.hasOwn(object, 'items')
  if (isList) {
    const items = object.items ?? []
    if (!isJsonArray(items)) throw new Error(`${place}: ${object.kind}: items is not a list.`)
    const itemType = itemTypeOf(object)
    return items.flatMap((item, at) =>
      objectsIn({ value: item, place: itemPlaces[at] ?? place, itemPlaces: [] }, itemType),
    )
  }
  const missing = ['apiVersion', 'kind'].filter((field) => typeof object[field] !== 'string' || object[field] === '')
  if (missing.length > 0) throw new Error(`${place}: the object has no ${missing.join(' and no ')}.`)
  return [{ object, place }]
}

/** What `plan -o json` prints is read as the list of its objects. */
function unwrapPlan(document: Document): Document {
  const { value } = document
  const isPlan = isJsonObject(value) && value.kind === undefined && typeof value.settled === 'boolean'
  return isPlan ? { ...document, value: { kind: 'List', items: value.objects ?? null } } : document
}

export type FileFlags = { readonly filename: readonly string[]; readonly recursive?: boolean }

/** The objects in the files of `-f`, in order. Each has an `apiVersion` and a `kind`; the rest is not checked. */
export async function readObjects({ filename, recursive = false }: FileFlags, warn: Warn): Promise<Written[]> {
  const warnOfFiles = firstFew(warn, 'warnings about the files')
  const found: Written[][] = []
  for (const path of new Set(filename)) {
    for (const file of await filesAt(path, recursive)) {
      for (const document of documentsIn(await readSource(file, warnOfFiles))) {
        if (document.value !== null) found.push(objectsIn(unwrapPlan(document)))
      }
    }
  }
  // An empty List says that there is nothing. No text at all is more often a pipe whose writer failed.
  if (found.length === 0) throw new Error(`${filename.join(', ').replace(/^-$/, 'stdin')}: there is no object to read.`)
  return found.flat()
}
