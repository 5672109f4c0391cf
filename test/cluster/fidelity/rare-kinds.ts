/** Less common built-in kinds, each as a sound object and a change to it, to judge generation and the replies to writes. */
const template = { metadata: { labels: { app: 'x' } }, spec: { containers: [{ name: 'main', image: 'x:1' }] } }
const jobTemplate = { spec: { template: { spec: { ...template.spec, restartPolicy: 'Never' } } } }
const selector = { matchLabels: { app: 'x' } }
const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }]
const roleRef = { kind: 'ClusterRole', name: 'view' }
const subjects = [{ kind: 'User', name: 'ann' }]
const backend = (number) => ({ spec: { defaultBackend: { service: { name: 'x', port: { number } } } } })
const metrics = [
  { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 50 } } },
]
const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'x' }

export const RARE_KINDS = [
  ['v1', 'Endpoints', {}, { subsets: [{ addresses: [{ ip: '10.9.0.1' }], ports: [{ port: 80 }] }] }],
  [
    'v1',
    'LimitRange',
    { spec: { limits: [{ type: 'Pod', max: { cpu: 1 } }] } },
    { spec: { limits: [{ type: 'Pod', max: { cpu: 2 } }] } },
  ],
  ['v1', 'Node', { spec: {}, status: { phase: 'Running' } }, { spec: { unschedulable: true } }],
  ['v1', 'PodTemplate', { template }, { template: { spec: { hostPID: true } } }],
  ['v1', 'ResourceQuota', { spec: { hard: { pods: 1 } } }, { spec: { hard: { pods: 2 } } }],
  ['v1', 'ServiceAccount', {}, { automountServiceAccountToken: false }],
  ['apps/v1', 'ReplicaSet', { spec: { selector, template } }, { spec: { replicas: 0 } }],
  ['apps/v1', 'ControllerRevision', { revision: 1, data: { any: 'thing' } }, { revision: 2 }],
  [
    'autoscaling/v2',
    'HorizontalPodAutoscaler',
    { spec: { scaleTargetRef, maxReplicas: 2, metrics } },
    { spec: { maxReplicas: 3 } },
  ],
  ['batch/v1', 'CronJob', { spec: { schedule: '@daily', jobTemplate } }, { spec: { suspend: true } }],
  [
    'discovery.k8s.io/v1',
    'EndpointSlice',
    { addressType: 'IPv4' },
    { endpoints: [{ addresses: ['10.9.0.1'] }], ports: [{ port: 80 }] },
  ],
  ['networking.k8s.io/v1', 'Ingress', backend(80), backend(81)],
  [
    'networking.k8s.io/v1',
    'IngressClass',
    { spec: { controller: 'example.dev/x' } },
    { spec: { controller: 'example.dev/x' } },
  ],
  [
    'networking.k8s.io/v1',
    'NetworkPolicy',
    { spec: { ingress: [{ ports: [{ port: 80 }] }] } },
    { spec: { podSelector: selector } },
  ],
  ['policy/v1', 'PodDisruptionBudget', { spec: { selector, minAvailable: 1 } }, { spec: { minAvailable: '50%' } }],
  ['rbac.authorization.k8s.io/v1', 'Role', {}, { rules }],
  ['rbac.authorization.k8s.io/v1', 'ClusterRole', {}, { rules }],
  ['rbac.authorization.k8s.io/v1', 'RoleBinding', { roleRef }, { subjects }],
  ['rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', { roleRef }, { roleRef: { name: 'edit' } }],
  ['scheduling.k8s.io/v1', 'PriorityClass', { value: 1 }, { description: 'x' }],
  ['storage.k8s.io/v1', 'StorageClass', { provisioner: 'example.dev/x' }, { allowVolumeExpansion: true }],
  [
    'admissionregistration.k8s.io/v1',
    'ValidatingWebhookConfiguration',
    {},
    {
      webhooks: [
        {
          name: 'never.reckon.test',
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
          clientConfig: { service: { namespace: 'x', name: 'x' } },
        },
      ],
    },
  ],
]
