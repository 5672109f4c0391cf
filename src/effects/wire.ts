import { type Json, toJson } from '../util/json.js'
import { formatPath, type Path } from './change.js'
import { RuleError } from './mistakes.js'

/** The search ends at this depth, which no real object reaches. A cycle is left for `toJson` to report. */
const DEEPEST = 200

/** JSON makes `{}` of these. */
const OPAQUE = [Map, Set, Promise, RegExp, Error, ArrayBuffer]

/** The path of the first value that JSON would leave out or turn into something else. */
function firstLoss(value: unknown, depth: number): Path | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : []
  if (typeof value === 'function' || typeof value === 'symbol') return []
  if (typeof value !== 'object' || value === null || depth === DEEPEST) return undefined
  if (value.constructor !== Object) {
    if (value instanceof Date) return firstLoss(Number(value), depth)
    if (ArrayBuffer.isView(value)) return []
    if (Array.isArray(value) && value.includes(undefined)) return [value.indexOf(undefined)]
  }
  if (typeof (value as { toJSON?: unknown }).toJSON === 'function') return undefined
  if (value.constructor !== Object && OPAQUE.some((type) => value instanceof type)) return []
  for (const field of Object.keys(value)) {
    const rest = firstLoss(value[field as keyof typeof value], depth + 1)
    if (rest) return [Array.isArray(value) ? Number(field) : field, ...rest]
  }
  return undefined
}

/**
 * Does what `toJson` does for a value that is to be written at `path`, but throws if JSON would lose a part of it. The
 * server takes a `null` for "use the default", so a NaN would silently reset its field.
 */
export function toWire(value: unknown, kind: string, path: Path = []): Json {
  const loss = firstLoss(value, 0)
  if (loss === undefined) return toJson(value)
  throw new RuleError(
    `A ${kind} cannot be written, because JSON cannot hold its ${formatPath([...path, ...loss])}. ` +
      'It is NaN, infinite, an invalid Date, undefined in a list, a function, bytes, a Map, a Set, a promise or the like.',
  )
}
