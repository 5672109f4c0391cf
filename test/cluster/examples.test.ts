import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { install, startReplica } from '../manager/replicas.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually } from '../support/control-plane.js'

/** It keeps one account. Its first key is issued, but the reply is lost. */
async function startKeyService() {
  const service = { keys: [], issued: 0, url: '' }
  const server = createServer((request, response) => {
    if (request.method === 'POST') {
      service.keys.unshift({ id: `k${++service.issued}`, token: `token-${service.issued}` })
      if (service.issued === 1) return response.destroy()
    }
    if (request.method === 'DELETE') service.keys = service.keys.filter(({ id }) => !request.url.endsWith(`/${id}`))
    response.end(JSON.stringify(service.keys))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  service.url = `http://127.0.0.1:${server.address().port}`
  return service
}

describeWithCluster('the example operators on a real server', () => {
  const cluster = useControlPlane()
  const get = async (path) => (await cluster.api('GET', path)).body
  async function merge(path, body) {
    expect((await cluster.api('PATCH', path, body, 'application/merge-patch+json')).code).toBe(200)
  }
  async function tokenIn(namespace, name) {
    const { data } = await get(`/api/v1/namespaces/${namespace}/secrets/${name}`)
    return data && atob(data.token)
  }

  /** Runs it with no more than the permissions that its manifests grant. */
  async function start(example, env = {}) {
    const deployment = await install(cluster, ['--operator', `examples/${example}/operator.ts`])
    await cluster.kubectl(['apply', '-f', `examples/${example}/sample.yaml`])
    return startReplica(cluster, deployment, [], env)
  }

  test('a web app gets its parts, and rolls when its Secret changes', async () => {
    await start('web-app')
    const app = '/apis/example.dev/v1/namespaces/default/webapps/shop'
    const deployments = '/apis/apps/v1/namespaces/default/deployments'
    const reasonIs = (reason) => eventually(async () => (await get(app)).status.conditions[0].reason === reason)

    const { metadata, spec } = await eventually(async () => (await get(deployments)).items[0])
    await eventually(async () => (await get(`/api/v1/namespaces/default/services/${metadata.name}`)).spec)
    await eventually(async () => (await get(`/api/v1/namespaces/default/configmaps/${metadata.name}`)).data)
    const counts = { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 }
    await merge(`${deployments}/${metadata.name}/status`, { status: { observedGeneration: 1, ...counts } })
    await reasonIs('RolledOut')

    await merge('/api/v1/namespaces/default/secrets/database', { stringData: { PASSWORD: 'second' } })
    const rolled = await eventually(async () =>
      (await get(deployments)).items.find((each) => each.metadata.generation > 1),
    )
    expect(rolled.spec.template.metadata.annotations).not.toEqual(spec.template.metadata.annotations)
    await reasonIs('RollingOut')
  })

  test('a mirror follows its source and the labels of namespaces', async () => {
    await start('secret-mirror')
    await eventually(async () => (await tokenIn('shop', 'registry')) === 'first')
    expect(await tokenIn('lab', 'registry')).toBeUndefined()

    await merge('/api/v1/namespaces/default/secrets/registry', { stringData: { token: 'second' } })
    await merge('/api/v1/namespaces/lab', { metadata: { labels: { team: 'web' } } })
    await merge('/api/v1/namespaces/shop', { metadata: { labels: { team: null } } })
    await eventually(async () => (await tokenIn('lab', 'registry')) === 'second')
    await eventually(async () => (await tokenIn('shop', 'registry')) === undefined)
  })

  test('a key survives a lost reply, is rotated, and is revoked with its ApiKey', async () => {
    const service = await startKeyService()
    const operator = await start('key-rotation', { KEY_SERVICE_URL: service.url })
    const apiKey = '/apis/example.dev/v1/namespaces/default/apikeys/payments'
    const published = (keyId) => eventually(async () => (await get(apiKey)).status.keyId === keyId)
    const age = () => merge(`${apiKey}/status`, { status: { publishedAt: '2020-01-01T00:00:00Z' } })

    await published('k1')
    expect(await tokenIn('default', 'payments')).toBe('token-1')
    await age()
    await published('k2')
    expect([await tokenIn('default', 'payments'), service.keys.length]).toEqual(['token-2', 2])
    await age()
    // Aged as it is, the second key is then replaced too.
    await published('k3')
    expect(service.keys.map(({ id }) => id)).toEqual(['k3', 'k2'])

    await cluster.api('DELETE', apiKey)
    await eventually(async () => (await cluster.api('GET', apiKey)).code === 404)
    expect(service.keys).toEqual([])
    expect(operator.lines.join('\n')).not.toContain('token-')
  })
})
