/** A workload or Pod that the files give twice: first as it runs, and then as it is to be. */

import * as E from 'fp-ts/lib/Either.js'
import type { Change } from '../adapters/simulator/environment.js'
import type { ApiFailure } from '../core/ports.js'
import { groupOf, isPod, type RawObject } from '../effects/reference.js'
import { type ApiServer, at, listAt, withValueAt } from '../simulator/server/index.js'
import { type JsonObject, jsonEquals, parseJson } from '../util/json.js'
import { annotationOf } from './annotations.js'
import { FILE_MANAGER, type Given } from './given.js'

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration'

/** What an autoscaler, `kubectl scale` and `kubectl rollout restart` write. Manifests seldom have these fields. */
const SET_BY_OTHERS = [
  ['spec', 'replicas'],
  ['spec', 'template', 'metadata', 'annotations', 'kubectl.kubernetes.io/restartedAt'],
]

export const isEditedWorkload = ({ original, ref }: Given): boolean =>
  original !== undefined && (groupOf(ref) === 'apps' || (groupOf(ref) === 'batch' && ref.kind === 'Job'))

/**
 * An apply leaves alone a field that it does not give, unless the last apply gave it. This is for a manifest that
 * follows a dump: the dump has a uid, and an edited copy of it would have a resourceVersion.
 */
export function asApplied({ object, original }: Given): RawObject {
  if (original?.metadata.uid === undefined || object.metadata.resourceVersion !== undefined) return object
  const lastApplied = parseJson(annotationOf(original, LAST_APPLIED) ?? '{}')
  return SET_BY_OTHERS.filter(
    (path) =>
      at(original, ...path) !== undefined && [object, lastApplied].every((each) => at(each, ...path) === undefined),
  ).reduce((edited, path) => withValueAt(edited, path, at(original, ...path)), object)
}

/** Loading replaces an object whatever it was, but a cluster refuses to change a selector or a claim template. */
export function refusalOfEdit(server: ApiServer, { object, ref }: Given): ApiFailure | undefined {
  const stored = server.find(ref) as RawObject
  // An object with another uid takes the place of the first. A Job's manifest lacks the selector that the server made.
  if (ref.kind === 'Job' || (object.metadata.uid ?? stored.metadata.uid) !== stored.metadata.uid) return undefined
  const body = { ...stored, spec: object.spec }
  const reply = server.request({ verb: 'update', target: ref, body, fieldManager: 'kubectl', dryRun: true })
  return E.isLeft(reply) ? reply.left : undefined
}

/**
 * The change of a Pod's images, which is the one edit of a Pod that restarts anything. Containers are matched by name,
 * since a manifest lacks the sidecars that were injected.
 */
export function imageChangeOf(server: ApiServer, { original, object, ref }: Given): Change[] {
  const after = original && isPod(ref) && object.metadata.uid === original.metadata.uid && server.find(ref)
  if (!after) return []
  const withFormerImages = (pod: RawObject, list: string): RawObject => {
    const former = new Map(listAt(original.spec, list).map((each) => [at(each, 'name'), at(each, 'image')]))
    const containers = listAt(pod.spec, list).map((each) => ({
      ...(each as JsonObject),
      image: former.get(at(each, 'name')) ?? at(each, 'image'),
    }))
    return containers.length > 0 ? withValueAt(pod, ['spec', list], containers) : pod
  }
  const before = ['initContainers', 'containers'].reduce(withFormerImages, after)
  return jsonEquals(before, after) ? [] : [{ cluster: ref.connection, actor: FILE_MANAGER, before, after }]
}
