import type { ChildProcess } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { delimiter, dirname } from 'node:path'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { FLUX, fluxSource, useArtifacts } from '../policies/addons/archives.js'
import {
  at,
  cluster,
  clusterRef,
  crd,
  DRIFT,
  from,
  profile,
  service,
  set,
  settings,
  source,
  TEMPLATE,
  yamlOf,
} from '../policies/addons/support.js'
import { findProgram, missingPrograms } from '../support/binaries.js'
import { type ControlPlane, eventually, kill, startControlPlane } from '../support/control-plane.js'
import { reckon, spawnReckon } from '../support/reckon.js'
import { describeUnless, missingReferences, referenceFile } from '../support/requirements.js'

const CONFIG = '/apis/config.projectsveltos.io/v1beta1'
const LIB = '/apis/lib.projectsveltos.io/v1beta1'
const ZONES = '/api/v1/namespaces/dns/configmaps/zones'
const GADGET = '/apis/example.dev/v1/namespaces/dns/gadgets/one'
const RESOLVER = '/api/v1/namespaces/default/services/resolver'
const MERGE = 'application/merge-patch+json'

const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })

function kubeconfigSecret(name, server: ControlPlane, user: object, metadata = {}) {
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'it',
    clusters: [
      {
        name: 'it',
        cluster: { server: server.url, 'certificate-authority-data': readFileSync(server.caFile, 'base64') },
      },
    ],
    users: [{ name: 'it', user }],
    contexts: [{ name: 'it', context: { cluster: 'it', user: 'it' } }],
  }
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { namespace: 'north', name, ...metadata },
    stringData: { kubeconfig: JSON.stringify(kubeconfig) },
  }
}

const content = (...more) => [
  settings('dns/zones', { cluster: '{{ .Cluster.metadata.name }}' }),
  { apiVersion: 'example.dev/v1', kind: 'Gadget', metadata: at('dns/one') },
  crd('example.dev', 'Gadget'),
  ...more,
]

const missing = missingPrograms() ?? missingPrograms(['kustomize']) ?? missingReferences

describeUnless(missing, "a fleet of real servers, with the reference's CRDs", () => {
  const servers: ControlPlane[] = []
  let [home, oslo, riga]: ControlPlane[] = []
  let operator: ChildProcess
  let log = ''
  const artifacts = useArtifacts()
  const env = { PATH: `${dirname(findProgram('kustomize'))}${delimiter}${process.env.PATH}` }

  const apply = (server, ...objects) =>
    server.kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], `---\n${yamlOf(...objects)}`)
  const read = async (server, path) => (await server.api('GET', path)).body
  const exists = async (server, path) => (await server.api('GET', path)).code === 200
  const feature = async (name) =>
    (await read(home, `${CONFIG}/namespaces/north/clustersummaries/${name}`)).status?.featureSummaries?.[0]
  const health = async (name) => (await read(home, `${LIB}/namespaces/north/sveltosclusters/${name}`)).status
  const provisioned = (name) =>
    eventually(async () => expect(await feature(name)).toMatchObject({ status: 'Provisioned' }) ?? true)

  const livePlan = (flags, input?) =>
    reckon(['plan', '--policy', 'addons', '--live', '--kubeconfig', home.kubeconfig, ...flags], { input, env })

  function start() {
    operator = spawnReckon(['run', '--policy', 'addons', '--kubeconfig', home.kubeconfig], { env })
    operator.stderr.on('data', (chunk) => (log += chunk))
  }

  beforeAll(async () => {
    const boot = async () => servers[servers.push(await startControlPlane({ audit: true })) - 1]
    ;[home, oslo, riga] = await Promise.all([boot(), boot(), boot()])
    await home.kubectl(['create', '-f', referenceFile('addons/crds')])
    await home.crdsServed()
    const member = (name) => ({
      ...cluster(`north/${name}`, {}, { consecutiveFailureThreshold: 1 }),
      status: undefined,
    })
    await apply(
      home,
      namespace('north'),
      namespace('lib'),
      kubeconfigSecret('oslo-sveltos-kubeconfig', oslo, { token: 'admin-token' }),
      kubeconfigSecret('riga-sveltos-kubeconfig', riga, {
        exec: { apiVersion: 'client.authentication.k8s.io/v1', command: 'true' },
      }),
      member('oslo'),
      member('riga'),
    )
    start()
  })

  afterAll(async () => {
    await kill(operator)
    await Promise.all(servers.map((server) => server.stop()))
  })

  test('a kubeconfig with a plugin is refused, and its replacement is followed', async () => {
    await eventually(async () => (await health('oslo'))?.ready && (await health('riga'))?.connectionStatus === 'Down')
    expect((await health('riga')).failureMessage).toContain('it uses exec')
    await apply(home, kubeconfigSecret('riga-sveltos-kubeconfig', riga, { token: 'admin-token' }))
    await eventually(async () => (await health('riga')).ready)
  })

  test('a live plan shows the rollout cluster by cluster, and writes nothing', async () => {
    await apply(oslo, namespace('dns'), settings('dns/zones', { cluster: 'unmarked' }))
    const files = yamlOf(source('lib/zones', content(), TEMPLATE), profile('dns', { maxUpdate: 1 }))
    const { code, stdout, stderr } = await livePlan(['-f', '-'], `---\n${files}`)
    expect(code, stderr).toBe(0)
    expect(stdout.match(/\w+ (ClusterSummary \S+(?=\n.*cluster-name)|(ConfigMap|Gadget) \S+ in cluster \S+)/g)).toEqual(
      [
        'create ClusterSummary north/dns-sveltos-oslo',
        'change ConfigMap dns/zones in cluster north/oslo',
        'create Gadget dns/one in cluster north/oslo',
        'create ClusterSummary north/dns-sveltos-riga',
        'create ConfigMap dns/zones in cluster north/riga',
        'create Gadget dns/one in cluster north/riga',
      ],
    )
    expect([(await read(oslo, ZONES)).data, await exists(riga, ZONES)]).toEqual([{ cluster: 'unmarked' }, false])
  })

  test('a profile rolls out to both clusters, and a set to one', async () => {
    await apply(
      home,
      source('lib/zones', content(settings('dns/old')), TEMPLATE),
      source('lib/resolver', [service('resolver')]),
      profile('dns', { syncMode: DRIFT, maxUpdate: 1 }),
      set('one', { maxReplicas: 1 }),
      profile('resolver', { clusterSelector: undefined, setRefs: ['one'], policyRefs: [from('lib/resolver')] }),
    )
    await Promise.all(['dns-sveltos-oslo', 'dns-sveltos-riga', 'resolver-sveltos-oslo'].map(provisioned))
    expect([(await read(oslo, ZONES)).data, (await read(riga, ZONES)).data]).toEqual([
      { cluster: 'oslo' },
      { cluster: 'riga' },
    ])
    expect(await Promise.all([exists(riga, GADGET), exists(oslo, RESOLVER), exists(riga, RESOLVER)])).toEqual([
      true,
      true,
      false,
    ])
    await eventually(async () => {
      const { status } = await read(home, `${CONFIG}/namespaces/north/clusterconfigurations/sveltos--oslo`)
      return status.clusterProfileResources.map(({ Features }) => Features[0].resources.length).join() === '4,1'
    })
  })

  test('a live plan of a settled fleet changes nothing, and can show a withdrawal', async () => {
    const [settled, withdrawn] = await Promise.all([
      livePlan(['--detailed-exitcode']),
      livePlan(['--delete', 'clusterprofile/resolver']),
    ])
    expect(settled.code, settled.stdout + settled.stderr).toBe(0)
    expect(withdrawn.stdout).toContain('delete Service default/resolver in cluster north/oslo')
  })

  test('drift is repaired with one write', async () => {
    const before = riga.writes().length
    await riga.api('PATCH', ZONES, { data: { cluster: 'edited' } }, MERGE)
    await eventually(async () => (await read(riga, ZONES)).data.cluster === 'riga')
    await riga.api('DELETE', GADGET)
    await eventually(() => exists(riga, GADGET))
    const repairs = () =>
      riga
        .writes()
        .slice(before)
        .filter(({ userAgent }) => userAgent.startsWith('kube-reckon'))
    await eventually(() => repairs().length >= 2)
    expect(repairs().map(({ objectRef }) => objectRef.name)).toEqual(['zones', 'one'])
  })

  test('a dry run writes its report, and a tenant only what it may', async () => {
    const labels = {
      'projectsveltos.io/serviceaccount-name': 'eng',
      'projectsveltos.io/serviceaccount-namespace': 'north',
    }
    const others = [
      profile('trial', { syncMode: 'DryRun', policyRefs: [from('lib/resolver')] }),
      profile('north/eng', { policyRefs: [from('note', { deploymentType: 'Local' })] }, { labels }),
    ]
    await apply(home, source('north/note', [settings('north/for-{{ .Cluster.metadata.name }}')], TEMPLATE), ...others)
    const action = async (name) =>
      (await read(home, `${CONFIG}/namespaces/north/clusterreports/trial--sveltos--${name}`)).status.resourceReports[0]
        .action
    await eventually(async () => (await action('oslo')) === 'Conflict' && (await action('riga')) === 'Create')

    await eventually(async () =>
      (await feature('p--eng-sveltos-oslo')).failureMessage.includes('system:serviceaccount:north:eng'),
    )
    await home.kubectl([
      '-n',
      'north',
      'create',
      'role',
      'eng',
      '--verb=get,create,patch,delete',
      '--resource=configmaps',
    ])
    await home.kubectl(['-n', 'north', 'create', 'rolebinding', 'eng', '--role=eng', '--serviceaccount=north:eng'])
    await provisioned('p--eng-sveltos-oslo')
    await home.kubectl(['delete', '--timeout=60s', '-f', '-'], `---\n${yamlOf(...others)}`)
    expect(await exists(home, '/api/v1/namespaces/north/configmaps/for-oslo')).toBe(false)
  })

  test('a kustomization from a Flux source, whose CRD comes later, deploys and follows a new revision', async () => {
    const GENERATED = '/api/v1/namespaces/eng/configmaps'
    const generated = async (server) => (await read(server, GENERATED)).items.map(({ data }) => data.greeting).join()
    async function publish(greeting) {
      const artifact = artifacts.publish({
        'base/kustomization.yaml': { configMapGenerator: [{ name: 'motd', literals: [`greeting=${greeting}`] }] },
        'prod/kustomization.yaml': { resources: ['../base'] },
      })
      const path = `/apis/${FLUX}/v1/namespaces/lib/gitrepositorys/repo/status`
      expect((await home.api('PATCH', path, { status: { artifact } }, MERGE)).code).toBe(200)
    }
    const values = { City: '{{ .Cluster.metadata.name }}' }
    const reference = from('lib/repo', { kind: 'GitRepository', path: './prod', targetNamespace: 'eng', values })
    await apply(home, profile('motd', { policyRefs: undefined, kustomizationRefs: [reference] }))
    await eventually(async () => (await feature('motd-sveltos-oslo'))?.failureMessage?.includes('does not exist'))

    await apply(home, crd(FLUX, 'GitRepository'))
    await home.crdsServed()
    await apply(home, { ...fluxSource('lib/repo', undefined), status: undefined })
    await publish('hei {{ .City }}')
    await Promise.all(['motd-sveltos-oslo', 'motd-sveltos-riga'].map(provisioned))
    expect([await generated(oslo), await generated(riga)]).toEqual(['hei oslo', 'hei riga'])

    // The generated name changes with the content, so the old ConfigMaps must go too.
    await publish('hallo {{ .City }}')
    await eventually(async () => `${await generated(oslo)} ${await generated(riga)}` === 'hallo oslo hallo riga')
    await Promise.all(['motd-sveltos-oslo', 'motd-sveltos-riga'].map(provisioned))
    expect(artifacts.requests).toHaveLength(2)

    const planned = await livePlan(['--detailed-exitcode'])
    expect(planned.code, planned.stdout + planned.stderr).toBe(0)
    await home.kubectl(['delete', 'clusterprofile', 'motd', '--timeout=60s'])
    expect(await generated(riga)).toBe('')
  })

  test('a patched object is checked by a script, and a Reloader comes and goes', async () => {
    const definition = crd('lib.projectsveltos.io', 'Reloader', 'v1beta1')
    await apply(oslo, { ...definition, spec: { ...definition.spec, scope: 'Cluster' } })
    const script = 'function evaluate() return { healthy = obj.data.state == "up", message = obj.data.zone } end'
    const spec = {
      clusterSelector: undefined,
      clusterRefs: [clusterRef('north/oslo')],
      policyRefs: [from('lib/gate')],
      patches: [{ target: { name: 'gate' }, patch: 'data: { zone: {{ .Cluster.metadata.name }} }' }],
      validateHealths: [
        {
          name: 'open',
          featureID: 'Resources',
          group: '',
          version: 'v1',
          kind: 'ConfigMap',
          namespace: 'gates',
          script,
        },
      ],
      reloader: true,
    }
    await apply(home, source('lib/gate', [settings('gates/gate')]), profile('gate', spec))
    const message = 'Health check open: ConfigMap gates/gate is not healthy: oslo'
    await eventually(async () => expect((await feature('gate-sveltos-oslo'))?.failureMessage).toBe(message) ?? true)
    await oslo.kubectl(['patch', 'configmap', '-n', 'gates', 'gate', '-p', '{"data":{"state":"up"}}'])
    await provisioned('gate-sveltos-oslo')
    expect((await read(oslo, `${LIB}/reloaders`)).items).toHaveLength(1)
    await home.kubectl(['delete', 'clusterprofile', 'gate', '--timeout=60s'])
    expect((await read(oslo, `${LIB}/reloaders`)).items).toEqual([])
  })

  test('what changed during a kill -9 is caught up with', async () => {
    await apply(home, source('lib/zones', content(settings('dns/new')), TEMPLATE))
    await kill(operator)
    await oslo.api('DELETE', ZONES)
    start()
    for (const server of [oslo, riga]) {
      const paths = [ZONES, ZONES.replace('zones', 'new'), ZONES.replace('zones', 'old')]
      await eventually(
        async () => (await Promise.all(paths.map((path) => exists(server, path)))).join() === 'true,true,false',
      )
    }
  })

  test('an outage fails the set over, and the withdrawal waits for the cluster, across a kill -9', async () => {
    await oslo.killApiServer()
    await provisioned('resolver-sveltos-riga')
    expect([await exists(riga, RESOLVER), (await health('oslo')).connectionStatus]).toEqual([true, 'Down'])
    await eventually(async () => (await feature('resolver-sveltos-oslo')).status === 'Removing')

    await kill(operator)
    await oslo.startApiServer()
    expect(await exists(oslo, RESOLVER)).toBe(true)
    start()
    await eventually(async () => !(await exists(oslo, RESOLVER)))
    await provisioned('dns-sveltos-oslo')
    expect(await exists(riga, RESOLVER)).toBe(true)
  })

  test("our own CRDs take the reference's examples, and keep a misplaced field so that it can be refused", async () => {
    const { stdout: crds } = await reckon(['manifests', '--policy', 'addons', '--only', 'crds'])
    await riga.kubectl(['create', '-f', '-'], crds)
    await riga.crdsServed()
    const stored = await riga.kubectl([
      'create',
      '--dry-run=server',
      '-o',
      'yaml',
      '-f',
      referenceFile('addons/examples'),
    ])
    expect(stored).toMatch(/\n( +)options:\n(\1 .*\n)*?\1 {2}createNamespace: /)
  })

  test('deleting the profiles leaves nothing', async () => {
    await home.kubectl(['delete', 'clusterprofiles', '--all', '--timeout=60s'])
    for (const server of [oslo, riga]) {
      await eventually(
        async () =>
          (await server.kubectl(['get', 'cm,svc,crd', '-A', '-l', 'projectsveltos.io/reason', '-o', 'name'])) === '',
      )
    }
    await eventually(
      async () =>
        (await home.kubectl(['get', 'clustersummaries,clusterconfigurations,clusterreports', '-A', '-o', 'name'])) ===
        '',
    )
    expect(log).not.toMatch(/admin-token|threw/)
  })
})
