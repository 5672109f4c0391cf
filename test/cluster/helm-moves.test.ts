/** Put Helm 3 in KUBEBUILDER_ASSETS to try these with it. */
import { type ChildProcess, execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { delimiter, dirname, join } from 'node:path'
import { create } from 'tar'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { chart, charts } from '../policies/addons/helm/support.js'
import { claim, namespace } from '../policies/addons/moves.js'
import { at, cluster, crd, from, settings, source, yamlOf } from '../policies/addons/support.js'
import { findProgram, missingPrograms } from '../support/binaries.js'
import { type ControlPlane, eventually, kill, startControlPlane } from '../support/control-plane.js'
import { reckon, spawnReckon } from '../support/reckon.js'
import { describeUnless } from '../support/requirements.js'

const about = (name, more = '') => `apiVersion: v2\nname: ${name}\nversion: 1.0.0\n${more}`
const labelled = (kind, version) => {
  const definition = crd('example.dev', kind)
  return JSON.stringify({ ...definition, metadata: { ...definition.metadata, labels: { version } } })
}

/** It deploys whatever its values list. Nothing runs on a bare API server, so no Deployment or Pod is ever ready. */
const filesOf = (version) => ({
  'site/Chart.yaml': about(
    'site',
    'dependencies:\n' +
      ['on', 'off'].map((name) => `- { name: sub-${name}, version: 1.0.0, condition: sub-${name}.enabled }`).join('\n'),
  ).replace('1.0.0', version),
  'site/values.yaml': 'objects: []\nsub-on: { enabled: true }\nsub-off: { enabled: false }',
  'site/templates/all.yaml': '{{ range .Values.objects }}\n---\n{{ toYaml . }}\n{{ end }}',
  'site/templates/needs-cluster.yaml':
    '{{ if not (.Capabilities.APIVersions.Has "example.dev/v1/Gadget") }}{{ fail "no Gadgets" }}{{ end }}',
  'site/crds/two.yaml': `---\n${labelled('Gadget', version)}\n---\n${labelled('Knob', version)}`,
  'sub-on/Chart.yaml': about('sub-on'),
  'sub-on/crds/dial.yaml': labelled('Dial', version),
  'site/charts/sub-off/Chart.yaml': about('sub-off'),
  'site/charts/sub-off/crds/lever.yaml': labelled('Lever', version),
})

const pod = { containers: [{ name: 'main', image: 'none' }] }
const NEVER_READY = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'slow' },
  spec: { selector: { matchLabels: { app: 'slow' } }, template: { metadata: { labels: { app: 'slow' } }, spec: pod } },
}

describeUnless(missingPrograms() ?? missingPrograms(['helm']), 'Helm and manifests on a real server', () => {
  let server: ControlPlane
  let operator: ChildProcess
  const repository = createServer(({ url }, response) => {
    if (url.startsWith('/locked')) response.writeHead(401).end()
    else if (url.endsWith('.prov')) response.writeHead(404).end()
    else response.end(readFileSync(join(server.folder, url)))
  })
  const url = () => `http://127.0.0.1:${repository.address().port}`
  const scratch = () => join(server.folder, 'scratch')

  const apply = (...objects) =>
    server.kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], `---\n${yamlOf(...objects)}`)
  const read = async (path) => (await server.api('GET', path)).body
  const feature = async (name, id = 'Helm') =>
    (
      await read(`/apis/config.projectsveltos.io/v1beta1/namespaces/north/clustersummaries/${name}-sveltos-oslo`)
    ).status.featureSummaries.find(({ featureID }) => featureID === id)
  const reaches = (name, wanted, id?) =>
    eventually(async () => expect(await feature(name, id)).toMatchObject(wanted) ?? true)
  const release = (name, objects, more = {}) =>
    chart(`apps/${name}`, { repositoryURL: url(), values: JSON.stringify({ objects }), ...more })
  const note = (name) => read(`/api/v1/namespaces/default/configmaps/${name}`)
  const data = async () => (await read('/api/v1/namespaces/shop/persistentvolumeclaims/data')).metadata
  const remove = (name) => server.kubectl(['delete', 'clusterprofile', name, '--timeout=60s'])

  function start() {
    const env = { PATH: dirname(findProgram('helm')) + delimiter + process.env.PATH, TMPDIR: scratch() }
    operator = spawnReckon(['run', '--policy', 'addons', '--kubeconfig', server.kubeconfig], { env })
    operator.stderr.resume()
  }

  function publish(versions) {
    const write = (name, text) => {
      mkdirSync(dirname(join(server.folder, name)), { recursive: true })
      writeFileSync(join(server.folder, name), text)
    }
    const pack = (name, file) =>
      create({ sync: true, gzip: true, cwd: server.folder, file: join(server.folder, file) }, [name])
    for (const version of versions) {
      for (const [name, text] of Object.entries(filesOf(version))) write(name, text)
      pack('sub-on', 'site/charts/sub-on-1.0.0.tgz')
      pack('site', `site-${version}.tgz`)
    }
    const site = versions.map((version) => ({ apiVersion: 'v2', name: 'site', version, urls: [`site-${version}.tgz`] }))
    write('index.yaml', JSON.stringify({ apiVersion: 'v1', entries: { site } }))
  }

  beforeAll(async () => {
    server = await startControlPlane()
    publish(['1.0.0', '2.0.0'])
    await once(repository.listen(0, '127.0.0.1'), 'listening')
    await server.kubectl(
      ['apply', '--server-side', '-f', '-'],
      (await reckon(['manifests', '--policy', 'addons', '--only', 'crds'])).stdout,
    )
    await server.crdsServed()
    const config = JSON.parse(readFileSync(server.kubeconfig, 'utf8'))
    config.clusters[0].cluster = {
      server: server.url,
      'certificate-authority-data': readFileSync(server.caFile, 'base64'),
    }
    const stringData = { kubeconfig: JSON.stringify(config), 'keyring.gpg': 'no key' }
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: at('north/oslo-sveltos-kubeconfig'), stringData }
    await apply(namespace('north'), secret, { ...cluster(), status: undefined })
    mkdirSync(scratch())
    start()
  })

  afterAll(async () => {
    await kill(operator)
    repository.close()
    await server?.stop()
  })

  test('a claim moves through releases, manifests and profiles with its uid, and its Namespace stays for it', async () => {
    const [DATA, SHOP] = [claim(), namespace()]
    const mark = (name) => settings(`default/${name}`)
    /** Each edit drops the mark of the last, and when that has gone, so has all else that is going to. */
    async function edit(dropped, ...objects) {
      await apply(...objects)
      await eventually(async () => (await note(dropped)).code === 404)
      expect(await data()).toMatchObject({ uid })
      expect(
        [await data(), (await read('/api/v1/namespaces/shop')).metadata].map((each) => each.deletionTimestamp),
      ).toEqual([undefined, undefined])
    }
    await apply(charts('a', [release('one', [SHOP, DATA, mark('first')])]))
    await reaches('a', { status: 'Provisioned' })
    const { uid } = await data()

    const plain = { policyRefs: [from('north/plain')] }
    await edit('first', source('north/plain', [DATA, mark('second')]), charts('a', [release('one', [])], plain))
    await eventually(
      async () => (await data()).annotations['helm.sh/resource-policy'] === undefined && (await note('second')).data,
    )
    await edit('second', charts('b', [release('two', [DATA, mark('third')])]), charts('a', []))
    await reaches('b', { status: 'Provisioned' })
    await edit('third', charts('b', [release('three', [DATA, mark('fourth')])]))
    await Promise.all(['a', 'b'].map(remove))
    expect((await data()).deletionTimestamp).toBeDefined()
  })

  test('a Namespace that the policy made goes if it is empty, and stays for a stranger', async () => {
    const objects = ['empty', 'used'].flatMap((name) => [namespace(name), settings(`${name}/own`)])
    await apply(source('north/plain', objects), charts('a', [], { policyRefs: [from('north/plain')] }))
    await reaches('a', { status: 'Provisioned' }, 'Resources')
    await apply({ apiVersion: 'example.dev/v1', kind: 'Knob', metadata: at('used/theirs') })
    await remove('a')
    const isGoing = async (name) => (await read(`/api/v1/namespaces/${name}`)).status.phase !== 'Active'
    expect([await isGoing('empty'), await isGoing('used')]).toEqual([true, false])
  })

  test("a release's empty Namespace goes only if the release created it", async () => {
    const annotations = { 'meta.helm.sh/release-name': 'one', 'meta.helm.sh/release-namespace': 'apps' }
    const labels = { 'app.kubernetes.io/managed-by': 'Helm' }
    const adopt = (name) => apply({ ...namespace(name), metadata: { name, annotations, labels } })
    const phaseOf = async (name) => (await read(`/api/v1/namespaces/${name}`)).status.phase
    const names = ['found-1', 'made-1', 'found-2', 'made-2']
    await Promise.all(['found-1', 'found-2'].map(adopt))
    await apply(charts('a', [release('one', names.map(namespace))]))
    await reaches('a', { status: 'Provisioned' })
    await apply(charts('a', [release('one', names.slice(2).map(namespace))]))
    await eventually(async () => (await phaseOf('made-1')) === 'Terminating')
    await remove('a')
    expect(await Promise.all(names.map(phaseOf))).toEqual(['Active', 'Terminating', 'Active', 'Terminating'])
  })

  test('upgradeCRDs applies all the CRDs of the enabled charts, and wait does not await a Job', async () => {
    const job = {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'endless' },
      spec: { template: { spec: { ...pod, restartPolicy: 'Never' } } },
    }
    const options = { wait: true, runTests: true, upgradeOptions: { upgradeCRDs: true } }
    await apply(charts('a', [release('one', [job], { options })]))
    await reaches('a', { status: 'Provisioned' })
    const { hash } = await feature('a')
    await apply(charts('a', [release('one', [job], { options, chartVersion: '2.0.0' })]))
    await reaches('a', { status: 'Provisioned', hash: expect.not.stringMatching(hash) })
    const { items } = await read('/apis/apiextensions.k8s.io/v1/customresourcedefinitions?labelSelector=version')
    expect(items.map(({ spec, metadata }) => `${spec.names.kind} ${metadata.labels.version}`)).toEqual([
      'Dial 2.0.0',
      'Gadget 2.0.0',
      'Knob 2.0.0',
    ])
  })

  test.each([
    ['a repository that wants a login', () => ({ repositoryURL: `${url()}/locked` }), /401/],
    [
      'a chart with no provenance',
      () => ({ provenanceVerification: { keyringSecretRef: at('north/oslo-sveltos-kubeconfig') } }),
      /provenance/,
    ],
  ])('%s shows in status', async (_what, fields, reason) => {
    await apply(charts('b', [release('refused', [settings('default/refused')], fields())]))
    await reaches('b', { status: 'Failed', failureMessage: expect.stringMatching(reason) })
    expect((await note('refused')).code).toBe(404)
  })

  test('a test that fails shows in status, and an atomic install that fails keeps what it had adopted', async () => {
    const hook = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'check', annotations: { 'helm.sh/hook': 'test' } },
      spec: { containers: [] },
    }
    await apply(charts('b', [release('tested', [hook], { options: { runTests: true } })]))
    await reaches('b', {
      status: 'Failed',
      failureMessage: expect.stringContaining('Could not test release apps/tested'),
    })

    const annotations = { 'meta.helm.sh/release-name': 'atomic', 'meta.helm.sh/release-namespace': 'apps' }
    await apply(settings('default/adopted', {}, { annotations, labels: { 'app.kubernetes.io/managed-by': 'Helm' } }))
    await apply(
      charts('b', [
        release('atomic', [settings('default/adopted'), NEVER_READY], { options: { atomic: true, timeout: '1s' } }),
      ]),
    )
    await reaches('b', { status: 'Failed', failureReason: 'ReleaseFailed:apps/atomic' })
    expect((await note('adopted')).kind).toBe('ConfigMap')
    await remove('b')
  })

  test('neither a stop nor a kill during a wait leaves a process or a file', async () => {
    const processes = () =>
      execFileSync('ps', ['-eo', 'args'])
        .toString()
        .split('\n')
        .filter((line) => line.includes('--timeout=1234000ms'))
    const folders = () => readdirSync(scratch()).filter((name) => name.startsWith('reckon-'))
    const isWaiting = async () =>
      processes().length > 0 && (await read('/apis/apps/v1/namespaces/apps/deployments/slow')).spec
    await apply(charts('b', [release('slow', [NEVER_READY], { options: { wait: true, timeout: '1234s' } })]))
    await eventually(isWaiting)
    operator.kill('SIGTERM')
    expect([await once(operator, 'exit'), processes(), folders()]).toEqual([[0, null], [], []])

    start()
    await eventually(isWaiting)
    operator.kill('SIGKILL')
    await eventually(() => processes().length + folders().length === 0)
  })
})
