import { Deployment, type KindsInUse, ReplicaSet, StatefulSet } from '../../entry/index.js'
import { Idler, targetsOf } from './kind.js'

const BUILT_IN_WORKLOADS = [Deployment, StatefulSet, ReplicaSet, { apiVersion: 'v1', kind: 'ReplicationController' }]

/** An Idler that names Secrets or ClusterRoles must not have them granted. */
const isCustomGroup = (group: string): boolean => group.includes('.') && !group.endsWith('.k8s.io')

/** The built-in kinds that have a scale subresource, and the custom resources that Idlers name or hold a size of. */
export const scalableKinds: KindsInUse = (configuration) => [
  ...BUILT_IN_WORKLOADS,
  ...configuration
    .list(Idler)
    .flatMap(targetsOf)
    .flatMap(({ group, resource }) => (resource && group && isCustomGroup(group) ? { group, resource } : [])),
]
