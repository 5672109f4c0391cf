/** The reference's own samples. What they would fetch is supplied, so no address in them is ever used. */
import { readdirSync, readFileSync } from 'node:fs'
import { ConfigMap, handle, Namespace, parseManifests, Secret, ServiceAccount } from 'kube-reckon'
import { addonsPolicy, ClusterSummary, fluxFiles, kustomizeBuild, renderChart } from 'kube-reckon/addons'
import { plan } from 'kube-reckon/plan'
import { expect, test } from 'vitest'
import { describeWithReferences, referenceFile } from '../../support/requirements.js'
import { FLUX, fluxSource, treeIn } from './archives.js'
import { at, cluster, crd, running, settings } from './support.js'

const FOLDER = referenceFile('addons/examples/')
const objectsIn = (file) => parseManifests(readFileSync(FOLDER + file, 'utf8'), file).right

const KYVERNO = crd('kyverno.io', 'ClusterPolicy')

const handlers = [
  handle(renderChart, {
    simulated: ({ chart, release, values }) => ({
      objects: [settings(release.name, { chart: `${chart.name} ${chart.version}`, values: JSON.stringify(values) })],
      definitions: chart.name === 'kyverno' ? [{ ...KYVERNO, spec: { ...KYVERNO.spec, scope: 'Cluster' } }] : [],
    }),
  }),
  handle(kustomizeBuild, { simulated: ({ path }) => ({ objects: [settings('built', { path })] }) }),
  handle(fluxFiles, { simulated: () => ({ error: 'No sample has Flux files' }) }),
]

/** The samples' templates read the fields of a Cluster API cluster. */
const capi = (labels) => ({
  apiVersion: 'cluster.x-k8s.io/v1beta1',
  kind: 'Cluster',
  metadata: { ...at('north/oslo'), labels },
  spec: {
    clusterNetwork: { pods: { cidrBlocks: ['10.1.0.0/16', '10.2.0.0/16'] } },
    controlPlaneEndpoint: { host: 'oslo.example.com', port: 6443 },
  },
  status: { controlPlaneReady: true },
})

const REFERRED_TO = [
  crd('cluster.x-k8s.io', 'Cluster', 'v1beta1'),
  crd(FLUX, 'GitRepository'),
  fluxSource('flux-system/flux-system', { url: 'http://flux.invalid/a.tar.gz', digest: 'sha256:00' }),
  treeIn('default/kustomize', {}),
]

const labelsFor = (objects) => objects.find(({ kind }) => kind === 'ClusterProfile').spec.clusterSelector.matchLabels

function deploying(file) {
  const objects = objectsIn(file)
  const others = [...REFERRED_TO, capi(labelsFor(objects)), cluster('south/unmatched')]
  return running([...others, ...objects], { policy: { handlers } })
}

/** For each summary, its features and then its releases. */
const summariesOf = ({ home }) =>
  Object.fromEntries(
    home
      .list(ClusterSummary)
      .map(({ metadata, status }) => [
        metadata.name.replace(/-capi-oslo$/, ''),
        [
          ...status.featureSummaries.map(({ featureID, status }) => `${featureID} ${status}`),
          ...(status.helmReleaseSummaries ?? []).map((it) => `${it.releaseNamespace}/${it.releaseName} ${it.status}`),
        ],
      ]),
  )

const managing = (...releases) => ['Helm Provisioned', ...releases.map((release) => `${release} Managing`)]
const valuesAt = ({ oslo }, place) => JSON.parse(oslo.get(ConfigMap, at(place)).data.values)
const builtPath = ({ oslo }) => oslo.get(ConfigMap, at('eng/built')).data.path

const EXPECTED = {
  'autoscaler.yaml': [
    // The Remote template waits for the token, which the management cluster puts into the Local Secret.
    { 'deploy-resources': ['Resources Failed'] },
    (it) => {
      expect(it.home.get(ServiceAccount, at('north/oslo-autoscaler'))).toBeDefined()
      const data = { token: btoa('token'), 'ca.crt': btoa('authority') }
      it.edit(Secret, 'north/autoscaler', (secret) => (secret.data = data))
      expect(summariesOf(it)).toEqual({ 'deploy-resources': ['Resources Provisioned'] })
      expect(it.oslo.get(Secret, at('north/autoscaler')).data).toEqual(data)
    },
  ],
  'calico.yaml': [
    { 'create-calico-ns': ['Resources Provisioned'], 'deploy-calico': managing('tigera-operator/calico') },
    (it) => {
      const { ipPools } = valuesAt(it, 'tigera-operator/calico').installation.calicoNetwork
      expect(ipPools.map(({ cidr }) => cidr)).toEqual(['10.1.0.0/16', '10.2.0.0/16'])
      const { labels } = it.oslo.get(Namespace, 'tigera-operator').metadata
      expect(labels['pod-security.kubernetes.io/enforce']).toBe('privileged')
    },
  ],
  'cert-manager.yaml': [
    { 'deploy-cert-manager': managing('cert-manager/cert-manager') },
    (it) => expect(valuesAt(it, 'cert-manager/cert-manager')).toEqual({ crds: { enabled: true } }),
  ],
  'cilium.yaml': [
    { 'deploy-cilium-v1-26': managing('kube-system/cilium') },
    (it) =>
      expect(valuesAt(it, 'kube-system/cilium')).toMatchObject({
        k8sServiceHost: 'oslo.example.com',
        k8sServicePort: '6443',
      }),
  ],
  'deploy_kubevela.yaml': [{ 'kubevela-core': managing('vela-system/kubevela-core-latest') }],
  'external_dns.yaml': [{ 'external-dns': managing('external-dns/external-dns') }],
  'flux.yaml': [{ flux: managing('flux2/flux2') }],
  'istio.yaml': [{ istio: ['Helm FailedNonRetriable'] }],
  'kustomize.yaml': [{ 'flux-system': ['Kustomize Provisioned'] }, (it) => expect(builtPath(it)).toBe('./helloWorld/')],
  'kustomize_with_configmap.yaml': [
    { 'flux-system': ['Kustomize Provisioned'] },
    (it) => expect(builtPath(it)).toBe('./overlays/production/'),
  ],
  'kyverno.yaml': [{ 'deploy-kyverno': ['Resources Provisioned', ...managing('kyverno/kyverno-latest')] }],
  'multiple_helm_charts.yaml': [
    { 'multiple-helm-charts': managing('nginx/ngix-latest', 'kyverno/kyverno-latest') },
    (it) => expect(valuesAt(it, 'nginx/ngix-latest').controller.nginxStatus.allowCidrs).toBe('10.1.0.0/16'),
  ],
  'prometheus-grafana.yaml': [{ 'prometheus-grafana': managing('prometheus/prometheus', 'grafana/grafana') }],
}

describeWithReferences("the reference's examples", () => {
  test('are all here', () => expect(Object.keys(EXPECTED).sort()).toEqual(readdirSync(FOLDER).sort()))

  test.each(Object.keys(EXPECTED))('%s', (file) => {
    const [summaries, more] = EXPECTED[file]
    const it = deploying(file)
    expect(summariesOf(it)).toEqual(summaries)
    more?.(it)
  })

  test('only istio.yaml has a field that the schema lacks', async () => {
    const complaints = {}
    for (const file of Object.keys(EXPECTED)) {
      const planned = await plan(addonsPolicy({ handlers }), { objects: objectsIn(file), now: 0 })
      const refusals = planned.problems.filter(({ key }) => key.kind === 'ClusterProfile').map(({ message }) => message)
      if (planned.warnings.length + refusals.length > 0) complaints[file] = [...planned.warnings, ...refusals]
    }
    expect(complaints).toEqual({ 'istio.yaml': [expect.stringContaining('options.createNamespace')] })
  })
})
