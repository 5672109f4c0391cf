import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { PoolV1alpha1 } from '../../examples/versions/operator.js'
import { crdOf } from '../../src/entry/index.js'
import { install, startReplica } from '../manager/replicas.js'
import { keyPair, mountPair } from '../support/certificates.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually, freePort } from '../support/control-plane.js'

const CRD = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/pools.example.dev'
const MERGE = 'application/merge-patch+json'

describeWithCluster('a kind with two versions on a real server', () => {
  const cluster = useControlPlane()

  const recording = () => join(cluster.folder, 'recording.jsonl')
  const pathOf = (version, name = '') => `/apis/example.dev/${version}/namespaces/default/pools/${name}`
  const get = async (version, name) => (await cluster.api('GET', pathOf(version, name))).body
  const secret = async (name) => (await cluster.api('GET', `/api/v1/namespaces/default/secrets/${name}`)).body

  async function apply(version, name, spec, manager = 'person') {
    const pool = { apiVersion: `example.dev/${version}`, kind: 'Pool', metadata: { name }, spec }
    const path = `${pathOf(version, name)}?fieldManager=${manager}&force=true`
    const { code, body } = await cluster.api('PATCH', path, pool, 'application/apply-patch+yaml')
    expect(code, body.message).toBeLessThan(300)
    return body
  }

  async function storedIn(name) {
    const body = JSON.stringify({ key: btoa(`/registry/example.dev/pools/default/${name}`) })
    const { kvs } = await (await fetch(`${cluster.etcdUrl}/v3/kv/range`, { method: 'POST', body })).json()
    return JSON.parse(atob(kvs[0].value)).apiVersion
  }

  /** Installs the printed manifests over the old CRD, and has the API server call the replica with no Service between. */
  async function upgrade() {
    const [pair, certDir, caFile] = [keyPair('first'), join(cluster.folder, 'serving'), join(cluster.folder, 'ca.crt')]
    writeFileSync(caFile, pair.cert)
    mountPair(certDir, pair)
    const deployment = await install(cluster, ['--operator', 'examples/versions/operator.ts', '--webhook-ca', caFile])
    const { path } = (await cluster.api('GET', CRD)).body.spec.conversion.webhook.clientConfig.service
    // Until the replica runs, the server is pointed at a port on loopback where nothing listens yet.
    const port = await freePort()
    const clientConfig = { service: null, url: `https://127.0.0.1:${port}${path}` }
    await cluster.api('PATCH', CRD, { spec: { conversion: { webhook: { clientConfig } } } }, MERGE)
    const flags = [`--webhook-port=${port}`, '--webhook-host=127.0.0.1', `--webhook-cert-dir=${certDir}`]
    return startReplica(cluster, deployment, [...flags, `--record=${recording()}`])
  }

  test('is converted, gets its password, and is migrated, with only the printed RBAC', async () => {
    await cluster.kubectl(['apply', '-f', '-'], JSON.stringify(crdOf(PoolV1alpha1)))
    await cluster.crdsServed()
    await apply('v1alpha1', 'a', { size: 2, disk: '1024Mi', debug: true, users: ['ann'] })
    await apply('v1alpha1', 'broken', { size: 1, disk: 1, timeout: '3 days' })
    expect(await storedIn('broken')).toBe('example.dev/v1alpha1')
    const replica = await upgrade()

    await eventually(async () => (await get('v1alpha1', 'a')).status.ready === 2)
    expect((await replica.probe('/readyz')).status).toBe(200)
    expect((await get('v1', 'a')).spec).toEqual({ replicas: 2, storage: { size: '1Gi' }, users: [{ name: 'ann' }] })
    expect((await get('v1alpha1', 'a')).spec).toEqual({ size: 2, disk: '1024Mi', debug: true, users: ['ann'] })
    const first = (await secret('a')).data.password
    expect(atob(first)).toMatch(/^\w{32}$/)

    // Managers in both versions make the server convert objects that lack required fields.
    await apply('v1', 'a', { backup: { bucket: 'b' }, rotation: '1' }, 'backups')
    await apply('v1alpha1', 'a', { size: 4, disk: '1Gi', debug: true })
    const spec = { replicas: 4, storage: { size: '1Gi' }, backup: { bucket: 'b' }, rotation: '1' }
    expect((await get('v1', 'a')).spec).toEqual(spec)
    await cluster.api('PUT', pathOf('v1alpha1', 'a'), await get('v1alpha1', 'a'))
    expect((await get('v1', 'a')).spec).toEqual(spec)
    expect((await apply('v1', 'a', { replicas: 5, storage: { size: '1Gi' } })).spec).toEqual({ ...spec, replicas: 5 })

    const { data } = await eventually(async () => (await secret('a')).data['old-password'] && secret('a'))
    expect(data['old-password']).toBe(first)
    expect(data.password).not.toBe(first)

    await eventually(async () => (await cluster.api('GET', CRD)).body.status.storedVersions.join() === 'v1')
    expect(await storedIn('broken')).toBe('example.dev/v1')
    expect((await get('v1alpha1', 'broken')).spec).toEqual({ size: 1, disk: 1, timeout: '3 days' })
    expect((await secret('broken')).code).toBe(404)

    const log = replica.lines.join('\n')
    expect(log).toContain('must first be corrected in example.dev/v1alpha1')
    expect(log).not.toMatch(/forbidden/i)
    const recorded = readFileSync(recording(), 'utf8')
    expect(recorded).toContain('kube-reckon/generate-secret')
    for (const value of [first, data.password].flatMap((each) => [each, atob(each)]))
      expect(log + recorded).not.toContain(value)

    // Its manager's entry names the old version, which would make each apply fail once that version is gone.
    await apply('v1alpha1', 'b', { size: 1, disk: '1Gi' })
    // A write of status that came just after the removal would make the server drop all the object's entries.
    await eventually(async () => (await get('v1alpha1', 'b')).status?.ready === 1)
    const removal = [{ op: 'remove', path: '/spec/versions/1' }]
    expect((await cluster.api('PATCH', CRD, removal, 'application/json-patch+json')).code).toBe(200)
    await eventually(async () => (await cluster.api('GET', pathOf('v1alpha1', 'b'))).code === 404)
    for (const name of ['a', 'b', 'broken']) {
      const applied = await eventually(() => apply('v1', name, { replicas: 2, storage: { size: '1Gi' } }), 20_000)
      expect(applied.spec.replicas).toBe(2)
      expect(applied.metadata.managedFields.map(({ manager }) => manager)).not.toContain('before-first-apply')
    }
  })
})
