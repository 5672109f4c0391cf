/** Finds what a target names. Every read is a `try`, so that one bad target holds up no other. */
import * as E from 'fp-ts/lib/Either.js'
import {
  apiGroup,
  fieldOf,
  isJsonArray,
  type Kind,
  type KubeObject,
  metadataOf,
  type ObjectRef,
  rawOf,
  type TypeRef,
  untypedKind,
  type View,
} from '../../entry/index.js'
import type { Target } from './kind.js'

export type Workload =
  /** With `losesClaims`, Kubernetes would delete its volume claims if it were scaled to 0. */
  | { readonly state: 'found'; readonly object: KubeObject; readonly losesClaims: boolean }
  /** The kind exists, and the object does not. */
  | { readonly state: 'missing'; readonly why: string; readonly ref: ObjectRef }
  | { readonly state: 'unserved' | 'invalid' | 'unreadable'; readonly why: string }

type Resource = { readonly kind: Kind; readonly isScalable: boolean }

export const MAY_DELETE_CLAIMS = 'kube-reckon/idler-may-delete-claims'

const isStatefulSet = ({ apiVersion, kind }: TypeRef): boolean => apiVersion === 'apps/v1' && kind === 'StatefulSet'

function losesClaims(object: KubeObject): boolean {
  if (!isStatefulSet(object) || object.metadata.annotations?.[MAY_DELETE_CLAIMS] === 'true') return false
  const { spec } = rawOf(object)
  const templates = fieldOf(spec, 'volumeClaimTemplates')
  const whenScaled = fieldOf(fieldOf(spec, 'persistentVolumeClaimRetentionPolicy'), 'whenScaled')
  return whenScaled === 'Delete' && isJsonArray(templates) && templates.length > 0
}

function findResource(view: View, group: string, resource: string): Resource | Workload {
  const discovered = view.tryLoad(apiGroup, { group })
  if (E.isLeft(discovered)) return { state: 'unreadable', why: discovered.left.message }
  const versions = discovered.right.resources.filter(({ plural }) => plural === resource)
  const scalable = versions.find(({ subresources }) => subresources.includes('scale'))
  const served = scalable ?? versions[0]
  if (!served) return { state: 'unserved', why: 'the server has no such resource (name a plural and its group)' }
  // Otherwise the right to make an Idler in one namespace would reach the whole cluster.
  if (!served.namespaced) return { state: 'invalid', why: `${served.kind} is not namespaced` }
  const kind = isStatefulSet(served) ? untypedKind(served) : metadataOf(untypedKind(served))
  return { kind, isScalable: scalable !== undefined }
}

function findObject(view: View, kind: Kind, namespace: string, name: string): Workload {
  const ref = { apiVersion: kind.apiVersion, kind: kind.kind, namespace, name }
  const object = view.tryGet(kind, ref)
  if (E.isLeft(object)) return { state: 'unreadable', why: object.left.message }
  if (object.right) return { state: 'found', object: object.right, losesClaims: losesClaims(object.right) }
  // The discovery data from `apiGroup` may be a minute old, so the kind is checked again.
  if (!view.served(kind)) return { state: 'unserved', why: `the server no longer has the kind ${kind.kind}` }
  return { state: 'missing', why: 'it does not exist', ref }
}

/** Finds targets in a namespace. Each resource is looked up once, however many targets name it. */
export function workloadsIn(view: View, namespace: string): (target: Target, isRecorded: boolean) => Workload {
  const resources = new Map<string, Resource | Workload>()
  return ({ group = '', resource, name }, isRecorded) => {
    if (!resource || !name) return { state: 'invalid', why: 'a target needs both a resource and a name' }
    const id = `${group}/${resource}`
    const found = resources.get(id) ?? findResource(view, group, resource)
    resources.set(id, found)
    if ('state' in found) return found
    const { kind, isScalable } = found
    // A recorded size is not given up because the subresource has gone for a while.
    if (!isScalable && !isRecorded) return { state: 'invalid', why: `${kind.kind} has no scale subresource` }
    return findObject(view, kind, namespace, name)
  }
}
