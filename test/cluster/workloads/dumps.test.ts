import { expect, test } from 'vitest'
import { FOR_PLANS } from '../../../src/simulator/controllers/index.js'
import {
  aCluster,
  aJobSpec,
  anObject,
  aTemplate,
  aWorkload,
  isReady,
  WITH_CLAIM,
  withImage,
} from '../../simulator/controllers/support.js'
import { describeWithCluster, useControlPlane } from '../../support/cluster.js'
import { eventually } from '../../support/control-plane.js'
import { addNode, runPods, startWorkloadControllers } from '../../support/pod-runner.js'

const container = {
  name: 'main',
  image: 'app:1',
  ports: [{ containerPort: 80 }],
  resources: { limits: { cpu: 0.5 } },
  readinessProbe: { httpGet: { port: 80 } },
  env: [{ name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }],
}

const workload = (kind, name, spec = {}) =>
  aWorkload(kind, name, {
    template: aTemplate(name, '', {
      containers: [container],
      volumes: [{ name: 'keys', secret: { secretName: 'keys' } }],
    }),
    ...spec,
  })

const WORKLOADS = [
  workload('Deployment', 'web', { replicas: 2 }),
  workload('StatefulSet', 'db', { replicas: 2, ...WITH_CLAIM }),
  workload('DaemonSet', 'agent'),
]

const OTHERS = [
  anObject('Job', 'work', { spec: aJobSpec() }),
  anObject('Service', 'web', { spec: { selector: { app: 'web' }, ports: [{ port: 80 }] } }),
  anObject('PodDisruptionBudget', 'web', { spec: { selector: { matchLabels: { app: 'web' } }, maxUnavailable: 1 } }),
]

describeWithCluster('a dump of what the real controllers made', () => {
  const real = useControlPlane()

  test('is left as it is even when every object is synced, and a new image restarts each Pod', async () => {
    await addNode(real, 'worker')
    startWorkloadControllers(real)
    const items = [anObject('Namespace', 'shop', {}, ''), ...WORKLOADS, ...OTHERS]
    await real.kubectl(['apply', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))
    const stopPods = runPods(real, 'worker')
    let last = ''
    const dump = await eventually(async () => {
      const before = last
      last = await real.kubectl(['get', '-n', 'shop', '-o', 'json', 'all,controllerrevisions,pvc,pdb,endpointslices'])
      const { items } = JSON.parse(last)
      // The Job controller waits a second between its writes, so two equal dumps do not show that it has finished.
      const isJobDone = items.some(({ kind, status }) => kind === 'Job' && status.completionTime)
      return (
        last === before &&
        isJobDone &&
        items.filter((each) => each.kind === 'Pod' && isReady(each)).length === 5 &&
        items
      )
    }).finally(stopPods)

    const cluster = aCluster(dump, { now: Date.now(), controllers: FOR_PLANS })
    for (const object of cluster.server.objects()) cluster.server.controllers.resync(object)
    cluster.advance('1h')
    expect(cluster.changes().filter(({ after }) => after?.kind !== 'ServiceAccount')).toEqual([])

    for (const { kind, metadata } of WORKLOADS) cluster.merge(kind, metadata.name, withImage('app:2'))
    cluster.settle()
    expect(
      cluster
        .disruptions()
        .map(({ reason, workload }) => `${reason} ${workload.name}`)
        .sort(),
    ).toEqual(['agent', 'db', 'db', 'web', 'web'].map((name) => `rollout ${name}`))
  })
})
