import { defineKind } from '../kind.js'
import {
  type IntOrString,
  type LoadBalancerStatus,
  namespaced,
  type ObjectReference,
  type Open,
  type Strings,
  trusted,
  type WithConditions,
} from './shared.js'

type Port = Open<{ name?: string; port?: number; protocol?: string; appProtocol?: string }>

type ServiceSpec = Open<{
  type?: 'ClusterIP' | 'NodePort' | 'LoadBalancer' | 'ExternalName'
  selector?: Strings
  ports?: (Port & { port: number; targetPort?: IntOrString; nodePort?: number })[]
  clusterIP?: string
  clusterIPs?: string[]
  externalName?: string
  publishNotReadyAddresses?: boolean
}>

export const Service = defineKind({
  ...namespaced,
  group: '',
  kind: 'Service',
  spec: trusted<ServiceSpec>(),
  status: trusted<Open<WithConditions & { loadBalancer?: LoadBalancerStatus }>>(),
})

type Backend = { hostname?: string; nodeName?: string; targetRef?: ObjectReference }

type Address = Open<Backend & { ip: string }>

export const Endpoints = defineKind({
  ...namespaced,
  group: '',
  kind: 'Endpoints',
  fields: trusted<{ subsets?: Open<{ addresses?: Address[]; notReadyAddresses?: Address[]; ports?: Port[] }>[] }>(),
})

type Endpoint = Open<
  Backend & {
    addresses: string[]
    /** An absent `ready` means ready. */
    conditions?: Open<{ ready?: boolean; serving?: boolean; terminating?: boolean }>
    zone?: string
  }
>

export const EndpointSlice = defineKind({
  ...namespaced,
  group: 'discovery.k8s.io',
  kind: 'EndpointSlice',
  fields: trusted<{ addressType: 'IPv4' | 'IPv6' | 'FQDN'; endpoints?: Endpoint[] | null; ports?: Port[] | null }>(),
})

type IngressBackend = Open<{ service?: Open<{ name: string; port?: Open<{ name?: string; number?: number }> }> }>

type IngressPath = Open<{
  path?: string
  pathType: 'Exact' | 'Prefix' | 'ImplementationSpecific'
  backend: IngressBackend
}>

type IngressSpec = Open<{
  ingressClassName?: string
  defaultBackend?: IngressBackend
  rules?: Open<{ host?: string; http?: Open<{ paths: IngressPath[] }> }>[]
  tls?: Open<{ hosts?: string[]; secretName?: string }>[]
}>

export const Ingress = defineKind({
  ...namespaced,
  group: 'networking.k8s.io',
  kind: 'Ingress',
  spec: trusted<IngressSpec>(),
  status: trusted<Open<{ loadBalancer?: LoadBalancerStatus }>>(),
})
