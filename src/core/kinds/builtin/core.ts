import { defineKind, type ObjectOf } from '../kind.js'
import type { Resources } from './pod.js'
import {
  clusterScoped,
  type Named,
  namespaced,
  type ObjectReference,
  type Open,
  type Quantities,
  type Strings,
  trusted,
  type WithConditions,
} from './shared.js'

export const Namespace = defineKind({
  ...clusterScoped,
  group: '',
  kind: 'Namespace',
  // Not as `spec`, which `make` would then ask for.
  fields: trusted<{ spec?: Open<{ finalizers?: string[] }> }>(),
  status: trusted<Open<WithConditions & { phase?: 'Active' | 'Terminating' }>>(),
})

export const ConfigMap = defineKind({
  ...namespaced,
  group: '',
  kind: 'ConfigMap',
  fields: trusted<{ data?: Strings; binaryData?: Strings; immutable?: boolean }>(),
})

/** `data` is base64. Write text through `stringData`, and read it with `secretText`. */
export const Secret = defineKind({
  ...namespaced,
  group: '',
  kind: 'Secret',
  fields: trusted<{ type?: string; data?: Strings; stringData?: Strings; immutable?: boolean }>(),
})

const entryOf = (entries: Readonly<Strings> | undefined, key: string): string | undefined =>
  entries && Object.hasOwn(entries, key) ? (entries[key] ?? '') : undefined

/** One entry as UTF-8 text. Undefined if the Secret or the key is missing. */
export function secretText(secret: ObjectOf<typeof Secret> | undefined, key: string): string | undefined {
  const text = entryOf(secret?.stringData, key)
  const encoded = entryOf(secret?.data, key)
  if (text !== undefined || encoded === undefined) return text
  // Like the server, atob skips line breaks; and its error does not quote the input.
  return new TextDecoder().decode(Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0)))
}

export const ServiceAccount = defineKind({
  ...namespaced,
  group: '',
  kind: 'ServiceAccount',
  fields: trusted<{
    automountServiceAccountToken?: boolean
    imagePullSecrets?: Named[]
    secrets?: ObjectReference[]
  }>(),
})

type NodeSpec = Open<{
  unschedulable?: boolean
  taints?: Open<{ key: string; value?: string; effect: string }>[]
  providerID?: string
  podCIDR?: string
}>

type NodeStatus = Open<
  WithConditions & {
    capacity?: Quantities
    allocatable?: Quantities
    addresses?: Open<{ type: string; address: string }>[]
    nodeInfo?: Open<{ architecture?: string; operatingSystem?: string; kubeletVersion?: string }>
  }
>

export const Node = defineKind({
  ...clusterScoped,
  group: '',
  kind: 'Node',
  spec: trusted<NodeSpec>(),
  status: trusted<NodeStatus>(),
})

export type ClaimSpec = Open<{
  accessModes?: string[]
  resources?: Resources
  storageClassName?: string
  volumeMode?: string
  volumeName?: string
}>

export const PersistentVolumeClaim = defineKind({
  ...namespaced,
  group: '',
  kind: 'PersistentVolumeClaim',
  spec: trusted<ClaimSpec>(),
  status: trusted<Open<WithConditions & { phase?: 'Pending' | 'Bound' | 'Lost'; capacity?: Quantities }>>(),
})

type EventFields = Open<{
  involvedObject: ObjectReference
  type?: string
  reason?: string
  message?: string
  action?: string
  count?: number
  firstTimestamp?: string | null
  lastTimestamp?: string | null
  eventTime?: string | null
  source?: Open<{ component?: string; host?: string }>
  reportingComponent?: string
}>

export const Event = defineKind({ ...namespaced, group: '', kind: 'Event', fields: trusted<EventFields>() })

type LeaseSpec = Open<{
  holderIdentity?: string
  leaseDurationSeconds?: number
  /** The server wants exactly six decimals in both times. */
  acquireTime?: string
  renewTime?: string
  leaseTransitions?: number
}>

export const Lease = defineKind({
  ...namespaced,
  group: 'coordination.k8s.io',
  kind: 'Lease',
  spec: trusted<LeaseSpec>(),
})

type CrdSpec = Open<{
  group: string
  scope: 'Namespaced' | 'Cluster'
  names: Open<{ kind: string; plural: string; singular?: string; shortNames?: string[]; categories?: string[] }>
  versions: Open<{ name: string; served: boolean; storage: boolean }>[]
}>

export const CustomResourceDefinition = defineKind({
  ...clusterScoped,
  group: 'apiextensions.k8s.io',
  kind: 'CustomResourceDefinition',
  spec: trusted<CrdSpec>(),
  status: trusted<Open<{ conditions?: WithConditions['conditions'] | null; storedVersions?: string[] | null }>>(),
})
