/** For each kind under test, the bodies that clients send: mostly sound, sometimes not, from pools small enough to meet. */
import fc from 'fast-check'
import { GROUP } from './definitions.js'

const { constant, constantFrom: pick } = fc

export const mostly = (usual, rare, weight = 12) =>
  fc.oneof({ arbitrary: usual, weight }, { arbitrary: rare, weight: 1 })

/** An object that always has the fields of `always`, and each of the others now and then. */
export const some = (fields, always = {}) =>
  fc
    .record({
      ...Object.fromEntries(
        Object.entries(fields).map(([name, value]) => [name, mostly(constant(undefined), value, 2)]),
      ),
      ...always,
    })
    .map((record) => JSON.parse(JSON.stringify(record)))

const few = (item, maxLength = 3) => fc.array(item, { maxLength })
const distinct = (item, key, minLength = 0) =>
  mostly(fc.uniqueArray(item, { selector: (each) => each[key], minLength, maxLength: 3 }), few(item), 30)
const word = pick('x', 'y', 'z')
const count = pick(0, 1, 2, 3)
const flag = fc.boolean()
const words = some({ one: word, two: word, 'a.b/c': word })
const replicas = mostly(count, pick(-1, 'two'), 20)

export const metadata = some({
  labels: mostly(
    some({ tier: pick('web', 'db', ''), 'example.dev/env': word }),
    pick({ 'bad key': 'x' }, { tier: 'x'.repeat(64) }),
    20,
  ),
  annotations: mostly(words, constant({ '/': 'x' }), 30),
  finalizers: mostly(fc.subarray(['example.dev/one', 'example.dev/two']), pick(['bare'], ['not valid']), 20),
})

const anything = fc.oneof(
  pick(null, 1, 'x', true, [], {}, [1, null], [{ inner: null }]),
  some({ left: pick(1, 'x', null, { deep: 1 }), right: some({ deep: count, deeper: pick([1], {}) }) }),
)

const conditions = (extra = {}) =>
  distinct(some(extra, { type: pick('Ready', 'Synced'), status: pick('True', 'False') }), 'type')

const container = some(
  {
    args: few(word),
    env: distinct(some({ value: pick('', 'x') }, { name: pick('A', 'B', 'C') }), 'name'),
    ports: distinct(fc.record({ containerPort: mostly(pick(80, 443), constant(70_000), 30) }), 'containerPort'),
    resources: some({ limits: some({ cpu: pick('0.5', 2, '1000m'), memory: pick('1024Mi', '1.5Gi', '1e9') }) }),
    readinessProbe: pick({ httpGet: { port: 80 } }, { tcpSocket: { port: 'http' }, periodSeconds: 5 }),
    stdin: flag,
  },
  { name: pick('main', 'side'), image: mostly(pick('web', 'web:1', 'host:5000/web:latest'), constant(''), 30) },
)

const podSpec = (always = {}) =>
  some(
    {
      serviceAccountName: word,
      nodeSelector: some({ zone: word, rack: word }),
      hostPID: flag,
      volumes: distinct(
        pick(
          { name: 'scratch' },
          { name: 'config', configMap: { name: 'x' } },
          { name: 'keys', secret: { secretName: 'x' } },
        ),
        'name',
      ),
    },
    { containers: distinct(container, 'name', 1), ...always },
  )

const template = (always = {}) =>
  fc.record({ metadata: fc.record({ labels: some({ extra: word }, { app: constant('web') }) }), spec: podSpec(always) })

const workloadSpec = (fields) =>
  some(
    { minReadySeconds: count, ...fields },
    {
      selector: mostly(constant({ matchLabels: { app: 'web' } }), pick({ matchLabels: { extra: 'x' } }, {}), 20),
      template: template(),
    },
  )

const replicaStatus = some(
  { observedGeneration: count, readyReplicas: count, conditions: conditions() },
  { replicas: pick(2, 3) },
)

const widgetSpec = some({
  replicas: mostly(count, pick(-1, 10, 1.5, 'two')),
  colour: mostly(pick('red', 'blue', null), constant('green')),
  code: mostly(pick('ab', 'XYZ'), pick('a', 'a1', 'abcde')),
  note: pick('x', null),
  size: mostly(pick(1, '10%'), constant(true)),
  ratio: mostly(pick(0.5, 2), constant(0)),
  even: mostly(pick(0, 2), constant(1)),
  since: mostly(constant('2026-01-02T03:04:05+01:00'), constant('today')),
  tags: mostly(fc.shuffledSubarray(['p', 'q', 'r']), pick(['p', 'p'], ['s'])),
  args: few(word),
  ports: distinct(
    some({ protocol: pick('TCP', 'UDP'), name: word }, { port: mostly(pick(1, 2, 3, 4), constant(undefined), 40) }),
    'port',
  ),
  limits: mostly(some({ cpu: count, memory: count }), pick({ disk: 1 }, { cpu: 'x' })),
  selector: words,
  source: mostly(pick({ git: 'x' }, { git: 'y' }), pick({}, { image: 'x' })),
  tuning: some({ level: count, mode: word }),
  free: some({ left: anything, right: anything }),
  value: anything,
  unknown: mostly(constant(undefined), word, 5),
})

const widget = {
  kind: 'Widget',
  content: some({}, { spec: mostly(widgetSpec, constant(undefined)) }),
  status: some({
    replicas: count,
    selector: constant('app=web'),
    phase: mostly(pick('Up', 'Down'), constant('Odd')),
    conditions: conditions(),
  }),
  scalable: true,
  fields: [{ 'spec.colour': 'red' }],
}

const event = some(
  {
    message: word,
    reason: word,
    count,
    type: pick('Normal', 'Warning'),
    lastTimestamp: constant('2026-01-02T03:04:05.678+02:00'),
    source: constant({ component: 'x' }),
  },
  {
    involvedObject: some(
      { name: word },
      { kind: constant('Pod'), namespace: mostly(constant('$namespace'), constant('other')) },
    ),
  },
)

const BUILT_IN = [
  {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    content: some(
      {
        binaryData: fc.record({ blob: mostly(constant('AQI='), constant('!')) }),
        immutable: mostly(constant(false), constant(true), 3),
      },
      { data: mostly(some({ two: word, three: pick('', null) }, { one: word }), pick({ 'a/b': 'x' }, { one: 1 })) },
    ),
  },
  {
    apiVersion: 'v1',
    kind: 'Secret',
    content: some({
      data: fc.record({ one: pick('eA==', 'eQ==') }),
      stringData: some({ one: word, two: constant('é') }),
      type: mostly(pick('Opaque', 'example.dev/own'), constant('kubernetes.io/tls')),
      immutable: mostly(constant(false), constant(true), 3),
    }),
    fields: [{ type: 'Opaque' }],
  },
  {
    apiVersion: 'v1',
    kind: 'Service',
    content: fc.record({
      spec: some(
        {
          type: mostly(pick('ClusterIP', 'NodePort', 'LoadBalancer'), pick('ExternalName', 'Odd')),
          selector: words,
          sessionAffinity: pick('None', 'ClientIP'),
          clusterIP: mostly(constant(undefined), constant('None'), 3),
        },
        {
          ports: distinct(
            pick(
              { name: 'http', port: 80 },
              { name: 'http', port: 80, targetPort: 'web' },
              { name: 'dns', port: 53, protocol: 'UDP' },
            ),
            'port',
            1,
          ),
        },
      ),
    }),

    fields: [{ 'spec.type': 'ClusterIP' }],
  },
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    content: fc.record({
      spec: workloadSpec({
        replicas,
        paused: flag,
        strategy: pick({ type: 'Recreate' }, { rollingUpdate: { maxSurge: 1 } }),
      }),
    }),
    status: replicaStatus,
    scalable: true,
  },
  {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    content: fc.record({
      spec: workloadSpec({
        replicas,
        serviceName: mostly(constant(undefined), word, 2),
        updateStrategy: pick({ type: 'OnDelete' }, { type: 'RollingUpdate' }),
      }),
    }),
    status: replicaStatus,
    scalable: true,
  },
  {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    content: fc.record({ spec: workloadSpec({ revisionHistoryLimit: count }) }),
    status: some({ numberReady: count }),
  },
  {
    apiVersion: 'batch/v1',
    kind: 'Job',
    content: fc.record({
      spec: some(
        { parallelism: count, backoffLimit: count, ttlSecondsAfterFinished: count },
        {
          template: mostly(
            constant({ spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'job:1' }] } }),
            template({ restartPolicy: pick('Never', 'Always') }),
            3,
          ),
        },
      ),
    }),
    status: some({ active: count }),
  },
  {
    apiVersion: 'v1',
    kind: 'Pod',
    content: fc.record({
      spec: mostly(
        fc.record({ containers: pick('web:1', 'web:2').map((image) => [{ name: 'main', image }]) }),
        podSpec({ nodeName: pick('', 'node') }),
        1,
      ),
    }),
    status: some({ phase: pick('Pending', 'Running'), conditions: conditions() }),
    fields: [{ 'status.phase': 'Running' }, { 'spec.nodeName': '' }],
  },
  {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    content: fc.record({
      spec: some(
        { storageClassName: pick('', 'fast') },
        {
          accessModes: mostly(constant(['ReadWriteOnce']), constant([])),
          resources: pick('1Gi', '1024Mi', '2Gi').map((storage) => ({ requests: { storage } })),
        },
      ),
    }),
    status: some({ phase: constant('Pending') }),
  },
  {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    content: fc.record({
      spec: some({
        holderIdentity: pick('', 'x'),
        leaseDurationSeconds: mostly(pick(15, 30), constant(0)),
        renewTime: mostly(constant('2026-01-02T03:04:05.123456Z'), constant('2026-01-02T03:04:05.123Z'), 5),
      }),
    }),
  },
  { apiVersion: 'v1', kind: 'Event', content: event, fields: [{ 'involvedObject.name': 'x' }, { source: 'x' }] },
]

const CUSTOM = [
  { ...widget, apiVersion: `${GROUP}/v1`, weight: 4 },
  { ...widget, apiVersion: `${GROUP}/v1`, otherVersion: `${GROUP}/v2` },
  {
    apiVersion: `${GROUP}/v1`,
    kind: 'Rule',
    weight: 2,
    content: fc.record({
      spec: some({
        min: pick(0, 1, 3, 6),
        max: pick(2, 9, 9),
        id: mostly(constant('x'), word, 3),
        step: count,
        namespace: pick('a', 'ab', 'b'),
        'max-age': mostly(pick('5m', '1h'), pick('61m', 'soon'), 4),
        memory: mostly(pick('512Mi', '1G'), pick('1024Mi', 'lots'), 4),
        host: mostly(pick('WEB', '10.1.2.3', '10.1.0.0/16'), constant('db'), 4),
        weights: mostly(pick([], [1, 2], [0, 3]), few(count), 3),
        parts: distinct(some({}, { name: word, count: mostly(count, pick(4, undefined)) }), 'name'),
      }),
    }),
    status: some({}, { count }),
  },
  {
    apiVersion: `${GROUP}/v1`,
    kind: 'Gadget',
    clusterScoped: true,
    content: some({ spec: anything, status: anything, other: anything }),
  },
]

export const SUBJECTS = [...BUILT_IN, ...CUSTOM]
