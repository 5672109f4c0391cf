import { canonicalJson, type JsonObject } from '../util/json.js'

/** A cluster reached through a kubeconfig that a Secret of the home cluster holds. */
export type SecretConnection = {
  /** Without a key, the Secret's `kubeconfig` is used if it has one, and otherwise its first key. */
  readonly secret: { readonly namespace: string; readonly name: string; readonly key?: string }
  /** What messages, plans and the simulator call the cluster. By default the Secret's `namespace/name`. */
  readonly name?: string
  readonly impersonate?: Identity
}

/** The home cluster, as someone whom the operator may impersonate. */
export type HomeConnection = { readonly secret?: undefined; readonly impersonate: Identity }

export type Identity = { readonly user: string; readonly groups?: readonly string[] }

/** A configured cluster's name, or a kubeconfig Secret. Left out, it means the home cluster. */
export type Connection = string | SecretConnection | HomeConnection

export type TypeRef = { readonly apiVersion: string; readonly kind: string }

export type ObjectRef = TypeRef & {
  readonly namespace?: string
  readonly name: string
  readonly connection?: Connection
}

export type OwnerReference = TypeRef & {
  readonly name: string
  readonly uid: string
  readonly controller?: boolean
  readonly blockOwnerDeletion?: boolean
}

export type ObjectMeta = {
  readonly name: string
  readonly generateName?: string
  readonly namespace?: string
  readonly uid?: string
  readonly resourceVersion?: string
  readonly generation?: number
  readonly creationTimestamp?: string
  readonly deletionTimestamp?: string
  readonly deletionGracePeriodSeconds?: number
  readonly labels?: Readonly<Record<string, string>>
  readonly annotations?: Readonly<Record<string, string>>
  readonly finalizers?: readonly string[]
  readonly ownerReferences?: readonly OwnerReference[]
  readonly managedFields?: readonly JsonObject[]
}

/** What every object has, decoded or not. */
export type KubeObject = TypeRef & { readonly metadata: ObjectMeta }

/** An object as it crosses the wire. */
export type RawObject = KubeObject & JsonObject

export function splitApiVersion(apiVersion: string): { readonly group: string; readonly version: string } {
  const slash = apiVersion.indexOf('/')
  return { group: slash < 0 ? '' : apiVersion.slice(0, slash), version: apiVersion.slice(slash + 1) }
}

export const joinApiVersion = (group: string, version: string): string =>
  group === '' ? version : `${group}/${version}`

/** Where a server serves it: `/api/v1` or `/apis/apps/v1`. */
export const versionPath = (apiVersion: string): string =>
  `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`

/** The ids are cached, because every read and write asks for its connection's id several times. */
const connectionIds = new WeakMap<object, string>()

export function connectionId(connection: Connection | undefined): string {
  if (typeof connection !== 'object') return connection ?? ''
  const known = connectionIds.get(connection)
  if (known !== undefined) return known
  const id = canonicalJson(connection)
  connectionIds.set(connection, id)
  return id
}

/** Leaves out the fields that do not apply. */
export function refTo(
  { apiVersion, kind }: TypeRef,
  namespace: string | undefined,
  name: string,
  connection?: Connection,
): ObjectRef {
  if (connection === undefined) return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name }
  return namespace ? { apiVersion, kind, namespace, name, connection } : { apiVersion, kind, name, connection }
}

export const groupOf = ({ apiVersion }: TypeRef): string => apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')))

/** The id leaves the version out, because two versions of a kind are the same objects. */
export const kindId = (type: TypeRef, connection?: Connection): string =>
  `${connectionId(connection)}|${groupOf(type)}|${type.kind}`

export const isSameKind = (one: TypeRef, other: TypeRef): boolean =>
  one.kind === other.kind && (one.apiVersion === other.apiVersion || groupOf(one) === groupOf(other))

export type NamespacedName = { readonly namespace?: string; readonly name: string }

/** `namespace/name`, or the name alone outside a namespace. */
export const qualifiedName = ({ namespace, name }: NamespacedName): string =>
  namespace ? `${namespace}/${name}` : name

export const objectId = (ref: ObjectRef): string => `${kindId(ref, ref.connection)}|${qualifiedName(ref)}`

export const isSameObject = (one: ObjectRef, other: ObjectRef): boolean =>
  one.name === other.name &&
  (one.namespace || '') === (other.namespace || '') &&
  isSameKind(one, other) &&
  connectionId(one.connection) === connectionId(other.connection)

export function describeConnection(connection: Connection): string {
  if (typeof connection === 'string') return connection
  if (!connection.secret) return `home as ${connection.impersonate.user}`
  return connection.name ?? `of Secret ${qualifiedName(connection.secret)}`
}

/** The words to append to a description, which are none for the home cluster. */
export const inCluster = (connection: Connection | undefined): string =>
  connection === undefined ? '' : ` in cluster ${describeConnection(connection)}`

export const describeRef = (ref: ObjectRef): string => `${ref.kind} ${qualifiedName(ref)}${inCluster(ref.connection)}`

export const isPod = (type: TypeRef): boolean => type.kind === 'Pod' && type.apiVersion === 'v1'

export const isSecret = (type: TypeRef): boolean => type.kind === 'Secret' && type.apiVersion === 'v1'

/** Such as `Deployment.apps`. */
export const groupKind = (type: TypeRef): string => `${type.kind}.${groupOf(type)}`
