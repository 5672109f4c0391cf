import { describe, expect, test } from 'vitest'
import { breachesOf, describeDisruption } from '../../src/cli/plan/disruptions.js'
import { FORMATS } from '../../src/cli/plan/formats.js'
import * as reckon from '../../src/entry/index.js'
import { causalChain, plan } from '../../src/entry/plan.js'
import { parseYaml } from '../../src/util/yaml/manifests.js'
import { reckon as command } from '../support/reckon.js'

const { ConfigMap, create, Deployment, defineController, evict, Pod, patch, remove, StatefulSet } = reckon

const now = Date.parse('2027-03-01T00:00:00Z')
const IMAGE = 'spec.template.spec.containers[0].image'

const workload = (kind, name, spec = {}, image = 'app:1') => ({
  apiVersion: 'apps/v1',
  kind,
  metadata: { namespace: 'shop', name },
  spec: {
    replicas: 2,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'app', image }] } },
    ...spec,
  },
})

const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
const database = (spec = {}, image = undefined) =>
  workload(
    'StatefulSet',
    'db',
    { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: storage }], ...spec },
    image,
  )

const editing = (kind, recipe) =>
  defineController({
    name: 'edit',
    for: kind,
    writes: [[kind, 'patch']],
    reconcile: ({ object }) => [patch(object, recipe)],
  })

const upgrading = (kind) =>
  editing(kind, ({ spec }) => {
    spec.template.spec.containers[0].image = 'app:2'
  })

const shrinking = editing(StatefulSet, ({ spec }) => {
  spec.replicas = 1
})

const idle = defineController({ name: 'idle', for: ConfigMap, reconcile: () => [] })

const summaryOf = ({ disruptions }) =>
  disruptions.map(({ type, workload, objects, fields }) => [
    type,
    workload?.name,
    objects.map(({ name }) => name),
    fields,
  ])

describe('a plan names', () => {
  test("each restart of a StatefulSet's rollout, in order, with the field that causes it", async () => {
    const result = await plan(upgrading(StatefulSet), { objects: [database()], now })
    expect(summaryOf(result)).toEqual([['restart', 'db', ['db-1', 'db-0'], [IMAGE]]])
    expect(result.timeline).toMatchObject([{ type: 'step', controller: 'edit' }])
    expect(result.counts).toEqual({ created: 0, changed: 1, deleted: 0, otherEffects: 0 })
    expect(causalChain(result, ({ name }) => name === 'db-0')).toEqual([0])
  })

  test('the rollout of each Deployment under its own step', async () => {
    const objects = ['a', 'b'].map((name) => workload('Deployment', name))
    const result = await plan(upgrading(Deployment), { objects, now })
    expect(summaryOf(result)).toMatchObject(['a', 'b'].map((name) => ['restart', name, { length: 2 }, [IMAGE]]))
    for (const { key, followUps } of result.timeline)
      expect(new Set(followUps.map(({ ref }) => ref.name[0]))).toEqual(new Set([key.name]))
    expect(result.objects.map(({ kind }) => kind)).toEqual(['Deployment', 'Deployment'])
  })

  test('the restarts of an edit that the files make', async () => {
    const result = await plan(idle, { objects: [database(), database({}, 'app:2')], now })
    expect(summaryOf(result)).toEqual([['restart', 'db', ['db-1', 'db-0'], [IMAGE]]])
  })

  test('the Pods and claims that a scale-down takes', async () => {
    const objects = [database({ persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } })]
    expect(summaryOf(await plan(shrinking, { objects, now }))).toEqual([
      ['stop', 'db', ['db-1'], ['spec.replicas']],
      ['data-loss', 'db', ['data-db-1'], ['spec.replicas', 'spec.persistentVolumeClaimRetentionPolicy.whenScaled']],
    ])
  })

  test('the claims that go with a namespace, also those that a workload only names', async () => {
    const web = workload('Deployment', 'web', { replicas: 0 })
    web.spec.template.spec.volumes = [{ name: 'files', persistentVolumeClaim: { claimName: 'uploads' } }]
    const asleep = workload('StatefulSet', 'asleep', { ...database().spec, replicas: 0 })
    const result = await plan(idle, {
      objects: [database(), web, asleep],
      now,
      deletions: [{ kind: 'ns', name: 'shop' }],
    })
    expect(
      summaryOf(result)
        .filter(([type]) => type === 'data-loss')
        .sort(),
    ).toEqual([
      ['data-loss', 'asleep', ['data-asleep-0'], []],
      ['data-loss', 'db', ['data-db-0', 'data-db-1'], []],
      ['data-loss', 'web', ['uploads'], []],
    ])
  })

  test('the deletion of a claim that the files only imply', async () => {
    const deletions = [{ kind: 'pvc', name: 'data-db-0', namespace: 'shop' }]
    expect(summaryOf(await plan(idle, { objects: [database()], now, deletions }))).toEqual([
      ['data-loss', 'db', ['data-db-0'], []],
    ])
  })

  test('only the Pods that were running, when a Deployment grows and rolls out at once', async () => {
    const objects = [workload('Deployment', 'web'), workload('Deployment', 'web', { replicas: 6 }, 'app:2')]
    expect(summaryOf(await plan(idle, { objects, now }))).toMatchObject([['restart', 'web', { length: 2 }, [IMAGE]]])
  })

  test.each([
    ['restart', remove, 'delete'],
    ['eviction', evict, 'evict'],
  ])("the %s of a Pod by the operator's own hand", async (type, effect, verb) => {
    const isOld = ({ metadata }) => metadata.name === 'db-0' && metadata.creationTimestamp < '2027'
    const operator = defineController({
      name: 'recycle',
      for: Pod,
      writes: [[Pod, verb]],
      reconcile: ({ object }) => (isOld(object) ? [effect(object)] : []),
    })
    const old = database()
    old.metadata.creationTimestamp = '2026-01-01T00:00:00Z'
    const result = await plan(operator, { objects: [old], now })
    expect(summaryOf(result)).toEqual([[type, 'db', ['db-0'], []]])
    expect(result.timeline[0].changes).toMatchObject([{ type: 'terminating', fields: [] }])
  })

  test('a restart where a workload is deleted and created again', async () => {
    const replace = defineController({
      name: 'replace',
      for: ConfigMap,
      reads: [StatefulSet],
      writes: [[StatefulSet, 'create', 'delete']],
      reconcile({ view }) {
        const set = view.get(StatefulSet, { namespace: 'shop', name: 'db' })
        if (!set) return [create(StatefulSet.make(database({ serviceName: 'new' })))]
        return set.spec.serviceName === 'new' ? [] : [remove(set)]
      },
    })
    const objects = [database(), ConfigMap.make({ metadata: { namespace: 'shop', name: 'settings' } })]
    expect(summaryOf(await plan(replace, { objects, now }))).toEqual([['restart', 'db', ['db-0', 'db-1'], []]])
  })

  test("the restart of a bare Pod whose image changes, or whose sidecar's does", async () => {
    const initContainers = [
      { name: 'once', image: 'app:1' },
      { name: 'sidecar', image: 'app:1', restartPolicy: 'Always' },
    ]
    const pod = Pod.make({
      metadata: { namespace: 'shop', name: 'solo' },
      spec: { ...database().spec.template.spec, initContainers },
    })
    const upgrade = editing(Pod, ({ spec }) => {
      for (const container of [...spec.initContainers, ...spec.containers]) container.image = 'app:2'
    })
    expect(summaryOf(await plan(upgrade, { objects: [pod], now }))).toEqual([
      ['restart', undefined, ['solo'], ['spec.initContainers[1].image', 'spec.containers[0].image']],
    ])
  })

  test('the restart of a bare Pod whose image a second file changes, and none for an injected sidecar', async () => {
    const podOf = (...containers) => Pod.make({ metadata: { namespace: 'shop', name: 'solo' }, spec: { containers } })
    const dumped = podOf({ name: 'proxy', image: 'proxy:1' }, { name: 'app', image: 'app:1' })
    const planned = async (image) =>
      summaryOf(await plan(idle, { objects: [dumped, podOf({ name: 'app', image })], now }))
    expect(await planned('app:2')).toEqual([['restart', undefined, ['solo'], ['spec.containers[0].image']]])
    expect(await planned('app:1')).toEqual([])
  })

  test.each([
    ['Delete', ['PersistentVolume disk: delete']],
    ['Retain', []],
  ])('the deletion of a volume only if its data goes too (%s)', async (persistentVolumeReclaimPolicy, lines) => {
    const spec = {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      csi: { driver: 'disks.example', volumeHandle: 'disk' },
      persistentVolumeReclaimPolicy,
    }
    const objects = [{ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'disk' }, spec }]
    const { disruptions } = await plan(idle, { objects, now, deletions: [{ kind: 'pv', name: 'disk' }] })
    expect(disruptions.map(describeDisruption)).toEqual(lines)
    expect(disruptions.every(({ type }) => type === 'data-loss')).toBe(true)
  })
})

describe('a plan that ends before a rollout does still names', () => {
  const unhealthy = (spec = {}) => ({
    ...database(spec),
    status: { observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 0 },
  })

  test('the restarts that wait for an unhealthy Pod, less those below the partition', async () => {
    const updateStrategy = { type: 'RollingUpdate', rollingUpdate: { partition: 1 } }
    const result = await plan(upgrading(StatefulSet), { objects: [unhealthy({ updateStrategy })], now })
    expect(summaryOf(result)).toEqual([['restart', 'db', ['db-1'], [IMAGE]]])
    expect(describeDisruption(result.disruptions[0])).toMatch(/image, once the Pods that it waits for are ready$/)
  })

  test('the claims that a waiting scale-down will take', async () => {
    const objects = [unhealthy({ persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } })]
    expect((await plan(shrinking, { objects, now })).disruptions).toMatchObject([
      { type: 'stop', objects: [{ name: 'db-1' }], waiting: true, entry: 0 },
      { type: 'data-loss', objects: [{ name: 'data-db-1' }], waiting: true },
    ])
  })

  test('the restarts that wait for a Secret that the files lack', async () => {
    const addSecret = editing(Deployment, ({ spec }) => {
      spec.template.spec.containers[0].envFrom = [{ secretRef: { name: 'elsewhere' } }]
    })
    expect(summaryOf(await plan(addSecret, { objects: [workload('Deployment', 'web')], now }))).toMatchObject([
      ['restart', 'web', { length: 2 }, ['spec.template.spec.containers[0].envFrom']],
    ])
  })

  test.each([
    ['Deployment', { paused: true }, Deployment],
    ['StatefulSet', { updateStrategy: { type: 'OnDelete' } }, StatefulSet],
  ])('nothing for a %s with %o', async (name, spec, kind) => {
    const objects = [workload(name, 'held', spec)]
    expect((await plan(upgrading(kind), { objects, now })).disruptions).toEqual([])
  })
})

describe('a workload that the files give twice', () => {
  const dumped = (annotations = {}) => {
    const web = workload('Deployment', 'web', { replicas: 5 })
    web.spec.template.metadata.annotations = { 'kubectl.kubernetes.io/restartedAt': '2027-01-01T00:00:00Z' }
    return { ...web, metadata: { ...web.metadata, uid: 'web-uid', annotations } }
  }
  const manifest = workload('Deployment', 'web', { replicas: undefined })

  test('keeps the size and the restart that others gave it', async () => {
    const result = await plan(idle, { objects: [dumped(), manifest], now })
    expect([result.disruptions, result.objects[0].spec.replicas]).toEqual([[], 5])
  })

  test('shrinks when its manifest drops the size that was last applied', async () => {
    const applied = { 'kubectl.kubernetes.io/last-applied-configuration': '{"spec":{"replicas":2}}' }
    expect(summaryOf(await plan(idle, { objects: [dumped(applied), manifest], now }))).toMatchObject([
      ['stop', 'web', { length: 4 }, ['spec.replicas']],
    ])
  })

  test('is refused if its claim templates change', async () => {
    const larger = { ...storage, resources: { requests: { storage: '2Gi' } } }
    const objects = [database(), database({ volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: larger }] })]
    await expect(plan(idle, { objects, now })).rejects.toThrow(
      'objects[1]: StatefulSet shop/db: a cluster refuses this edit: spec: Forbidden',
    )
  })

  test('stops its Pod if it is a Job that is suspended', async () => {
    const template = { spec: { ...database().spec.template.spec, restartPolicy: 'Never' } }
    const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { namespace: 'shop', name: 'load' } }
    const objects = [
      { ...job, spec: { template }, status: { active: 1, startTime: '2027-02-28T23:00:00Z' } },
      { ...job, spec: { template, suspend: true } },
    ]
    expect(summaryOf(await plan(idle, { objects, now }))).toMatchObject([
      ['stop', 'load', { length: 1 }, ['spec.suspend']],
    ])
  })
})

test.each([
  ['stop', ['a', 'b'], ['a']],
  ['restart', ['a', 'b'], ['a', 'c']],
])("it is a %s when an operator's own Pods go from %o to %o", async (type, present, wanted) => {
  const owner = ConfigMap.make({ metadata: { namespace: 'shop', name: 'owner', uid: 'owner-uid' } })
  const reference = { apiVersion: 'example.dev/v1', kind: 'Ring', name: 'ring', uid: 'ring-uid', controller: true }
  const member = (name) =>
    Pod.make({
      metadata: { namespace: 'shop', name, ownerReferences: [reference] },
      spec: database().spec.template.spec,
    })
  const operator = defineController({
    name: 'ring',
    for: ConfigMap,
    reads: [Pod],
    writes: [[Pod, 'create', 'delete']],
    reconcile: ({ view }) => [
      ...wanted.filter((name) => !view.get(Pod, { namespace: 'shop', name })).map((name) => create(member(name))),
      ...view
        .list(Pod)
        .flatMap((pod) => (wanted.includes(pod.metadata.name) || reckon.isTerminating(pod) ? [] : remove(pod))),
    ],
  })
  expect(summaryOf(await plan(operator, { objects: [owner, ...present.map(member)], now }))).toEqual([
    [type, 'ring', ['b'], []],
  ])
})

test.each([
  ['Deployment', Deployment],
  ['StatefulSet', StatefulSet],
])("a plan is the same whatever Secret data goes into a %s's template", async (name, kind) => {
  const place = { namespace: 'shop', name: 'login' }
  const operator = defineController({
    name: 'copy',
    for: kind,
    reads: [reckon.Secret],
    writes: [[kind, 'patch']],
    reconcile: ({ object, view }) => [
      patch(object, ({ spec }) => {
        spec.template.spec.containers[0].args = [view.get(reckon.Secret, place).data.password]
      }),
    ],
  })
  async function printedWith(password) {
    const objects = [reckon.Secret.make({ metadata: place, stringData: { password } }), workload(name, 'app')]
    return [...FORMATS.json(await plan(operator, { objects, now }))].join('')
  }
  const printed = await printedWith('first')
  expect(printed).toContain('"type": "restart"')
  expect(await printedWith('other')).toBe(printed)
})

test('a Deployment that shrinks and rolls out at once stops some Pods and restarts the rest', async () => {
  const objects = [
    workload('Deployment', 'web', { replicas: 3 }),
    workload('Deployment', 'web', { replicas: 1 }, 'app:2'),
  ]
  expect(summaryOf(await plan(idle, { objects, now }))).toMatchObject([
    ['stop', 'web', { length: 2 }, ['spec.replicas']],
    ['restart', 'web', { length: 1 }, [IMAGE]],
  ])
})

test('the surge of a Deployment that was dumped in mid-rollout is no scale-down', async () => {
  const status = { observedGeneration: 1, replicas: 3, updatedReplicas: 1, readyReplicas: 2 }
  const label = editing(Deployment, ({ metadata }) => {
    metadata.labels = { team: 'shop' }
  })
  expect((await plan(label, { objects: [{ ...workload('Deployment', 'web'), status }], now })).disruptions).toEqual([])
})

test('a workload that is too large to get Pods does not pass a gate unseen', async () => {
  const result = await plan(upgrading(Deployment), {
    objects: [workload('Deployment', 'web', { replicas: 25_000 })],
    now,
  })
  expect(breachesOf(result, ['restart'])).toEqual([expect.stringContaining('over 20000 Pods gets none')])
})

test('a change of labels alone disrupts nothing', async () => {
  const label = editing(StatefulSet, ({ metadata }) => {
    metadata.labels = { team: 'shop' }
  })
  const result = await plan(label, { objects: [database()], now })
  expect(result.disruptions).toEqual([])
  expect(result.timeline).toHaveLength(1)
})

test("a CronJob's runs are one entry, and no change of the operator's", async () => {
  const template = { spec: { ...database().spec.template.spec, restartPolicy: 'Never' } }
  const cronJob = (name) => ({
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { namespace: 'shop', name },
    spec: { schedule: '0 * * * *', jobTemplate: { spec: { template } } },
  })
  const result = await plan(idle, { objects: [cronJob('a'), cronJob('b')], now, advance: 5 * reckon.HOUR })
  expect(result.timeline).toMatchObject(['a', 'b'].map((name) => ({ type: 'unprompted', subject: { name } })))
  for (const { followUps } of result.timeline)
    expect(followUps.filter(({ type, ref }) => type === 'created' && ref.kind === 'Job')).toHaveLength(5)
  expect([result.disruptions, result.counts.created]).toEqual([[], 0])
})

test('every format ends with the disruptions', async () => {
  const result = await plan(upgrading(StatefulSet), { objects: [database()], now })
  const print = async (format) => [...(await FORMATS[format](result))].join('')
  const line = `StatefulSet shop/db: restart 2 Pods (db-1, db-0), after a change of ${IMAGE}`
  expect((await print('text')).split('\n').slice(-4, -2)).toEqual(['Disruptions:', `  ${line}`])
  expect((await print('yaml')).split('\n').at(-2)).toBe(`#   ${line}`)
  expect(parseYaml(await print('yaml'))._tag).toBe('Right')
  expect((await print('markdown')).split('\n').at(-3)).toBe(line)
  expect(await print('html')).toContain(`"disruptions":[{"title":"Disruptions","isSevere":true,"messages":["${line}"]`)
  expect(Object.entries(JSON.parse(await print('json'))).at(-1)).toMatchObject(['disruptions', [{ type: 'restart' }]])
})

test.each([
  ['restart,data-loss', 1, 'error: --fail-on: StatefulSet shop/db: restart 2 Pods'],
  ['data-loss', 0, ''],
  ['restarts', 1, '--fail-on "restarts" is not one of: restart, stop, data-loss'],
])('--fail-on %s exits with %i on a restart', async (list, code, message) => {
  const input = [database(), database({}, 'app:2')].map((each) => JSON.stringify(each)).join('\n')
  const result = await command(['plan', '--policy', 'idler', '-f', '-', '--fail-on', list], { input })
  expect(result).toMatchObject({ code, stderr: expect.stringContaining(message) })
})
