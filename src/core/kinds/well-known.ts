/** The kinds that loading, planning and simulating treat specially. */

import { groupOf, type TypeRef } from '../../effects/reference.js'
import type { ServedResource } from '../ports.js'

export const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' }

export const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' }

export const isNamespace = ({ apiVersion, kind }: TypeRef): boolean => kind === NAMESPACE.kind && apiVersion === 'v1'

/** Whether it is a CustomResourceDefinition of any version. */
export const isDefinition = (type: TypeRef): boolean => type.kind === CRD.kind && groupOf(type) === groupOf(CRD)

export const isEvent = ({ apiVersion, kind }: TypeRef): boolean => kind === 'Event' && apiVersion === 'v1'

/** Whether it is a workload that replaces its Pods when its template changes. */
export const rollsOut = (type: TypeRef): boolean =>
  groupOf(type) === 'apps' && ['Deployment', 'StatefulSet', 'DaemonSet'].includes(type.kind)

/** Whether its API group is one of those that Kubernetes keeps for itself. */
export const isInKubernetesGroup = (type: TypeRef): boolean => /^[^.]*$|\.k8s\.io$/.test(groupOf(type))

const comesFirst = (type: TypeRef): boolean => isDefinition(type) || isNamespace(type)

/** CRDs and Namespaces first, since they must exist before what is in them. The order is otherwise kept. */
export const inCreationOrder = <Item extends TypeRef>(objects: readonly Item[]): Item[] =>
  objects.filter(comesFirst).concat(objects.filter((object) => !comesFirst(object)))

/** The name of the CRD that defines a resource. */
export const definitionNameOf = (resource: ServedResource): string => `${resource.plural}.${groupOf(resource)}`
