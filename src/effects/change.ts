import { fieldOf, isJsonArray, type Json } from '../util/json.js'
import { distinctBy } from '../util/lists.js'

/** Field names and list positions, from the top of an object. */
export type Path = readonly (string | number)[]

/**
 * One step of a draft. Unlike a JSON Patch it does not say which parents exist or where a condition stands in its
 * list, so changes from several drafts of one object still apply one after the other.
 */
export type Change =
  | { readonly op: 'set' | 'insert'; readonly path: Path; readonly value: Json }
  | { readonly op: 'unset'; readonly path: Path }
  /** Moves an item within one list, to the position at which `path` ends. */
  | { readonly op: 'move'; readonly path: Path; readonly from: number }
  /** `put` and `drop` change the conditions or finalizers at `path`, whose items are found by key. */
  | { readonly op: 'put'; readonly path: Path; readonly key: string; readonly value: Json }
  | { readonly op: 'drop'; readonly path: Path; readonly key: string }

export const FINALIZERS: Path = ['metadata', 'finalizers']
export const CONDITIONS: Path = ['status', 'conditions']

export const startsWith = (path: Path, prefix: Path): boolean => prefix.every((step, at) => path[at] === step)

/** The paths of the outermost lists in which these changes go by position. */
export function listsByPosition(changes: readonly Change[]): Path[] {
  const lists = changes.flatMap(({ path }) => {
    const depth = path.findIndex((step) => typeof step === 'number')
    return depth < 0 ? [] : [path.slice(0, depth)]
  })
  return distinctBy(lists, formatPath)
}

export const isKeyedList = (path: Path): boolean =>
  path.length === 2 && (startsWith(path, FINALIZERS) || startsWith(path, CONDITIONS))

/** A finalizer is its own key; a condition's is its type. */
export function keyOfItem(item: Json): string | undefined {
  const key = typeof item === 'string' ? item : fieldOf(item, 'type')
  return typeof key === 'string' ? key : undefined
}

export const childOf = (value: Json | undefined, step: string | number): Json | undefined =>
  typeof step === 'string' ? fieldOf(value, step) : isJsonArray(value) ? value[step] : undefined

export const valueAt = (value: Json | undefined, path: Path): Json | undefined => path.reduce(childOf, value)

/** The text of a path that goes one step further. */
const formatStep = (text: string, step: string | number): string =>
  typeof step === 'string' && /^[A-Za-z_][\w-]*$/.test(step)
    ? `${text}${text && '.'}${step}`
    : `${text}[${JSON.stringify(step)}]`

/** Formats a path, such as `spec.containers[0].image` or `metadata.labels["shop.example/plan"]`. */
export const formatPath = (path: Path): string => path.reduce(formatStep, '')

/** Whether a formatted path is `outer` or lies inside it. */
export const isWithin = (path: string, outer: string): boolean =>
  path === outer || path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`)

export const describeChange = (change: Change): string =>
  formatPath('key' in change ? [...change.path, change.key] : change.path)
