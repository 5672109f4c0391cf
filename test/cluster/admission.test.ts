import { expect, test } from 'vitest'
import { deployWithWebhooks } from '../admission/deployed.js'
import { keyPair, mountPair } from '../support/certificates.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually } from '../support/control-plane.js'

describeWithCluster('webhooks on a real server', () => {
  const cluster = useControlPlane()

  const addPreview = async (ttl) => {
    const preview = { apiVersion: 'example.dev/v1', kind: 'Preview', metadata: { generateName: 'pr-' }, spec: { ttl } }
    return (await cluster.api('POST', '/apis/example.dev/v1/namespaces/default/previews', preview)).body
  }

  async function expectBothAnswer() {
    await eventually(async () => (await addPreview('3h')).code === 403)
    expect((await addPreview('3h')).message).toMatch(/"ttl.previews.example.dev" denied .* at most 2h/)
    await eventually(async () => (await addPreview('60m')).kind === 'Preview')
    expect(await addPreview('60m')).toMatchObject({
      metadata: { annotations: { 'example.dev/author': 'admin' } },
      spec: { ttl: '60m' },
    })
  }

  test('kube-apiserver calls them over TLS, before and after a certificate swap', async () => {
    await cluster.kubectl(['label', 'namespace', 'default', 'max-ttl=2h'])
    const { start, route, certDir } = await deployWithWebhooks(cluster, [
      '--operator',
      'examples/admission/operator.ts',
    ])
    const replica = await start()
    await route(replica)
    await expectBothAnswer()
    expect(await (await replica.probe('/readyz/webhook')).text()).toBe('ok')

    const renewed = keyPair('second')
    await route(replica, renewed)
    await eventually(async () => /unknown authority/.test((await addPreview('1h')).message))
    mountPair(certDir, renewed)
    await expectBothAnswer()
    expect(await replica.metrics()).toMatch(
      /^controller_runtime_webhook_requests_total{webhook="\/validate-ttl-previews-example-dev",code="200"} [1-9]/m,
    )
  })
})
