import type { Value } from '../util/fields.js'
import { isJsonArray, isJsonObject } from '../util/json.js'
import { childOf, type Path } from './change.js'

/** The outermost paths of what was sent and not stored. The server also leaves out what is empty, which loses nothing. */
export function unstoredPaths(sent: Value, stored: Value, path: Path = []): Path[] {
  if (!sent || sent === stored) return []
  // Positions say nothing once a webhook has added an item.
  if (isJsonArray(sent) && isJsonArray(stored) && sent.length !== stored.length) return []
  const children = isJsonArray(sent) ? [...sent.entries()] : isJsonObject(sent) ? Object.entries(sent) : undefined
  if (children === undefined) return stored === undefined ? [path] : []
  const inner = children.flatMap(([step, child]) => unstoredPaths(child, childOf(stored, step), [...path, step]))
  return stored === undefined && inner.length > 0 ? [path] : inner
}
