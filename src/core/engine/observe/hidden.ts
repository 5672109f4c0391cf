/** Tells apart the objects that a reader's own declaration leaves out from those that a cache selector hides from it. */
import { describeRef, type KubeObject, type ObjectRef } from '../../../effects/reference.js'
import type { Scope } from '../../ports.js'
import { matchesSelector } from '../../selectors.js'
import type { Failure } from './cell.js'
import type { OpenWatch } from './reads.js'

/** What the watch would cover without a cache selector. */
export const declaredScope = ({ source: { watched }, declaredSelector }: OpenWatch): Scope =>
  declaredSelector ? { ...watched, labels: declaredSelector } : watched

const matches = ({ labels = {} }: Scope, { metadata }: KubeObject): boolean => matchesSelector(labels, metadata.labels)

export const isDeclared = (object: KubeObject, watches: readonly OpenWatch[]): boolean =>
  watches.some((watch) => matches(declaredScope(watch), object))

export const isHidden = (object: KubeObject, watches: readonly OpenWatch[]): boolean =>
  isDeclared(object, watches) && !watches.some(({ source }) => matches(source.scope, object))

export function outsideCache(ref: ObjectRef): Failure {
  const message = `${describeRef(ref)} exists, but the cache selector of ${ref.kind} hides it. Label it, or widen that selector`
  return { reason: 'OutsideCache', message, safeMessage: message }
}
