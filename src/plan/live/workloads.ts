/** What a live plan must fetch so that Kubernetes' own controllers can answer a write. */

import * as E from 'fp-ts/lib/Either.js'
import type { Scope } from '../../core/ports.js'
import { inCluster, isSameKind, type TypeRef } from '../../effects/reference.js'
import { inBatches } from './discovery.js'
import type { LiveCluster } from './live-cluster.js'

const typesOf = (apiVersion: string, ...kinds: readonly string[]): TypeRef[] =>
  kinds.map((kind) => ({ apiVersion, kind }))

export const WORKLOAD_KINDS = [
  ...typesOf('apps/v1', 'Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet'),
  ...typesOf('batch/v1', 'Job', 'CronJob'),
  ...typesOf('v1', 'Pod', 'PersistentVolumeClaim'),
]

/** The other kinds of a namespace that the controllers read or write. */
const RELATED_KINDS = [
  ...typesOf('apps/v1', 'ControllerRevision'),
  ...typesOf('policy/v1', 'PodDisruptionBudget'),
  ...typesOf('v1', 'Service'),
  ...typesOf('discovery.k8s.io/v1', 'EndpointSlice'),
]

export const isWorkloadKind = (type: TypeRef): boolean => WORKLOAD_KINDS.some((each) => isSameKind(each, type))

/** Whether the write is to a kind that the controllers act on. */
export const wakesControllers = (target: TypeRef): boolean =>
  [...WORKLOAD_KINDS, ...RELATED_KINDS].some((each) => isSameKind(each, target))

/** The scopes that can be read, of those that the controllers need for a namespace. The others are noted as unknown. */
export async function workloadScopes({ reader, connection, note }: LiveCluster, namespace: string): Promise<Scope[]> {
  const unread: string[] = []
  async function nonEmpty(scope: Scope): Promise<Scope[]> {
    const found = await reader.list(connection, scope)
    if (E.isLeft(found)) unread.push(scope.kind)
    return E.isRight(found) && found.right.length > 0 ? [scope] : []
  }
  const wanted = [...WORKLOAD_KINDS, ...RELATED_KINDS].map((type) => ({ ...type, namespace }))
  const scopes = (await inBatches([...wanted, ...typesOf('storage.k8s.io/v1', 'StorageClass')], nonEmpty)).flat()
  if (scopes.some(({ kind }) => kind === 'DaemonSet'))
    scopes.push(...(await nonEmpty({ apiVersion: 'v1', kind: 'Node' })))
  if (unread.length > 0) {
    const what = `${unread.sort().join(', ')}${inCluster(connection)}`
    note(
      'unfetched',
      `Disruptions are worked out without these kinds, which cannot be listed: ${what}.`,
      unread.some((kind) => WORKLOAD_KINDS.some((each) => each.kind === kind)),
    )
  }
  return scopes
}
