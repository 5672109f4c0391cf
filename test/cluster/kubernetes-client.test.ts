import { expect, test } from 'vitest'
import { bodyOf, ConfigMap, clientFor, create, recorder } from '../kubernetes/support.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'

describeWithCluster('the client on a real API server', () => {
  const cluster = useControlPlane()

  test('a watch lists, then follows', async () => {
    const client = await clientFor({ kubeconfig: cluster.kubeconfig })
    await bodyOf(client.request(create('first')))
    const watch = recorder()
    client.watch({ ...ConfigMap, namespace: 'default' }, watch.listener)
    expect((await watch.next('listed first')).items[0]).toMatchObject(ConfigMap)
    await bodyOf(client.request(create('second')))
    await watch.next('changed second')
  })
})
