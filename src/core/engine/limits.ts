/** Lets whoever runs an operator make its watches narrower than its author declared them. */
import { groupOf, isSameKind, type TypeRef } from '../../effects/reference.js'
import type { WatchDeclaration } from '../definitions/declarations.js'
import { type Kind, metadataOf } from '../kinds/kind.js'
import { allOf, type LabelSelector } from '../selectors.js'

export type KindLimit = {
  /** A kind, or its name with or without a group: `Secret`, `Deployment.apps`. */
  readonly kind: TypeRef | string
  /** In place of the operator's watch namespaces. */
  readonly namespaces?: readonly string[]
  /** Objects outside it read as absent. */
  readonly selector?: LabelSelector
  /** Reading more than `metadataOf` the kind is then an error. */
  readonly metadataOnly?: boolean
  /** Each object that is read is watched by itself. Listing the kind is then an error. */
  readonly byName?: boolean
}

export type CacheLimits = {
  /** For each declaration that names no namespace of its own. None means all. */
  readonly namespaces?: readonly string[]
  /** Where two set the same field of one kind, the later counts. */
  readonly kinds?: readonly KindLimit[]
}

const groupKind = (type: TypeRef): string => `${type.kind}.${groupOf(type)}`

export const isLimitOf = ({ kind: limited }: KindLimit, kind: TypeRef): boolean =>
  typeof limited === 'string'
    ? [kind.kind, groupKind(kind)].some((name) => name.toLowerCase() === limited.toLowerCase())
    : isSameKind(limited, kind)

export const limitOf = ({ kinds = [] }: CacheLimits, kind: TypeRef): Omit<KindLimit, 'kind'> =>
  Object.assign({}, ...kinds.filter((limit) => isLimitOf(limit, kind)))

/** The watches that stand in for one declaration, as far as it concerns `kind`. */
export function narrow(watch: WatchDeclaration, kind: Kind, limits: CacheLimits | undefined): WatchDeclaration[] {
  if (limits === undefined) return [watch]
  const { namespaces = limits.namespaces ?? [], selector, metadataOnly, byName } = limitOf(limits, kind)
  const narrowed: WatchDeclaration = {
    ...watch,
    kind: metadataOnly ? metadataOf(kind) : watch.kind,
    selector: selector ? allOf(watch.selector, selector) : watch.selector,
    byName: watch.byName || (byName && !watch.name),
  }
  const staysPut = namespaces.length === 0 || watch.namespace || kind.definition?.scope === 'Cluster'
  return staysPut ? [narrowed] : namespaces.map((namespace) => ({ ...narrowed, namespace }))
}
