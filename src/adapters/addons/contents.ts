/** What a cluster serves, and what lives in a Namespace or under a CRD. */
import * as E from 'fp-ts/lib/Either.js'
import { CRD } from '../../core/kinds/well-known.js'
import type { Scope, ServedResource } from '../../core/ports.js'
import { HandlerError } from '../../core/thrown.js'
import { refOf } from '../../effects/origin.js'
import { type Connection, groupOf, kindId, type RawObject, type TypeRef } from '../../effects/reference.js'
import { objectKey, type Parent } from '../../policies/addons/features/objects/declarations.js'
import { distinctBy } from '../../util/lists.js'
import { type Script, send, unlessForbidden } from './script.js'

/** Groups that are always discovered, because a simulated server has no APIServices to list them. */
const BUILT_IN_GROUPS = [
  ...['', 'apps', 'autoscaling', 'batch', 'policy'],
  ...['coordination', 'discovery', 'networking', 'rbac.authorization', 'resource', 'storage'].map(
    (name) => `${name}.k8s.io`,
  ),
]

const API_SERVICE = { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' }

/** The preferred version of each kind comes first. */
export function* servedIn(connection: Connection | undefined, group: string): Script<readonly ServedResource[]> {
  const { resources } = yield* send(connection, { verb: 'discover', group })
  return resources as readonly ServedResource[]
}

export function* listMetadata(connection: Connection | undefined, scope: Scope): Script<readonly RawObject[]> {
  const reply = yield [connection, { verb: 'list', scope: { ...scope, metadataOnly: true } }]
  if (E.isRight(reply)) return reply.right.body.items as readonly RawObject[]
  // Some kinds are only ever created, and are not stored.
  if (reply.left.code === 405) return []
  throw new HandlerError(reply.left.reason, reply.left.message)
}

/** The names of both APIServices and CRDs are a word, a dot and the group. */
const groupIn = (name: string): string => name.slice(name.indexOf('.') + 1)

export function* allServed(connection: Connection | undefined): Script<ServedResource[]> {
  const named = [...(yield* listMetadata(connection, API_SERVICE)), ...(yield* listMetadata(connection, CRD))]
  const resources: ServedResource[] = []
  for (const group of new Set([...BUILT_IN_GROUPS, ...named.map(({ metadata }) => groupIn(metadata.name))])) {
    // The metrics API stores nothing and its server is often down, so it must not block a deletion.
    if (!group.endsWith('metrics.k8s.io')) resources.push(...(yield* servedIn(connection, group)))
  }
  return resources
}

/** Objects of these kinds do not keep a Namespace: they are transient, or cannot be listed. */
const TRANSIENT_KINDS = [
  'Event.',
  'Event.events.k8s.io',
  'Lease.coordination.k8s.io',
  'Binding.',
  'LocalSubjectAccessReview.authorization.k8s.io',
]

/** Kubernetes puts these in every namespace. */
const IN_EVERY_NAMESPACE = ['ServiceAccount default', 'ConfigMap kube-root-ca.crt']

/** Kubernetes marks the Endpoints that it keeps for a Service, but gives them no owner. */
const followsService = ({ kind, metadata }: RawObject): boolean =>
  kind === 'Endpoints' &&
  Object.keys({ ...metadata.labels, ...metadata.annotations }).some((key) => key.startsWith('endpoints.kubernetes.io/'))

const staysBehind = (object: RawObject, except: ReadonlySet<string>): boolean =>
  !object.metadata.deletionTimestamp && !except.has(objectKey(refOf(object)))

/** One version of each kind that can be in a Namespace. Undefined if RBAC forbids listing the CRDs or APIServices. */
export function* namespacedKinds(connection: Connection | undefined): Script<TypeRef[] | undefined> {
  const kinds = (yield* unlessForbidden(allServed(connection)))?.filter(({ namespaced }) => namespaced)
  return kinds && distinctBy(kinds, (kind) => kindId(kind))
}

function* isNamespaceOccupied(
  { connection, name: namespace, except }: Parent,
  kinds: readonly TypeRef[],
): Script<boolean> {
  const going = new Set(except)
  // An object whose owners are all in the namespace goes or stays with them, and they are judged by themselves.
  const namespaced = new Set(kinds.map((kind) => kindId(kind)))
  const followsOwners = ({ metadata: { ownerReferences: owners = [] } }: RawObject): boolean =>
    owners.length > 0 && owners.every((owner) => namespaced.has(kindId(owner)))
  const counts = (object: RawObject): boolean =>
    staysBehind(object, going) &&
    !followsService(object) &&
    !IN_EVERY_NAMESPACE.includes(`${object.kind} ${object.metadata.name}`) &&
    !followsOwners(object)
  for (const { apiVersion, kind } of kinds.filter(
    (each) => !TRANSIENT_KINDS.includes(`${each.kind}.${groupOf(each)}`),
  )) {
    if ((yield* listMetadata(connection, { apiVersion, kind, namespace })).some(counts)) return true
  }
  return false
}

function* isDefinitionInUse({ connection, name, except }: Parent): Script<boolean> {
  const group = groupIn(name)
  const served = (yield* servedIn(connection, group)).find(({ plural }) => `${plural}.${group}` === name)
  // A CRD that serves no version may still have objects in storage.
  if (served === undefined) return true
  const going = new Set(except)
  const objects = yield* listMetadata(connection, { apiVersion: served.apiVersion, kind: served.kind })
  return objects.some((object) => staysBehind(object, going))
}

/** Whether deleting the Namespace or CRD would delete anything else. Null if RBAC forbids finding out. */
export function* hasOccupants(parent: Parent, kinds: readonly TypeRef[] | undefined): Script<boolean | null> {
  const search = parent.kind === 'Namespace' ? kinds && isNamespaceOccupied(parent, kinds) : isDefinitionInUse(parent)
  return (search && (yield* unlessForbidden(search))) ?? null
}
