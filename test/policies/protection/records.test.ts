import { readFileSync } from 'node:fs'
import { loadAll } from 'js-yaml'
import {
  ConfigMap,
  CustomResourceDefinition,
  create,
  defineController,
  defineOperator,
  rawOf,
  Secret,
  untypedKind,
} from 'kube-reckon'
import { defineTracker, protectionPolicy, ResourceUsage } from 'kube-reckon/protection'
import { simulate } from 'kube-reckon/simulator'
import { describe, expect, test } from 'vitest'
import { OperatorProcess } from '../../../src/adapters/simulator/process.js'
import { newEnvironment, Simulation } from '../../../src/adapters/simulator/simulation.js'
import { describeWithReferences, referenceFile } from '../../support/requirements.js'
import {
  App,
  billing,
  conditionOf,
  Database,
  OPT_OUT,
  operatorWith,
  orders,
  Queue,
  reasons,
  refuse,
  settled,
  shop,
  trackers,
  usingOrders,
  Worker,
  withMetadata,
} from './support.js'

const recordNames = (cluster) => cluster.list(ResourceUsage).map(({ metadata }) => metadata.name)
const usageOfOrders = (cluster) => conditionOf(cluster, Database, 'orders', 'ResourceUsage')

function deleteAndSettle(cluster, ...objects) {
  for (const object of objects) cluster.delete(object)
  expect(cluster.settle().settled).toBe(true)
}

/** As the provider writes it: with no finalizer. */
const providersRecord = {
  apiVersion: 'btp.sap.crossplane.io/v1alpha1',
  kind: 'ResourceUsage',
  metadata: {
    name: 'd1.a1',
    labels: { 'ref.orchestrate.cloud.sap/source-uid': 'd1', 'ref.orchestrate.cloud.sap/target-uid': 'a1' },
    ownerReferences: [
      {
        apiVersion: 'example.dev/v1',
        kind: 'App',
        name: 'shop',
        uid: 'a1',
        controller: false,
        blockOwnerDeletion: false,
      },
    ],
  },
  spec: {
    sourceRef: { apiVersion: 'example.dev/v1', kind: 'Database', name: 'orders', uid: 'd1' },
    targetRef: { apiVersion: 'example.dev/v1', kind: 'App', name: 'shop', uid: 'a1' },
  },
}

const jobs = Queue.make({ metadata: { namespace: 'lab', name: 'jobs', uid: 'q1' }, spec: {} })
const mailer = Worker.make({ metadata: { namespace: 'lab', name: 'mailer', uid: 'w1' }, spec: { queue: 'jobs' } })

describe('worked cases', () => {
  test('tracking twice gives one record, and the second pass writes nothing', () => {
    const cluster = settled([orders, shop])
    expect(cluster.list(ResourceUsage)).toMatchObject([
      withMetadata(providersRecord, { finalizers: ['finalizer.orchestrate.cloud.sap'] }),
    ])
    const before = cluster.steps.length
    cluster.restart()
    cluster.settle()
    expect(cluster.steps.length).toBeGreaterThan(before)
    expect(cluster.steps.slice(before).flatMap(({ changes }) => changes)).toEqual([])
  })

  test("a finalizer that a former leader's request adds after the last record has gone is removed again", () => {
    const cluster = settled([orders, withMetadata(providersRecord, { ownerReferences: undefined })], {})
    expect(recordNames(cluster)).toEqual([])
    cluster.advance('1m')
    cluster.edit(Database, 'orders', ({ metadata }) => {
      metadata.finalizers = ['ref.orchestrate.cloud.sap/in-use']
    })
    cluster.settle()
    expect(cluster.get(Database, 'orders').metadata.finalizers).toBeUndefined()
  })

  test("the last record outlasts the source's resourceVersion, which a former leader's request to add the finalizer holds", () => {
    const cluster = settled([orders, withMetadata(providersRecord, { ownerReferences: undefined })], {})
    const changes = cluster.steps.flatMap((step) => step.changes)
    const lastOf = (kind) => changes.findLastIndex(({ before }) => before?.kind === kind)
    expect(lastOf('Database')).toBeGreaterThan(-1)
    expect(lastOf('Database')).toBeLessThan(lastOf('ResourceUsage'))
    expect(cluster.get(Database, 'orders').metadata.finalizers).toBeUndefined()
    expect(recordNames(cluster)).toEqual([])
  })

  test('a source waits for its last user', () => {
    const cluster = settled([withMetadata(orders, { finalizers: ['example.dev/slow'] }), shop, billing])
    deleteAndSettle(cluster, shop, orders)
    expect(recordNames(cluster)).toEqual(['d1.a2'])
    expect(usageOfOrders(cluster)).toMatchObject({ status: 'True', reason: 'ResourceUsagesFound' })
    expect(conditionOf(cluster, Database, 'orders', 'Terminating')).toMatchObject({
      status: 'True',
      reason: 'InUse',
      message: 'In use by App billing.',
    })

    deleteAndSettle(cluster, billing)
    expect(recordNames(cluster)).toEqual([])
    expect(cluster.get(Database, 'orders')).toMatchObject({
      metadata: { finalizers: ['example.dev/slow'] },
      status: { conditions: [{ type: 'ResourceUsage', status: 'False', reason: 'NoResourceUsagesFound' }] },
    })
  })

  test('a deleted record stays, and names its blocker', () => {
    const cluster = settled([orders, shop])
    deleteAndSettle(cluster, providersRecord, orders)
    expect(conditionOf(cluster, ResourceUsage, 'd1.a1', 'Terminating')).toMatchObject({
      status: 'True',
      reason: 'InUse',
      message: 'App shop still uses Database orders.',
    })
    expect(reasons(cluster)).toContain('Warning UsageAccounting')
    expect(cluster.has(orders)).toBe(true)
  })

  test('a source with the opt-out annotation is not blocked, whatever its value', () => {
    const cluster = settled([withMetadata(orders, { annotations: { [OPT_OUT]: 'false' } }), shop])
    expect(recordNames(cluster)).toEqual(['d1.a1'])
    expect(usageOfOrders(cluster)).toBeUndefined()
    deleteAndSettle(cluster, orders)
    expect(cluster.has(orders)).toBe(false)
  })

  test('while records cannot be listed, the source is held and the error shown', () => {
    const operator = operatorWith({ trackers })
    const environment = newEnvironment(operator, {})
    const cluster = new Simulation(operator, {}, environment)
    cluster.load([orders, shop])
    cluster.settle()
    deleteAndSettle(cluster, shop)
    cluster.stop()
    cluster.delete(orders)

    const process = new OperatorProcess(environment, { onStep() {} })
    const failure = { code: 403, reason: 'Forbidden', message: 'no listing today' }
    for (let turn = 0; turn < 20; turn++) {
      process.advance(10)
      for (const feed of process.streams.values()) {
        if (feed.watch.scope.kind === 'ResourceUsage') feed.backlog = [{ type: 'failed', failure }]
        process.deliver(feed)
      }
      for (const pending of process.pending) process.serve(pending)
    }
    expect(usageOfOrders(cluster)).toMatchObject({
      status: 'True',
      reason: 'ResourceUsagesFound',
      message: expect.stringContaining('no listing today'),
    })
  })
})

describe('weaknesses', () => {
  test('one record for each distinct object, lists included', () => {
    const audit = Database.make({ metadata: { name: 'audit', uid: 'd2' }, spec: {} })
    const replicas = [usingOrders, { databaseRef: { name: 'audit' } }, {}, { databaseRef: {} }]
    const cluster = settled([orders, audit, { ...shop, spec: { ...usingOrders, replicas } }])
    expect(recordNames(cluster)).toEqual(['d1.a1', 'd2.a1'])
  })

  test.each([
    ['changed', (app) => void Object.assign(app.spec.databaseRef, { name: 'other' })],
    ['cleared', (app) => void delete app.spec.databaseRef],
    ['opted out', (app) => void Object.assign(app.metadata, { annotations: { [OPT_OUT]: '' } })],
  ])('a reference that is %s releases its record', (_how, recipe) => {
    const cluster = settled([orders, shop])
    deleteAndSettle(cluster, orders)
    cluster.edit(App, 'shop', recipe)
    cluster.settle()
    expect([recordNames(cluster), cluster.has(orders)]).toEqual([[], false])
  })

  test('a namesake of the user does not keep the record', () => {
    const unowned = withMetadata(providersRecord, { ownerReferences: undefined })
    expect(recordNames(settled([orders, withMetadata(shop, { uid: 'a9' }), unowned], {}))).toEqual([])
  })

  test("the user's removal frees the source at once, with no garbage collection", () => {
    const cluster = settled([orders, shop])
    deleteAndSettle(cluster, orders)
    cluster.delete(shop, { propagation: 'Orphan' })
    cluster.settle()
    expect([recordNames(cluster), cluster.has(orders)]).toEqual([[], false])
  })

  test('a terminating user still counts', () => {
    const cluster = settled([orders, withMetadata(shop, { finalizers: ['example.dev/slow'] })])
    cluster.delete(shop, { propagation: 'Foreground' })
    deleteAndSettle(cluster, orders)
    expect(cluster.has(orders)).toBe(true)
  })

  test('a terminating record goes with no failure and no retry', () => {
    const cluster = settled([orders, shop])
    deleteAndSettle(cluster, providersRecord, shop)
    expect(recordNames(cluster)).toEqual([])
    expect(cluster.steps.filter(({ outcome, nextAt }) => outcome.type !== 'done' || nextAt)).toEqual([])
  })

  test('the source has its finalizer before the record exists, which is born with its own', () => {
    const changes = settled([orders, shop]).steps.flatMap((step) => step.changes.map(({ after }) => after))
    expect(changes.filter(({ metadata }) => metadata.finalizers).slice(0, 2)).toMatchObject([
      { kind: 'Database' },
      { kind: 'ResourceUsage' },
    ])
    expect(changes.find(({ kind }) => kind === 'ResourceUsage').metadata.finalizers).toHaveLength(1)
  })

  test('with refuseDeletes, the delete itself is refused', () => {
    const cluster = settled([orders, shop], { trackers, refuseDeletes: true })
    expect(() => cluster.delete(orders)).toThrow(/Database orders cannot be deleted. In use by App shop/)
    deleteAndSettle(cluster, shop, orders)
    expect(cluster.has(orders)).toBe(false)
  })

  test('new use of a terminating source is reported, and not recorded', () => {
    const cluster = settled([orders, shop])
    deleteAndSettle(cluster, orders)
    cluster.load([billing])
    cluster.settle()
    expect(recordNames(cluster)).toEqual(['d1.a1'])
    expect(conditionOf(cluster, App, 'billing', 'ReferencesRecorded')).toMatchObject({
      status: 'False',
      message: 'spec.databaseRef refers to Database orders, which is being deleted.',
    })
  })

  test('self-use is ignored', () => {
    const cluster = settled([{ ...orders, spec: usingOrders }])
    deleteAndSettle(cluster, orders)
    expect([recordNames(cluster), cluster.has(orders)]).toEqual([[], false])
  })

  test('a cycle is reported, with a way out that works', () => {
    const audit = Database.make({ metadata: { name: 'audit' }, spec: usingOrders })
    const cluster = settled([{ ...orders, spec: { databaseRef: { name: 'audit' } } }, audit])
    expect(usageOfOrders(cluster).message).toContain('Database orders uses Database audit, which uses Database orders.')
    expect(reasons(cluster)).toContain('Warning UsageCycle')
    deleteAndSettle(cluster, orders, audit)
    expect(cluster.list(Database)).toHaveLength(2)

    cluster.edit(Database, 'audit', ({ metadata }) => void Object.assign(metadata, { annotations: { [OPT_OUT]: '' } }))
    cluster.settle()
    expect([cluster.list(Database), recordNames(cluster)]).toEqual([[], []])
  })

  test('namespaced objects are protected, and their namesakes elsewhere are not', () => {
    const elsewhere = withMetadata(jobs, { namespace: 'default', uid: 'q2' })
    const cluster = settled([orders, jobs, elsewhere, { ...mailer, spec: { queue: 'jobs', ...usingOrders } }])
    deleteAndSettle(cluster, orders, jobs, elsewhere)
    expect([orders, jobs, elsewhere].map((object) => cluster.has(object))).toEqual([true, true, false])

    deleteAndSettle(cluster, { apiVersion: 'v1', kind: 'Namespace', name: 'lab' })
    expect([cluster.has(orders), cluster.has(jobs), recordNames(cluster)]).toEqual([false, false, []])
  })
})

test('a missing source is reported, holds up no other reference, and is recorded when it appears', () => {
  const cluster = settled([orders, { ...mailer, spec: { queue: 'jobs', ...usingOrders } }])
  expect(recordNames(cluster)).toEqual(['d1.w1'])
  expect(conditionOf(cluster, Worker, mailer.metadata, 'ReferencesRecorded').message).toMatch(
    /lab\/jobs, which does not/,
  )
  expect(reasons(cluster)).toEqual(['Warning ReferenceNotRecorded'])
  cluster.load([jobs])
  cluster.settle()
  expect(recordNames(cluster)).toEqual(['d1.w1', 'q1.w1'])
  expect(conditionOf(cluster, Worker, mailer.metadata, 'ReferencesRecorded')).toBeUndefined()
})

test('lost labels are put back, and a record that another object controls is left alone', () => {
  const bare = withMetadata(providersRecord, { labels: undefined })
  expect(settled([orders, shop, bare]).list(ResourceUsage)).toMatchObject([providersRecord])

  const owner = { apiVersion: 'example.dev/v1', kind: 'Database', name: 'orders', uid: 'd1', controller: true }
  const cluster = settled([orders, shop, withMetadata(bare, { ownerReferences: [owner] })])
  expect(conditionOf(cluster, App, 'shop', 'ReferencesRecorded').message).toMatch(/Database orders controls the record/)
})

test("with no trackers, the provider's records hold their sources, and nothing is left behind", () => {
  const cluster = settled([orders, shop, providersRecord], {})
  expect(cluster.get(ResourceUsage, 'd1.a1').metadata.finalizers).toEqual(['finalizer.orchestrate.cloud.sap'])
  const blocked = cluster.fork()
  deleteAndSettle(blocked, orders)
  expect(blocked.has(orders)).toBe(true)

  deleteAndSettle(cluster, shop)
  expect(recordNames(cluster)).toEqual([])
  expect(cluster.get(Database, 'orders').metadata.finalizers).toBeUndefined()
})

test('a user is not taken for gone because its version is no longer served', () => {
  const targetRef = { ...providersRecord.spec.targetRef, apiVersion: 'example.dev/v1alpha1' }
  const cluster = settled([orders, shop, { ...providersRecord, spec: { ...providersRecord.spec, targetRef } }], {})
  expect(recordNames(cluster)).toEqual(['d1.a1'])
})

test('a condition that cannot be written leaves no finalizer stuck', () => {
  const cluster = settled([orders, shop])
  refuse(cluster, ({ subResource }) => subResource === 'status')
  deleteAndSettle(cluster, orders, shop)
  expect(cluster.has(orders)).toBe(false)
})

test('a Secret is protected without its data being read', () => {
  const secret = Secret.make({ metadata: { namespace: 'lab', name: 'jobs' }, data: { key: 'c2VjcmV0' } })
  const cluster = settled([secret, mailer], {
    trackers: [defineTracker(Worker, [{ path: 'spec.queue', kind: Secret }])],
  })
  deleteAndSettle(cluster, secret)
  expect(cluster.has(secret)).toBe(true)
  expect(cluster.steps.some(({ sensitive }) => sensitive)).toBe(false)
})

test("an embedded tracker stores the record before its controller's own effects", () => {
  const [tracker] = trackers
  const provision = defineController({
    name: 'provision',
    for: App,
    reads: [...tracker.reads, ConfigMap],
    writes: [...tracker.writes, [ConfigMap, 'create']],
    reconcile({ object, view }) {
      const { effects, problems } = tracker.track(view, object)
      const metadata = { namespace: 'default', name: object.metadata.name }
      const isDue = problems.length === 0 && !view.get(ConfigMap, metadata)
      return [...effects, ...(isDue ? [create(ConfigMap.make({ metadata }))] : [])]
    },
  })
  const policy = protectionPolicy({ trackers: [tracker] })
  const operator = defineOperator({ ...policy, controllers: [provision, ...policy.controllers] })
  const cluster = simulate(operator, [shop, orders])
  cluster.settle()
  const created = cluster.steps.flatMap(({ changes }) => changes).filter(({ before }) => !before)
  expect(created.map(({ after, actor }) => `${actor} ${after.kind}`)).toEqual([
    'provision ResourceUsage',
    'provision ConfigMap',
  ])
})

describeWithReferences("with the provider's own CRD", () => {
  const read = (name) => loadAll(readFileSync(referenceFile(`protection/btp/${name}.yaml`), 'utf8'))

  test('namespaced objects are protected, and a held record is explained by its event alone', () => {
    const cluster = settled([...read('btp.sap.crossplane.io_resourceusages'), jobs, mailer])
    const [record] = cluster.list(ResourceUsage)
    expect(record.spec.sourceRef.namespace).toBeUndefined()
    deleteAndSettle(cluster, record, jobs)
    expect(cluster.has(jobs)).toBe(true)
    expect(cluster.events()).toContainEqual(
      expect.objectContaining({ message: 'Worker lab/mailer still uses Queue lab/jobs.' }),
    )
    deleteAndSettle(cluster, mailer)
    expect([cluster.has(jobs), recordNames(cluster)]).toEqual([false, []])
  })

  test('the sample Directory waits for its child', () => {
    const [parent, child] = read('sample-directory').map((each) => withMetadata(each, { namespace: undefined }))
    const Directory = untypedKind(parent)
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
    const crd = CustomResourceDefinition.make({
      metadata: { name: 'directories.account.btp.sap.crossplane.io' },
      spec: {
        group: 'account.btp.sap.crossplane.io',
        scope: 'Cluster',
        names: { kind: 'Directory', plural: 'directories' },
        versions: [{ name: 'v1alpha1', served: true, storage: true, subresources: { status: {} }, schema }],
      },
    })
    const tracker = defineTracker(Directory, [{ path: 'spec.forProvider.directoryRef', kind: Directory }])
    const cluster = settled([...read('btp.sap.crossplane.io_resourceusages'), rawOf(crd), parent, child], {
      trackers: [tracker],
    })
    deleteAndSettle(cluster, parent)
    expect(conditionOf(cluster, Directory, parent.metadata.name, 'Terminating').message).toContain(child.metadata.name)
    deleteAndSettle(cluster, child)
    expect(cluster.list(Directory)).toEqual([])
  })
})
