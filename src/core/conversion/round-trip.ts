import * as E from 'fp-ts/lib/Either.js'
import { formatPath, isWithin, type Path, valueAt } from '../../effects/change.js'
import type { RawObject } from '../../effects/reference.js'
import { isJsonArray, isJsonObject, type Json } from '../../util/json.js'
import { stringifyJson } from '../../util/json-text.js'
import type { Kind, OtherVersion } from '../kinds/kind.js'
import { messageOf } from '../thrown.js'
import { withoutNotes } from './convert.js'
import { convertOnce, directionsOf, normalized } from './step.js'

function scalarPaths(value: Json | undefined, path: Path): Path[] {
  if (isJsonArray(value)) return value.flatMap((item, at) => scalarPaths(item, [...path, at]))
  if (isJsonObject(value))
    return Object.entries(value).flatMap(([field, inner]) => scalarPaths(inner, [...path, field]))
  return value === undefined ? [] : [path]
}

const withAnyIndex = (path: string): string => path.replace(/\[\d+\]/g, '[*]')

function normalizedRaw(kind: Kind, object: RawObject): RawObject | undefined {
  const decoded = kind.decode(object)
  return E.isRight(decoded) ? normalized(kind, decoded.right) : undefined
}

function problemWith(hub: Kind, version: OtherVersion, object: RawObject): string | undefined {
  const { toHub, fromHub } = directionsOf(hub, version)
  const [forth, back] = object.apiVersion === hub.apiVersion ? [fromHub, toHub] : [toHub, fromHub]
  const before = normalizedRaw(forth.from, object)
  if (before === undefined) return undefined
  const after = convertOnce(back, convertOnce(forth, before))
  const lost = scalarPaths(before, []).find(
    (path) =>
      valueAt(before, path) !== valueAt(after, path) &&
      !version.lossy?.some((listed) => isWithin(withAnyIndex(formatPath(path)), listed)),
  )
  if (lost === undefined) return undefined
  const [from, to] = [forth.from.definition?.version, forth.to.definition?.version]
  const [was, is] = [before, after].map((each) => stringifyJson(valueAt(each, lost)))
  return (
    `A round trip from ${from} to ${to} and back ${is === undefined ? 'loses' : 'changes'} ${formatPath(lost)}: ` +
    `it was ${was}${is === undefined ? '' : `, and is ${is}`}. Correct ${forth.name} or ${back.name}, or, ` +
    `if ${to} cannot hold that field, add '${withAnyIndex(formatPath(lost))}' to lossy.`
  )
}

/**
 * What goes wrong when an object of any of the hub's versions is converted and converted back by the functions alone,
 * with no annotation to help them. Undefined if nothing does, or if the object is not valid to begin with.
 */
export function roundTripProblem(hub: Kind, object: RawObject): string | undefined {
  for (const version of hub.definition?.otherVersions ?? []) {
    if (object.apiVersion !== hub.apiVersion && object.apiVersion !== version.kind.apiVersion) continue
    const problem = E.getOrElseW(messageOf)(
      E.tryCatch(() => problemWith(hub, version, withoutNotes(object)), E.toError),
    )
    if (problem !== undefined) return `${hub.kind}: ${problem}`
  }
  return undefined
}
