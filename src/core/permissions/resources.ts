import { groupOf, isSameKind } from '../../effects/reference.js'
import { pluralOf } from '../kinds/crd.js'
import type { Kind } from '../kinds/kind.js'
import type { ServedResource } from '../ports.js'

/** A kind as RBAC names it. What is not known of it is left out. */
export type ApiResource = {
  /** `*` is every group. */
  readonly group: string
  /** A plural, or `*` for every resource. */
  readonly resource: string
  readonly namespaced?: boolean
  readonly subresources?: readonly string[]
}

export const EVERY_RESOURCE: ApiResource = { group: '*', resource: '*' }

export const includesResource = (wide: ApiResource, narrow: ApiResource): boolean =>
  (wide.group === '*' || wide.group === narrow.group) && (wide.resource === '*' || wide.resource === narrow.resource)

/** As kubectl spells it, such as `deployments.apps`. */
export const describeResource = ({ group, resource }: ApiResource): string =>
  group === '' || group === '*' ? resource : `${resource}.${group}`

export const resourceServedAs = (served: ServedResource): ApiResource => ({
  group: groupOf(served),
  resource: served.plural,
  namespaced: served.namespaced,
  subresources: served.subresources,
})

/** Goes by the kind's definition, or else by the resources that are known. Failing both, it guesses the plural. */
export function resourceOf(kind: Kind, known: readonly ServedResource[] = []): ApiResource {
  const named = { group: groupOf(kind), resource: pluralOf(kind) }
  if (kind.definition) {
    const { scope, scale } = kind.definition
    return { ...named, namespaced: scope === 'Namespaced', subresources: scale ? ['status', 'scale'] : ['status'] }
  }
  const served = known.find((each) => isSameKind(each, kind))
  return served ? resourceServedAs(served) : named
}
