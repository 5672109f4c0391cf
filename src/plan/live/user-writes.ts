/** The writes that the user asks for in a live plan: applying files, and deletions. */

import * as E from 'fp-ts/lib/Either.js'
import type { ApiReply, WriteRequest } from '../../core/ports.js'
import { inCluster, type RawObject } from '../../effects/reference.js'
import type { ApiServer } from '../../simulator/server/index.js'
import { withMetadata } from '../../simulator/server/index.js'
import { annotationOf, withAnnotation } from '../annotations.js'
import { type DeleteRequest, isSpelled } from '../deletion.js'
import { LAST_APPLIED } from '../edits.js'
import { errorIn, FILE_MANAGER, type Given, refIn, withoutRepeats } from '../given.js'
import { batchesOf, type Loading, refusalOf, scoped, warnOfDropped } from '../load.js'
import type { Deletion } from '../types.js'
import type { LiveBacking } from './backing.js'
import { inBatches, servedKinds } from './discovery.js'

const CLIENT_SIDE_MANAGER = 'kubectl-client-side-apply'

/** Sends a request as a person, whom the operator's RBAC does not bind. */
async function send(backing: LiveBacking, cluster: string | undefined, request: WriteRequest): Promise<ApiReply> {
  const connection = backing.connectionTo(cluster)
  await backing.prepare(connection, request)
  return backing.serve(connection, request, () => backing.mirrorOf(connection).live.fetched.server.request(request))
}

/** As kubectl does on its first server-side apply: what a client-side apply set becomes its own. */
function takeOverFromClientSide(server: ApiServer, live: RawObject): void {
  const entries = live.metadata.managedFields ?? []
  const has = (name: string) => entries.some(({ manager }) => manager === name)
  if (!has(CLIENT_SIDE_MANAGER) || has(FILE_MANAGER)) return
  const managedFields = entries.map((entry) =>
    entry.manager === CLIENT_SIDE_MANAGER ? { ...entry, manager: FILE_MANAGER, operation: 'Apply' } : entry,
  )
  server.adopt(withMetadata(live, { managedFields }))
}

/** A file that was saved from a cluster names an identity and a version, which must not act as preconditions. */
function requestFor({ object, ref }: Given, live: RawObject | undefined): WriteRequest {
  const { uid, resourceVersion, generation, creationTimestamp, managedFields, ...metadata } = object.metadata
  const body = withAnnotation({ ...object, metadata }, LAST_APPLIED, live && annotationOf(live, LAST_APPLIED))
  if (ref.name === '') return { verb: 'create', object: body, fieldManager: FILE_MANAGER }
  return { verb: 'patch', target: ref, patch: { type: 'apply', body, force: true }, fieldManager: FILE_MANAGER }
}

async function fetchFor(loading: Loading, backing: LiveBacking, unscoped: Given): Promise<Given> {
  const mirror = backing.mirrorOf(backing.connectionTo(unscoped.ref.connection))
  const unknownKind = await mirror.meet(() => mirror.needKind(unscoped.ref))
  if (unknownKind) throw errorIn(unscoped, unknownKind.message)
  const given = scoped(loading, unscoped)
  await backing.prepare(mirror.live.connection, requestFor(given, undefined))
  // The collector would take an owner that was never fetched for one that is gone.
  for (const owner of given.object.metadata.ownerReferences ?? [])
    await mirror.meet(() => mirror.needObject({ ...owner, namespace: given.ref.namespace }, 'metadata'))
  return given
}

async function applyFile(loading: Loading, backing: LiveBacking, given: Given): Promise<Given> {
  const { server } = loading.simulation.on(given.ref.connection)
  const live = server.find(given.ref)
  if (live) takeOverFromClientSide(server, live)
  const request = requestFor(given, live)
  const reply = await send(backing, given.ref.connection, request)
  if (E.isLeft(reply)) throw refusalOf(loading, given, reply.left)
  const stored = reply.right.body as RawObject
  const { status, metadata, ...content } = given.object
  warnOfDropped(loading, given, content, stored)
  return { ...given, ref: refIn(given.ref.connection, stored) }
}

/** As `kubectl apply --server-side --force-conflicts`. */
export async function applyFiles(loading: Loading, backing: LiveBacking, all: readonly Given[]): Promise<Given[]> {
  const applied: Given[] = []
  for (const batch of batchesOf(all)) {
    const fetched = await inBatches(batch, (given) => fetchFor(loading, backing, given))
    for (const given of withoutRepeats(fetched, loading.warn)) applied.push(await applyFile(loading, backing, given))
  }
  return applied
}

/** Fetches the object that a deletion names, if there is one. */
export async function fetchTarget(backing: LiveBacking, deletion: Deletion): Promise<void> {
  const { kind, name, namespace = 'default', cluster } = deletion
  const mirror = backing.mirrorOf(backing.connectionTo(cluster))
  const known = mirror.live.fetched.server.resources().filter((resource) => isSpelled(kind, resource))
  const candidates = known.length > 0 ? known : await servedKinds(mirror.live, kind.split(/\.(.*)/).slice(1, 2))
  for (const resource of candidates.filter((each) => isSpelled(kind, each))) {
    const failure = await mirror.meet(() => mirror.needObject({ ...resource, namespace, name }, 'whole'))
    if (!failure || failure.reason === 'NotServed') continue
    throw new Error(`Cannot delete ${kind}/${name}${inCluster(cluster)}: ${failure.message}`)
  }
}

export const deleteLive = (backing: LiveBacking, request: DeleteRequest): Promise<ApiReply> =>
  send(backing, request.target.connection, request)
