import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { decodeProtobuf } from '../../src/adapters/dev-server/api/protobuf.js'
import { ApiServer } from '../../src/simulator/server/index.js'
import { clientOf, DEFINITIONS } from '../dev/support.js'
import { PROPERTIES } from '../simulator/server/cel-expressions.js'
import { aDefinition, aWorkload, bodyOf } from '../simulator/server/support.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'

const container = {
  name: 'main',
  image: 'web:1',
  env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'key', key: 'a', optional: false } } }],
  resources: { limits: { cpu: '500m' } },
  readinessProbe: { httpGet: { port: 'http' } },
  livenessProbe: { tcpSocket: { port: 80 } },
}

const pod = {
  containers: [container],
  volumes: [{ name: 'data', configMap: { name: 'settings' } }],
  securityContext: { supplementalGroups: [1, 2], runAsUser: 0 },
}

const schema = {
  type: 'object',
  properties: {
    ...PROPERTIES,
    size: { type: 'number', default: 1.5, minimum: 0 },
    free: { type: 'object', additionalProperties: true },
  },
  'x-kubernetes-validations': [{ rule: 'self.n > 0', message: 'positive' }],
}

const OBJECTS = [
  [
    '/apis/apps/v1/namespaces/default/deployments',
    aWorkload('Deployment', 'web', { replicas: 0, template: { metadata: { labels: { app: 'web' } }, spec: pod } }),
  ],
  [DEFINITIONS, aDefinition(schema)],
  [
    '/api/v1/namespaces/default/secrets',
    { metadata: { name: 'key', labels: { empty: '' } }, data: { a: 'AP8=', b: '' } },
  ],
  [
    '/apis/coordination.k8s.io/v1/namespaces/default/leases',
    { metadata: { name: 'lock' }, spec: { renewTime: '2026-03-01T12:00:00.000123Z' } },
  ],
  [
    '/apis/apps/v1/namespaces/default/controllerrevisions',
    { metadata: { name: 'one' }, revision: 2 ** 40, data: { spec: { a: [1] } } },
  ],
  [
    '/apis/rbac.authorization.k8s.io/v1/clusterroles',
    { metadata: { name: 'reader' }, rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] },
  ],
]

describeWithCluster('protobuf from the real server', () => {
  const cluster = useControlPlane()

  test.each(OBJECTS)('gives the simulator the same object as its JSON: %s', async (path, object) => {
    const { send, close } = clientOf({ url: cluster.url, ca: readFileSync(cluster.caFile), token: 'admin-token' })
    const { body } = await send('POST', `${path}?dryRun=All`, object, { accept: 'application/vnd.kubernetes.protobuf' })
    const decoded = decodeProtobuf(Buffer.from(await body.arrayBuffer()))
    await close()
    const { body: json } = await cluster.api('POST', `${path}?dryRun=All`, object)
    const stored = (given) => {
      const text = JSON.stringify(bodyOf(new ApiServer({ now: () => 0 }).load(given)))
      return JSON.parse(text.replaceAll(given.metadata.uid, '').replace(/\d{4}-\d\d-\d\dT[\d:]+Z/g, ''))
    }
    expect(stored(decoded)).toEqual(stored(json))
  })
})
