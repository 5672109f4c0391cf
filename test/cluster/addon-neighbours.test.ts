import type { ChildProcess } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { at, from, profile, settings, source, TEMPLATE, yamlOf } from '../policies/addons/support.js'
import { missingPrograms } from '../support/binaries.js'
import { type ControlPlane, eventually, kill, startControlPlane } from '../support/control-plane.js'
import { reckon, spawnReckon } from '../support/reckon.js'
import { describeUnless, missingReferences, referenceFile } from '../support/requirements.js'

const SUMMARY = '/apis/config.projectsveltos.io/v1beta1/namespaces/north/clustersummaries/dns-capi-turku'
const TURKU = '/apis/cluster.x-k8s.io/v1beta2/namespaces/north/clusters/turku'
const ZONES = '/api/v1/namespaces/default/configmaps/zones'
const MERGE = 'application/merge-patch+json'

const zones = (zone) =>
  source('north/zones', [settings('default/zones', { zone, seenAs: '{{ .Cluster.apiVersion }}' })], TEMPLATE)
const dns = (spec = {}) => profile('dns', { policyRefs: [from('north/zones')], ...spec })

// The one server is both the management cluster and the managed one.
describeUnless(
  missingPrograms() ?? missingReferences,
  "a real server with current Sveltos's and Cluster API's CRDs",
  () => {
    let server: ControlPlane
    let operator: ChildProcess
    let asOperator: string

    const apply = (...objects) => server.kubectl(['apply', '--server-side', '-f', '-'], `---\n${yamlOf(...objects)}`)
    const read = async (path) => (await server.api('GET', path)).body
    const feature = async () => (await read(SUMMARY)).status?.featureSummaries?.[0]
    const deployed = (zone) =>
      eventually(async () => (await read(ZONES)).data?.zone === zone && (await feature()).status === 'Provisioned')
    const livePlan = (...flags) =>
      reckon(['plan', '--policy', 'addons', '--live', '--kubeconfig', server.kubeconfig, ...flags])
    const start = () => (operator = spawnReckon(['run', '--policy', 'addons', '--kubeconfig', asOperator]))

    const kubeconfigWith = (token) =>
      JSON.stringify({
        'current-context': 'it',
        clusters: [
          {
            name: 'it',
            cluster: { server: server.url, 'certificate-authority-data': readFileSync(server.caFile, 'base64') },
          },
        ],
        users: [{ name: 'it', user: { token } }],
        contexts: [{ name: 'it', context: { cluster: 'it', user: 'it' } }],
      })

    /** As the manual's guide to switching does it. The operator then runs with just those rights. */
    async function install() {
      const kinds = 'clusterprofiles,profiles,configmaps,clusters.cluster.x-k8s.io'
      const input = await server.kubectl(['get', kinds, '-A', '-o', 'yaml'])
      const printed = await reckon(
        ['manifests', '--policy', 'addons', '-f', '-', '--only', 'namespace,rbac,deployment'],
        { input },
      )
      expect(printed.code, printed.stderr).toBe(0)
      await server.kubectl(['apply', '-f', '-'], printed.stdout)
      asOperator = `${server.kubeconfig}-operator`
      writeFileSync(
        asOperator,
        kubeconfigWith((await server.kubectl(['create', 'token', 'addons', '-n', 'addons-system'])).trim()),
      )
    }

    beforeAll(async () => {
      server = await startControlPlane()
      await server.kubectl(['create', '-f', referenceFile('addons-current/crds')])
      await server.crdsServed()
      const value = kubeconfigWith('admin-token')
      await apply(
        { apiVersion: 'v1', kind: 'Namespace', metadata: at('north') },
        { apiVersion: 'v1', kind: 'Secret', metadata: at('north/turku-kubeconfig'), stringData: { value } },
        {
          apiVersion: 'cluster.x-k8s.io/v1beta2',
          kind: 'Cluster',
          metadata: { ...at('north/turku'), labels: { ring: 'canary' } },
          spec: { paused: false },
        },
        zones('a'),
        dns(),
      )
      const initialized = {
        type: 'ControlPlaneInitialized',
        status: 'True',
        reason: 'Up',
        message: '',
        lastTransitionTime: '2027-01-01T00:00:00Z',
      }
      expect(
        (await server.api('PATCH', `${TURKU}/status`, { status: { conditions: [initialized] } }, MERGE)).code,
      ).toBe(200)
      await install()
      start()
      await deployed('a')
    })

    afterAll(async () => {
      await kill(operator)
      await server.stop()
    })

    test('Cluster API stops serving v1beta1 under the operator, which serves on, also after a restart', async () => {
      const uids = () => Promise.all([SUMMARY, ZONES].map(async (path) => (await read(path)).metadata.uid))
      const before = await uids()
      const retirement = JSON.stringify([{ op: 'replace', path: '/spec/versions/0/served', value: false }])
      await server.kubectl(['patch', 'crd', 'clusters.cluster.x-k8s.io', '--type=json', '-p', retirement])
      await eventually(async () => (await read(ZONES)).data.seenAs === 'cluster.x-k8s.io/v1beta2')
      await kill(operator)
      await apply(zones('b'))
      start()
      await deployed('b')
      expect(await uids()).toEqual(before)
      const planned = await livePlan('--detailed-exitcode')
      expect(planned.code, planned.stdout + planned.stderr).toBe(0)
    })

    test('an unsupported field shows in status and in a live plan', async () => {
      await apply(dns({ policyRefs: [{ remoteURL: { url: 'https://example.com/zones.yaml' } }] }))
      const message = 'The field policyRefs[0].remoteURL is not supported'
      await eventually(async () => (await feature()).failureMessage === message)
      expect(await livePlan()).toMatchObject({ code: 1, stderr: expect.stringContaining(message) })
      expect((await read(ZONES)).data.zone).toBe('b')
    })

    test('an optional object that may not be read is not taken for missing, and status gives the rule to add', async () => {
      const resource = { apiVersion: 'v1', kind: 'Service', namespace: 'default', name: 'kubernetes' }
      await apply(dns({ templateResourceRefs: [{ identifier: 'api', optional: true, resource }] }))
      const message = await eventually(async () => /.*forbidden.*/s.exec((await feature()).failureMessage)?.[0])
      expect(message).toMatch(/resources: \[?.?services/)
      expect((await read(ZONES)).data.zone).toBe('b')
    })

    test('a withdrawal waits for its check', async () => {
      const script = 'function evaluate() return { healthy = obj.data.zone == "drained" } end'
      const labelFilters = [{ key: 'projectsveltos.io/reason', operation: 'Has' }]
      await apply(
        dns({
          preDeleteChecks: [
            { name: 'drained', featureID: 'Resources', version: 'v1', kind: 'ConfigMap', labelFilters, script },
          ],
        }),
      )
      await deployed('b')
      await server.api('PATCH', TURKU, { metadata: { labels: null } }, MERGE)
      await eventually(async () => (await feature()).failureMessage?.startsWith('Pre-delete check drained'))
      expect((await server.api('PATCH', ZONES, { data: { zone: 'drained' } }, MERGE)).code).toBe(200)
      await eventually(async () => (await server.api('GET', SUMMARY)).code === 404)
      expect((await server.api('GET', ZONES)).code).toBe(404)
    })
  },
)
