/** Finds the Pods, workloads, claims and volumes that a deletion takes, by following their owners upwards. */

import * as E from 'fp-ts/lib/Either.js'
import { inCluster, kindId, type RawObject, type TypeRef } from '../../effects/reference.js'
import { distinctBy } from '../../util/lists.js'
import { getOrAdd } from '../../util/maps.js'
import { inBatches } from './discovery.js'
import type { LiveCluster } from './live-cluster.js'
import { WORKLOAD_KINDS } from './workloads.js'

const VOLUME = { apiVersion: 'v1', kind: 'PersistentVolume' }

/** By the uid of an owner, the metadata of its dependents. */
export type Dependents = ReadonlyMap<string | undefined, readonly RawObject[]>

/**
 * Lists what can be disrupted, then the kinds of its owners, and so on. Without a namespace it covers the whole cluster.
 * `mayBeOwned` says whether a kind's objects could go with the deleted one at all.
 */
export async function ownersOfDisruptable(
  { reader, connection, note }: LiveCluster,
  namespace: string | undefined,
  mayBeOwned: (type: TypeRef) => Promise<boolean>,
): Promise<Dependents> {
  const dependents = new Map<string | undefined, RawObject[]>()
  const asked = new Set<string>()
  const unread: string[] = []
  async function ownersIn({ apiVersion, kind }: TypeRef): Promise<TypeRef[]> {
    asked.add(kindId({ apiVersion, kind }))
    if (!(await mayBeOwned({ apiVersion, kind }))) return []
    const found = await reader.list(connection, { apiVersion, kind, namespace, metadataOnly: true })
    if (E.isLeft(found) && found.left.reason !== 'NotServed') unread.push(kind)
    return (E.isRight(found) ? found.right : []).flatMap((object) => {
      const owners = object.metadata.ownerReferences ?? []
      for (const { uid } of owners) getOrAdd(dependents, uid, () => []).push(object)
      return owners
    })
  }
  for (let kinds: readonly TypeRef[] = [...WORKLOAD_KINDS, VOLUME]; kinds.length > 0; ) {
    const owners = (await inBatches(kinds, ownersIn)).flat()
    kinds = distinctBy(owners, (owner) => kindId(owner)).filter((owner) => !asked.has(kindId(owner)))
  }
  if (unread.length > 0) {
    const what = `${unread.sort().join(', ')}${inCluster(connection)}`
    note('unfetched', `A deletion may disrupt more, by way of these kinds, which cannot be listed: ${what}.`, true)
  }
  return dependents
}

export function descendantsOf(dependents: Dependents, owner: string | undefined): RawObject[] {
  const found = new Set(dependents.get(owner))
  for (const { metadata } of found) for (const child of dependents.get(metadata.uid) ?? []) found.add(child)
  return [...found]
}
