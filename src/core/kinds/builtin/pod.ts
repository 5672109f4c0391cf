import { defineKind } from '../kind.js'
import {
  type IntOrString,
  type Named,
  namespaced,
  type Open,
  type Quantities,
  type Strings,
  type TemplateMeta,
  trusted,
  type WithConditions,
} from './shared.js'

type KeyReference = Open<{ name: string; key: string; optional?: boolean }>

type EnvVar = Open<{
  name: string
  value?: string
  valueFrom?: Open<{
    configMapKeyRef?: KeyReference
    secretKeyRef?: KeyReference
    fieldRef?: Open<{ fieldPath: string }>
  }>
}>

type Probe = Open<{
  httpGet?: Open<{ path?: string; port: IntOrString }>
  tcpSocket?: Open<{ port: IntOrString }>
  exec?: Open<{ command?: string[] }>
  initialDelaySeconds?: number
  periodSeconds?: number
  timeoutSeconds?: number
  failureThreshold?: number
}>

type SecurityContext = Open<{ runAsNonRoot?: boolean; runAsUser?: number; runAsGroup?: number }>

export type Resources = Open<{ requests?: Quantities; limits?: Quantities }>

export type Container = Open<{
  name: string
  image?: string
  imagePullPolicy?: string
  command?: readonly string[]
  args?: readonly string[]
  env?: readonly EnvVar[]
  envFrom?: readonly Open<{ prefix?: string; configMapRef?: Named; secretRef?: Named }>[]
  ports?: readonly Open<{ name?: string; containerPort: number; protocol?: string }>[]
  resources?: Resources
  volumeMounts?: readonly Open<{ name: string; mountPath: string; subPath?: string; readOnly?: boolean }>[]
  livenessProbe?: Probe
  readinessProbe?: Probe
  startupProbe?: Probe
  securityContext?: SecurityContext
}>

type Volume = Open<{
  name: string
  configMap?: Named
  secret?: Open<{ secretName?: string }>
  persistentVolumeClaim?: Open<{ claimName: string; readOnly?: boolean }>
  emptyDir?: Open<{ medium?: string; sizeLimit?: string }>
}>

export type PodSpec = Open<{
  containers: readonly Container[]
  initContainers?: readonly Container[]
  volumes?: readonly Volume[]
  serviceAccountName?: string
  imagePullSecrets?: readonly Named[]
  nodeName?: string
  nodeSelector?: Strings
  tolerations?: readonly Open<{ key?: string; operator?: string; value?: string; effect?: string }>[]
  priorityClassName?: string
  restartPolicy?: 'Always' | 'OnFailure' | 'Never'
  terminationGracePeriodSeconds?: number
  securityContext?: SecurityContext
}>

export type PodTemplate = Open<{ metadata?: TemplateMeta; spec: PodSpec }>

type ContainerState = Open<{
  waiting?: Open<{ reason?: string; message?: string }>
  running?: Open<{ startedAt?: string | null }>
  terminated?: Open<{ exitCode: number; reason?: string; message?: string; finishedAt?: string | null }>
}>

type ContainerStatus = Open<{
  name: string
  ready: boolean
  restartCount: number
  image?: string
  state?: ContainerState
  lastState?: ContainerState
}>

type PodStatus = Open<
  WithConditions & {
    phase?: 'Pending' | 'Running' | 'Succeeded' | 'Failed' | 'Unknown'
    reason?: string
    message?: string
    podIP?: string
    hostIP?: string
    startTime?: string
    containerStatuses?: ContainerStatus[]
    initContainerStatuses?: ContainerStatus[]
  }
>

export const Pod = defineKind({
  ...namespaced,
  group: '',
  kind: 'Pod',
  spec: trusted<PodSpec>(),
  status: trusted<PodStatus>(),
})
