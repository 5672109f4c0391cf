/** The least that the server accepts of each built-in kind, so that it fills in all it can. */
const template = (restartPolicy?: string) => ({
  metadata: { labels: { app: 'web' }, creationTimestamp: null },
  spec: { restartPolicy, containers: [{ name: 'web', image: 'web:1' }] },
})
const workload = { spec: { selector: { matchLabels: { app: 'web' } }, template: template() } }
const job = { spec: { template: template('Never') } }
const version = { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }

export const builtInSamples = {
  Namespace: {},
  ConfigMap: { data: { a: 'b' } },
  Secret: { stringData: { a: 'é' } },
  Service: { spec: { ports: [{ port: 80 }] } },
  ServiceAccount: {},
  Pod: { spec: template().spec },
  Node: { spec: {} },
  PersistentVolumeClaim: { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } },
  Endpoints: {},
  EndpointSlice: { addressType: 'IPv4' },
  Deployment: workload,
  StatefulSet: workload,
  DaemonSet: workload,
  ReplicaSet: workload,
  Job: job,
  CronJob: { spec: { schedule: '@daily', jobTemplate: job } },
  Ingress: { spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } } },
  Lease: { spec: {} },
  Event: { involvedObject: { kind: 'Pod', namespace: 'default', name: 'web' } },
  Role: {},
  RoleBinding: { roleRef: { kind: 'Role', name: 'web' } },
  ClusterRole: {},
  ClusterRoleBinding: { roleRef: { kind: 'ClusterRole', name: 'web' } },
  CustomResourceDefinition: {
    metadata: { name: 'webs.example.dev' },
    spec: { group: 'example.dev', scope: 'Cluster', names: { kind: 'Web', plural: 'webs' }, versions: [version] },
  },
}
