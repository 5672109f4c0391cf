/** What an object's `apiVersion`, `kind` and name tell. */
import {
  fieldOf,
  joinApiVersion,
  type ObjectRef,
  type RawObject,
  splitApiVersion,
  type TypeRef,
} from '../../../../entry/index.js'

export const API_VERSION = /^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9]+$/
export const KIND = /^[A-Za-z][-A-Za-z0-9]*$/

export const isValidType = ({ apiVersion, kind }: TypeRef): boolean => API_VERSION.test(apiVersion) && KIND.test(kind)

export const groupOf = ({ apiVersion }: TypeRef): string => splitApiVersion(apiVersion).group

const BUILT_IN =
  /^([a-z]*|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/

export const isBuiltIn = (type: TypeRef): boolean => BUILT_IN.test(groupOf(type))

export const isNamespace = (type: TypeRef): boolean => type.kind === 'Namespace' && groupOf(type) === ''

export const isDefinition = (type: TypeRef): boolean =>
  type.kind === 'CustomResourceDefinition' && groupOf(type) === 'apiextensions.k8s.io'

export const defines = (definition: RawObject, type: TypeRef): boolean =>
  isDefinition(definition) &&
  fieldOf(definition.spec, 'group') === groupOf(type) &&
  fieldOf(fieldOf(definition.spec, 'names'), 'kind') === type.kind

/** Namespaces and CRDs contain other objects, so they are applied first and deleted last. */
export const isNamespaceOrCrd = (type: TypeRef): boolean => isNamespace(type) || isDefinition(type)

/** As the inventory spells it: `Deployment.v1.apps`, or `Service.v1.` in the core group. */
export function kindOfType({ apiVersion, kind }: TypeRef): string {
  const { group, version } = splitApiVersion(apiVersion)
  return `${kind}.${version}.${group}`
}

export function typeOfKind(text: string): TypeRef {
  const [kind = '', version = '', ...group] = text.split('.')
  return { apiVersion: joinApiVersion(group.join('.'), version), kind }
}

export const distinctKinds = (kinds: readonly string[]): string[] => [...new Set(kinds)].sort()

/** Identifies an object in a cluster, whatever the version of its kind. */
export const objectKey = (ref: ObjectRef): string => `${ref.kind}.${groupOf(ref)} ${ref.namespace ?? ''}/${ref.name}`
