import { Deployment } from '../../core/kinds/builtin/apps.js'
import type { Container } from '../../core/kinds/builtin/pod.js'
import { childName } from '../../core/recipes/metadata.js'
import type { KubeObject } from '../../effects/reference.js'
import { type Installation, isLabel } from './installation.js'

/** The Secret, in the operator's namespace, whose key `kubeconfig` leads to another cluster. */
export const kubeconfigSecret = (cluster: string): string =>
  `${isLabel(cluster) ? cluster : childName(cluster)}-kubeconfig`

const kubeconfigFolder = (cluster: string): string => `/etc/reckon/${kubeconfigSecret(cluster)}`

/** The kubelet would expand `$(NAME)`. */
const literally = (arg: string): string => arg.replaceAll('$', () => '$$')

const argsOf = ({ name, policyFlags, clusters, watchNamespaces }: Installation): string[] =>
  [
    'run',
    ...policyFlags,
    ...clusters.map((cluster) => `--cluster=${cluster}=${kubeconfigFolder(cluster)}/kubeconfig`),
    ...watchNamespaces.map((namespace) => `--watch-namespace=${namespace}`),
    '--leader-elect',
    `--leader-election-id=${name}`,
    '--health-addr=:8081',
    '--metrics-addr=:8080',
  ].map(literally)

const containerOf = (installation: Installation): Container => ({
  name: 'operator',
  image: installation.image,
  args: argsOf(installation),
  env: [
    { name: 'POD_NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
    { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
  ],
  ports: [
    { name: 'metrics', containerPort: 8080 },
    { name: 'health', containerPort: 8081 },
  ],
  livenessProbe: { httpGet: { path: '/healthz', port: 'health' }, initialDelaySeconds: 15, timeoutSeconds: 5 },
  readinessProbe: { httpGet: { path: '/readyz', port: 'health' }, timeoutSeconds: 5 },
  resources: { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '1Gi' } },
  securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  volumeMounts: [
    { name: 'tmp', mountPath: '/tmp' },
    ...installation.clusters.map((cluster, at) => ({
      name: `kubeconfig-${at}`,
      mountPath: kubeconfigFolder(cluster),
      readOnly: true,
    })),
  ],
})

export function deploymentOf(installation: Installation): KubeObject {
  const { name, namespace, labels, replicas, clusters } = installation
  const selector = { matchLabels: labels }
  const kubeconfigs = clusters.map((cluster, at) => ({
    name: `kubeconfig-${at}`,
    secret: { secretName: kubeconfigSecret(cluster) },
  }))
  const spec = {
    serviceAccountName: name,
    // No user is named, because OpenShift assigns its own. The image's user must be a number other than 0.
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    // The variables that describe Services could be mistaken for the operator's settings.
    enableServiceLinks: false,
    // Longer than the 30 seconds that a graceful stop may take.
    terminationGracePeriodSeconds: 40,
    topologySpreadConstraints: [
      {
        topologyKey: 'kubernetes.io/hostname',
        maxSkew: 1,
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector: selector,
      },
    ],
    containers: [containerOf(installation)],
    volumes: [{ name: 'tmp', emptyDir: {} }, ...kubeconfigs],
  }
  return Deployment.make({
    metadata: { name, namespace, labels },
    spec: { replicas, selector, template: { metadata: { labels }, spec } },
  })
}
