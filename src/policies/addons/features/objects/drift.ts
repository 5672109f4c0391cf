import { isJsonArray, isJsonObject, type Json, jsonEquals, type RawObject } from '../../../../index.js'
import { hasAnnotation } from '../../kinds/names.js'
import type { ProfileSpec } from '../../kinds/spec.js'
import { Problem } from '../problem.js'
import type { Claim } from './claims.js'
import { IGNORE_DRIFT } from './marks.js'
import { matchesTarget } from './target.js'
import { childOf } from './wanted.js'

type Maybe = Json | undefined

export const FIELD_MANAGER = 'application/apply-patch'

function stepsOf(pointer: string): string[] {
  if (!pointer.startsWith('/')) throw new Problem(`driftExclusions: ${JSON.stringify(pointer)} must start with a slash`)
  return pointer
    .slice(1)
    .split('/')
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'))
}

/** `wanted`, but at this path, if it has one, whatever `live` has. */
function deferring(wanted: Maybe, live: Maybe, [step, ...rest]: readonly string[]): Maybe {
  if (step === undefined) return live
  if (childOf(wanted, step) === undefined) return wanted
  const child = deferring(childOf(wanted, step), childOf(live, step), rest)
  if (isJsonArray(wanted))
    return wanted.flatMap((item, at) => (String(at) !== step ? [item] : child === undefined ? [] : [child]))
  return isJsonObject(wanted) ? { ...wanted, [step]: child } : wanted
}

/**
 * The object to apply, with the excluded fields as they are in the cluster. Leaving them out instead would have the
 * server delete each one that nobody else had taken over yet.
 */
export function deferTo(
  all: ProfileSpec['driftExclusions'],
  object: RawObject,
  content: RawObject | undefined,
): RawObject {
  const exclusions = (all ?? []).filter(({ target }) => matchesTarget(target, object))
  const paths = exclusions.flatMap(({ paths }) => paths.map(stepsOf))
  if (content === undefined) return object
  const deferred = paths.reduce<Maybe>((result, path) => deferring(result, content, path), object) as RawObject
  const { apiVersion, kind, metadata } = object
  // Whatever is excluded, the object keeps its identity and its owner.
  const marks = (from: Readonly<Record<string, string>> = {}) =>
    Object.fromEntries(Object.entries(from).filter(([key]) => /^(projectsveltos\.io|kube-reckon)\//.test(key)))
  return {
    ...deferred,
    apiVersion,
    kind,
    metadata: {
      ...deferred.metadata,
      name: metadata.name,
      namespace: metadata.namespace,
      labels: { ...deferred.metadata.labels, ...marks(metadata.labels) },
      annotations: { ...deferred.metadata.annotations, ...marks(metadata.annotations) },
    },
  }
}

type Placed = Pick<Claim, 'site' | 'object' | 'live'>

export const withExclusions = ({ site, object, live }: Placed): RawObject =>
  deferTo(site.pass.spec.driftExclusions, object, live?.content)

/** Defaults and the fields of other managers do not count, nor do the empty values that a server leaves out. */
function covers(live: Maybe, wanted: Maybe): boolean {
  if (wanted === undefined || wanted === null) return true
  if (isJsonObject(wanted)) return Object.entries(wanted).every(([field, value]) => covers(childOf(live, field), value))
  if (!isJsonArray(wanted)) return live === wanted
  const items = isJsonArray(live) ? live : []
  return items.length === wanted.length && wanted.every((item, at) => covers(items[at], item))
}

/** Whether another manager holds as a whole, such as a Service's selector, what we want to be otherwise. */
function holdsWhole(fields: Maybe, live: Maybe, wanted: Maybe): boolean {
  if (!isJsonObject(fields) || typeof wanted !== 'object' || wanted === null) return false
  const children = Object.entries(fields)
  if (children.length === 0) return !jsonEquals(live, wanted)
  return children.some(
    ([key, inner]) =>
      key.startsWith('f:') && holdsWhole(inner, childOf(live, key.slice(2)), childOf(wanted, key.slice(2))),
  )
}

/** It errs towards yes, as where the server respells a quantity. That costs one apply which changes nothing. */
export function hasDrifted(claim: Placed): boolean {
  const { live, object } = claim
  if (hasAnnotation(object, IGNORE_DRIFT)) return false
  if (live?.content === undefined) return true
  const { status, ...wanted } = withExclusions(claim)
  const others = (live.latest.metadata.managedFields ?? []).filter(({ manager }) => manager !== FIELD_MANAGER)
  return !covers(live.content, wanted) || others.some(({ fieldsV1 }) => holdsWhole(fieldsV1, live.content, wanted))
}
