import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { loadAll } from 'js-yaml'
import { afterEach, beforeAll, expect, onTestFinished, test } from 'vitest'
import { openConnections } from '../../src/entry/kubernetes.js'
import { note } from '../cli/support.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually, kill } from '../support/control-plane.js'
import { reckon, spawnReckon } from '../support/reckon.js'

const MARKER = 'marker-7f3a9c'
const NOTES = ['--operator', 'test/cli/fixtures/operator.ts']
const PROTECTION = ['--policy', 'protection', '--protection-config', 'examples/protection/config.yaml']
const RBAC = 'rbac.authorization.k8s.io'

const namespace = (name, labels = {}) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } })
const idOf = ({ kind, metadata }) => `${kind} ${metadata.namespace ?? ''}/${metadata.name}`

/** Without what the server assigns, and the times of day, which differ between a plan and the run after it. */
function comparable({ metadata: { uid, resourceVersion, managedFields, annotations = {}, ...metadata }, ...body }) {
  // This server has no workload controllers, which write the revision and the status of a workload in a plan.
  const { 'kube-reckon/cluster': cluster, 'deployment.kubernetes.io/revision': revision, ...others } = annotations
  const status = body.apiVersion === 'apps/v1' ? undefined : body.status
  const text = JSON.stringify({ ...body, status, metadata: { ...metadata, annotations: others } })
  return JSON.parse(
    text.replace(/\d{4}-\d\d-\d\dT[\d:]+Z/g, 'TIME').replace(/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g, 'UID'),
  )
}

describeWithCluster('dry runs on a real server', () => {
  const cluster = useControlPlane({ audit: true, controllerManager: true })
  const running = []
  let [reader, readerToken] = ['', '']

  const send = (verb, items, ...flags) =>
    cluster.kubectl([verb, '-f', '-', ...flags], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))
  const apply = (...items) => send('apply', items, '--server-side', '--force-conflicts')
  const applyFiles = (...files) =>
    cluster.kubectl(['apply', '--server-side', '--force-conflicts', ...files.flatMap((file) => ['-f', file])])
  const ourWrites = () => cluster.writes().filter(({ userAgent }) => userAgent.startsWith('kube-reckon'))

  function fileWith(...items) {
    const file = join(cluster.folder, 'objects.json')
    writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))
    return file
  }

  function start(flags, kubeconfig = cluster.kubeconfig) {
    const child = spawnReckon(['run', ...flags, '--kubeconfig', kubeconfig])
    const operator = { child, log: '' }
    child.stderr.on('data', (chunk) => (operator.log += chunk))
    running.push(child)
    return operator
  }

  /** With the read-only account. The audit log would show even a refused attempt at a write. */
  async function planLive(flags, kubeconfig = reader) {
    const before = ourWrites().length
    const result = await reckon(['plan', '--live', '--kubeconfig', kubeconfig, ...flags])
    expect(ourWrites().slice(before)).toEqual([])
    return result
  }

  /** Takes a plan, does by hand what its flags say, runs the operator, and waits for the plan's end state. */
  async function expectPlanToComeTrue(policy, flags = [], byHand = async () => {}) {
    const { code, stdout, stderr } = await planLive([...policy, ...flags, '-o', 'yaml', '--show-secrets'])
    expect(code, stderr).toBe(0)
    const planned = loadAll(stdout).filter(Boolean)
    const before = ourWrites().length
    await byHand()
    const operator = start(policy)
    const connections = await openConnections({ home: { kubeconfig: cluster.kubeconfig } })
    const real = async ({ apiVersion, kind, metadata }) =>
      (await connections.request(undefined, { verb: 'get', target: { apiVersion, kind, ...metadata } })).right?.body
    await eventually(async () => {
      const actual = await Promise.all(planned.map(real))
      return (
        expect(
          actual.map((object) => object && comparable(object)),
          operator.log,
        ).toEqual(planned.map(comparable)) ?? true
      )
    }, 20_000).finally(() => connections.close())
    await kill(operator.child, 'SIGTERM')

    const names = new Set(planned.map(({ metadata }) => metadata.name))
    const written = ourWrites()
      .slice(before)
      .filter(({ objectRef, responseStatus }) => objectRef.resource !== 'events' && responseStatus.code < 300)
    expect(written.length).toBeGreaterThan(0)
    expect(written.map(({ objectRef }) => objectRef.name).filter((name) => !names.has(name))).toEqual([])
    return planned.map(idOf)
  }

  beforeAll(async () => {
    const policies = ['usage', 'idler', 'addons'].flatMap((name) => ['--policy', name])
    const { code, stdout, stderr } = await reckon(['manifests', ...policies, ...PROTECTION, ...NOTES, '--only', 'crds'])
    expect(code, stderr).toBe(0)
    await apply(
      ...loadAll(stdout).filter(Boolean),
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'reader', namespace: 'default' } },
      {
        apiVersion: `${RBAC}/v1`,
        kind: 'ClusterRole',
        metadata: { name: 'reader' },
        rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }],
      },
    )
    await cluster.kubectl([
      'create',
      'clusterrolebinding',
      'reader',
      '--clusterrole=reader',
      '--serviceaccount=default:reader',
    ])
    await cluster.crdsServed()
    readerToken = (await cluster.kubectl(['create', 'token', 'reader'])).trim()
    reader = cluster.kubeconfigFor('reader', { token: readerToken })
  })

  afterEach(() => Promise.all(running.splice(0).map((child) => kill(child))))

  test('the plan of the usage policy comes true', async () => {
    await apply(namespace('sandbox'))
    await applyFiles('examples/usage/workloads.yaml')
    const config = 'examples/usage/config.yaml'
    const planned = await expectPlanToComeTrue(['--policy', 'usage'], ['-f', config], () => applyFiles(config))
    expect(planned.filter((id) => id.startsWith('ResourceUsage')).length).toBeGreaterThan(1)
  })

  test('the plan of the idler comes true', async () => {
    const [
      {
        spec: { schedule, ...spec },
        ...idler
      },
      ...workloads
    ] = loadAll(readFileSync('examples/idler/staging.yaml', 'utf8'))
    await apply(namespace('staging'), ...workloads, { ...idler, spec })
    const asleep = { ...idler, spec: { ...spec, wantIdle: true } }
    const planned = await expectPlanToComeTrue(['--policy', 'idler'], ['-f', fileWith(asleep)], () => apply(asleep))
    expect(planned).toEqual(expect.arrayContaining(['Deployment staging/web', 'StatefulSet staging/db']))
  })

  test('the plan of the protection policy comes true, and its webhook refuses a deletion', async () => {
    await apply(namespace('crossplane-system'))
    await applyFiles('examples/protection/shop.yaml', 'examples/protection/usage.yaml')
    expect(await expectPlanToComeTrue(PROTECTION)).toContain('ConfigMap default/prices')

    const { stdout } = await planLive([...PROTECTION, '--delete', 'cm/prices'])
    expect(stdout).toMatch(/! refused to delete ConfigMap default\/prices: .* is in use/)
    const freed = await planLive([...PROTECTION, '--delete', 'deploy/shop', '--why', 'usage/shop-needs-prices'])
    expect(freed.stdout).toMatch(
      /#\d+ --delete\n +- delete Deployment default\/shop\n[\s\S]*- delete Usage default\/shop-needs-prices/,
    )
  })

  test('the plan of the add-ons policy comes true in a cluster behind a kubeconfig Secret', async () => {
    const admin = JSON.parse(readFileSync(cluster.kubeconfig, 'utf8'))
    admin.clusters[0].cluster = {
      server: cluster.url,
      'certificate-authority-data': readFileSync(cluster.caFile, 'base64'),
    }
    const [oslo] = loadAll(readFileSync('examples/addons/fleet.yaml', 'utf8'))
    const metadata = { namespace: 'north', name: 'oslo-sveltos-kubeconfig' }
    await apply(namespace('north'), namespace('lib'), oslo, {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata,
      stringData: { kubeconfig: JSON.stringify(admin) },
    })
    await applyFiles('examples/addons/dns.yaml')
    expect(await expectPlanToComeTrue(['--policy', 'addons'])).toContain('ConfigMap kube-system/zones')
  })

  test('a shadow run reports every effect once, follows changes, and writes nothing', async () => {
    await apply(
      note('first', { text: 'hi' }, { namespace: 'default' }),
      note('busy', { fault: 'loop' }, { namespace: 'default' }),
    )
    const before = ourWrites().length
    onTestFinished(() => cluster.kubectl(['delete', 'notes', '--all']))
    const shadow = start([...NOTES, '--dry-run', '--leader-elect', '--metrics-addr', '127.0.0.1:0'])
    const lines = () =>
      shadow.log
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line))
    const reported = () =>
      lines()
        .filter(({ msg }) => msg === 'Would run')
        .flatMap(({ effects }) => effects)
    await eventually(() => reported().length === 2)
    await apply(note('second', { text: 'ho' }, { namespace: 'default' }))
    await eventually(() => reported().length === 3)
    expect(reported()).toEqual([
      'patch Note default/busy (status.runs)',
      'apply ConfigMap default/first',
      'apply ConfigMap default/second',
    ])
    const { ports } = lines().find(({ msg }) => msg === 'Started')
    const metrics = await (await fetch(`http://127.0.0.1:${ports.metrics}/metrics`)).text()
    expect(metrics).toContain('reckon_effects_total{controller="publish",type="apply",outcome="withheld"} 2')
    await kill(shadow.child, 'SIGTERM')
    await eventually(() => lines().some(({ withheld }) => withheld?.keys === 3))
    expect(ourWrites().slice(before)).toEqual([])
  })

  test('a Secret that a controller copies is in no output, not even in the words of a policy that refuses it', async () => {
    const [apiVersion, metadata] = ['admissionregistration.k8s.io/v1', { name: 'no-text' }]
    const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }]
    const validations = [
      { expression: '!has(object.data) || !has(object.data.text)', messageExpression: '"no " + object.data.text' },
    ]
    await apply(
      {
        apiVersion,
        kind: 'ValidatingAdmissionPolicy',
        metadata,
        spec: { matchConstraints: { resourceRules }, validations },
      },
      {
        apiVersion,
        kind: 'ValidatingAdmissionPolicyBinding',
        metadata,
        spec: { policyName: 'no-text', validationActions: ['Deny'] },
      },
      note('copy', { secret: 'db' }, { namespace: 'default' }),
      note('plain', { text: 'hello' }, { namespace: 'default' }),
    )
    await cluster.kubectl(['create', 'secret', 'generic', 'db', `--from-literal=password=${MARKER}`])
    const probe = { metadata: { name: 'probe' }, data: { text: 'x' } }
    await eventually(
      async () => (await cluster.api('POST', '/api/v1/namespaces/default/configmaps?dryRun=All', probe)).code > 400,
    )

    const shadow = start([...NOTES, '--dry-run', '--log-level', 'debug'], reader)
    const outputs = []
    for (const flags of [['--explain'], ...['json', 'yaml', 'markdown', 'html'].map((format) => ['-o', format])])
      outputs.push(await planLive([...NOTES, ...flags]))
    const before = ourWrites().length
    const judged = await reckon(['plan', '--live', '--server-dry-run', '--kubeconfig', cluster.kubeconfig, ...NOTES])
    expect(judged.code).toBe(1)
    expect(judged.stdout).toMatch(/! the server refuses to patch ConfigMap default\/plain: .*no hello/)
    expect(judged.stdout).toContain('Server dry run: 0 accepted, 2 refused, 0 not judged.')
    expect(
      ourWrites()
        .slice(before)
        .map(({ requestURI }) => requestURI.includes('dryRun=All')),
    ).toEqual([true, true])

    await eventually(() => shadow.log.includes('apply ConfigMap default/copy'))
    for (const text of [shadow.log, ...[...outputs, judged].map(({ stdout, stderr }) => stdout + stderr)]) {
      expect(text).toContain('copy')
      for (const hidden of [MARKER, btoa(MARKER).slice(0, 16), readerToken]) expect(text).not.toContain(hidden)
    }
  })
})
