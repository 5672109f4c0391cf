import * as E from 'fp-ts/lib/Either.js'
import {
  describeFieldErrors,
  digestOf,
  isJsonObject,
  type Json,
  type JsonObject,
  type RawObject,
  rawOf,
  splitApiVersion,
  type TypeRef,
  untypedKind,
} from '../../../../index.js'
import { Problem } from '../problem.js'
import type { SourceRef } from '../sources.js'

/** An object as its author wrote it, before any marks. */
export type Manifest = { readonly object: RawObject; readonly digest: string }

export type Wanted = Manifest & {
  readonly source: SourceRef
  /** It was made from Secret data. */
  readonly secret: boolean
  /** It is applied to the status subresource as well. */
  readonly withStatus: boolean
}

/** A field of an object, or an item of a list. */
export const childOf = (value: Json | undefined, step: string): Json | undefined =>
  typeof value === 'object' && value !== null && Object.hasOwn(value, step) ? Reflect.get(value, step) : undefined

const API_VERSION = /^([a-z0-9][-a-z0-9.]*\/)?[a-z0-9]+$/
const KIND = /^[A-Za-z][-A-Za-z0-9]*$/

export const isValidType = ({ apiVersion, kind }: TypeRef): boolean => API_VERSION.test(apiVersion) && KIND.test(kind)

/** Checks what the policy itself relies on. The server judges the rest. */
export function asManifest(document: JsonObject, place: string): Manifest {
  // Generated manifests are full of `creationTimestamp: null` and bare `labels:`.
  const fields = Object.entries(isJsonObject(document.metadata) ? document.metadata : {})
  const raw = { ...document, metadata: Object.fromEntries(fields.filter(([, value]) => value !== null)) } as RawObject
  const { apiVersion, kind } = raw
  if (typeof kind !== 'string' || !KIND.test(kind)) {
    throw new Problem(`${place}: an object has no valid kind`)
  }
  if (typeof apiVersion !== 'string' || !API_VERSION.test(apiVersion)) {
    throw new Problem(`${place}: a ${kind} has no valid apiVersion`)
  }
  const decoded = untypedKind(raw).decode(raw)
  if (E.isLeft(decoded)) throw new Problem(`${place}: in a ${kind}, ${describeFieldErrors(decoded.left)}`)
  if (raw.metadata.name === '') throw new Problem(`${place}: a ${kind} has no name`)
  return { object: rawOf(decoded.right), digest: digestOf(raw) }
}

export const groupOf = ({ apiVersion }: TypeRef): string => splitApiVersion(apiVersion).group

const BUILT_IN =
  /^([a-z]*|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)$/

export const isBuiltIn = (type: TypeRef): boolean => BUILT_IN.test(groupOf(type))

export const isNamespace = (type: TypeRef): boolean => type.kind === 'Namespace' && groupOf(type) === ''

export const isDefinition = (type: TypeRef): boolean =>
  type.kind === 'CustomResourceDefinition' && groupOf(type) === 'apiextensions.k8s.io'

export const defines = (definition: RawObject, type: TypeRef): boolean =>
  isDefinition(definition) &&
  childOf(definition.spec, 'group') === groupOf(type) &&
  childOf(childOf(definition.spec, 'names'), 'kind') === type.kind

/** What other objects live in. They are applied first, and deleted last. */
export const isContainer = (type: TypeRef): boolean => isNamespace(type) || isDefinition(type)
