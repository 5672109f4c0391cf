import type { LabelSelector } from '../../selectors.js'
import { defineKind, type ObjectOf } from '../kind.js'
import type { ClaimSpec } from './core.js'
import type { PodTemplate } from './pod.js'
import { type IntOrString, namespaced, type Open, type TemplateMeta, trusted, type WithConditions } from './shared.js'

type WorkloadSpec<More> = Open<More & { selector: LabelSelector; template: PodTemplate; minReadySeconds?: number }>

type WorkloadStatus<More> = Open<More & WithConditions & { observedGeneration?: number }>

/** The server leaves out most counts of 0. */
type ReplicaCounts = { replicas?: number; readyReplicas?: number; availableReplicas?: number }

type Strategy<Type, Pace = { maxSurge?: IntOrString }> = Open<{
  type?: Type | 'RollingUpdate'
  rollingUpdate?: Open<Pace & { maxUnavailable?: IntOrString }>
}>

const scale = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' }

type DeploymentSpec = WorkloadSpec<{
  replicas?: number
  paused?: boolean
  strategy?: Strategy<'Recreate'>
  progressDeadlineSeconds?: number
  revisionHistoryLimit?: number
}>

export const Deployment = defineKind({
  ...namespaced,
  group: 'apps',
  kind: 'Deployment',
  scale,
  spec: trusted<DeploymentSpec>(),
  status: trusted<WorkloadStatus<ReplicaCounts & { updatedReplicas?: number; unavailableReplicas?: number }>>(),
})

type StatefulSetSpec = WorkloadSpec<{
  replicas?: number
  serviceName?: string
  podManagementPolicy?: 'OrderedReady' | 'Parallel'
  updateStrategy?: Strategy<'OnDelete', { partition?: number }>
  volumeClaimTemplates?: Open<{ metadata: TemplateMeta; spec: ClaimSpec }>[]
}>

type Revisions = { currentRevision?: string; updateRevision?: string; updatedReplicas?: number }

export const StatefulSet = defineKind({
  ...namespaced,
  group: 'apps',
  kind: 'StatefulSet',
  scale,
  spec: trusted<StatefulSetSpec>(),
  status: trusted<WorkloadStatus<ReplicaCounts & Revisions>>(),
})

type DaemonSetStatus = WorkloadStatus<{
  desiredNumberScheduled?: number
  currentNumberScheduled?: number
  updatedNumberScheduled?: number
  numberReady?: number
  numberAvailable?: number
}>

export const DaemonSet = defineKind({
  ...namespaced,
  group: 'apps',
  kind: 'DaemonSet',
  spec: trusted<WorkloadSpec<{ updateStrategy?: Strategy<'OnDelete'> }>>(),
  status: trusted<DaemonSetStatus>(),
})

export const ReplicaSet = defineKind({
  ...namespaced,
  group: 'apps',
  kind: 'ReplicaSet',
  scale,
  spec: trusted<WorkloadSpec<{ replicas?: number }>>(),
  status: trusted<WorkloadStatus<ReplicaCounts>>(),
})

type Workload = ObjectOf<typeof Deployment | typeof StatefulSet | typeof DaemonSet | typeof ReplicaSet>

function isDaemonSetRolledOut({ spec, status = {} }: ObjectOf<typeof DaemonSet>): boolean {
  const { desiredNumberScheduled: wanted = 0, updatedNumberScheduled = 0, numberAvailable = 0 } = status
  return numberAvailable >= wanted && (updatedNumberScheduled >= wanted || spec.updateStrategy?.type === 'OnDelete')
}

function areReplicasRolledOut({ kind, spec, status = {} }: ObjectOf<typeof StatefulSet>): boolean {
  const { replicas: wanted = 1, updateStrategy } = spec
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status
  const replacesPods = kind !== 'ReplicaSet' && updateStrategy?.type !== 'OnDelete'
  const toUpdate = replacesPods ? wanted - (updateStrategy?.rollingUpdate?.partition ?? 0) : 0
  return replicas === wanted && availableReplicas >= wanted && updatedReplicas >= toUpdate
}

/**
 * Whether the current spec has been seen and carried out: every Pod is available, and none is left to replace or
 * remove. Pods that a partition or `OnDelete` holds back may be old. An absent workload is not rolled out.
 */
export function isRolledOut(workload: Workload | undefined): boolean {
  if (workload === undefined) return false
  // Until then the counts describe an earlier spec.
  if ((workload.status?.observedGeneration ?? 0) < (workload.metadata.generation ?? 1)) return false
  return workload.kind === 'DaemonSet'
    ? isDaemonSetRolledOut(workload as ObjectOf<typeof DaemonSet>)
    : areReplicasRolledOut(workload as ObjectOf<typeof StatefulSet>)
}
