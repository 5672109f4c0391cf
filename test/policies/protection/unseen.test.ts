import { readFileSync } from 'node:fs'
import { loadAll } from 'js-yaml'
import { ConfigMap, crdOf, Deployment, defineKind, refOf, untypedKind } from 'kube-reckon'
import { defineTracker, protectionPolicy, ResourceUsage, Usage } from 'kube-reckon/protection'
import { simulate } from 'kube-reckon/simulator'
import { describe, expect, test } from 'vitest'
import { recordOf } from '../../../src/policies/protection/record.js'
import { servedAs, simulateWithout } from '../rights.js'
import {
  App,
  aUsage,
  billing,
  conditionOf,
  Database,
  IN_USE,
  named,
  operatorWith,
  orders,
  Queue,
  settled,
  shop,
  trackers,
  Worker,
  withMetadata,
} from './support.js'

const inV2 = (object) => ({ ...object, apiVersion: 'example.dev/v2' })
const [NewApp, NewDatabase] = [App, Database].map((kind) => untypedKind(inV2(kind)))
const retire = (cluster, kind) => cluster.load([servedAs(crdOf(kind), 'v2')])
const byShop = aUsage('by-shop', { of: named(orders), by: named(shop), replayDeletion: true })
const readyOf = (cluster, usage) => conditionOf(cluster, Usage, usage.metadata, 'Ready')

function moveReference(cluster) {
  cluster.edit(NewApp, 'shop', (app) => void Object.assign(app, { spec: { storage: app.spec } }))
  cluster.settle()
}

describe.each([false, true])('when a version is retired (restart: %s)', (restarts) => {
  function upgraded(cluster, ...kinds) {
    for (const kind of kinds) retire(cluster, kind)
    if (restarts) cluster.restart()
    expect(cluster.settle().settled).toBe(true)
    return cluster
  }

  test('a record lasts as long as its user, though the new version keeps the reference elsewhere', () => {
    const cluster = settled([orders, shop])
    cluster.delete(orders)
    moveReference(upgraded(cluster, App, Database))
    expect(cluster.has(inV2(orders))).toBe(true)
    expect(conditionOf(cluster, NewApp, 'shop', 'ReferencesRecorded').message).toContain('no longer served')
    expect(cluster.list(ResourceUsage)).toHaveLength(1)
    cluster.delete(inV2(shop))
    cluster.settle()
    expect([cluster.has(inV2(orders)), cluster.list(ResourceUsage)]).toEqual([false, []])
  })

  test('a new user is recorded, and a refused delete stays refused', () => {
    const cluster = upgraded(settled([orders], { trackers, refuseDeletes: true }), App, Database)
    cluster.create(inV2(shop))
    cluster.settle()
    expect(() => cluster.delete(inV2(orders))).toThrow('In use by App shop')
  })

  test('a dropped reference counts in a version that the definition covers', () => {
    const Covered = defineKind({ ...App.definition, external: true, compatibleVersions: ['v2'] })
    const tracker = defineTracker(Covered, [{ path: 'spec.databaseRef', kind: Database }])
    const cluster = simulate(protectionPolicy({ trackers: [tracker] }), [crdOf(App), orders, shop])
    cluster.settle()
    expect(upgraded(cluster, App).list(ResourceUsage)).toHaveLength(1)
    moveReference(cluster)
    expect(cluster.list(ResourceUsage)).toEqual([])
  })

  test('a Usage still protects, and still goes with its user', () => {
    const cluster = upgraded(settled([orders, shop, byShop], {}), App, Database)
    expect(readyOf(cluster, byShop).status).toBe('True')
    expect(() => cluster.delete(inV2(orders))).toThrow('is in use')
    cluster.delete(inV2(shop))
    cluster.settle()
    expect([cluster.list(NewDatabase), cluster.list(Usage)]).toEqual([[], []])
  })

  test('a deleted Usage still waits for its user', () => {
    const composed = withMetadata(byShop, { labels: { 'crossplane.io/composite': 'store' } })
    const cluster = settled([orders, shop, composed], {})
    cluster.delete(composed)
    expect(() => upgraded(cluster, App).delete(orders)).toThrow('is in use')
  })
})

test('a Usage goes even if its user went, and that version was retired, while the operator was down', () => {
  const cluster = settled([orders, shop, byShop], {})
  cluster.stop()
  retire(cluster, App)
  cluster.delete(inV2(shop))
  cluster.settle()
  expect(cluster.has(byShop)).toBe(true)
  cluster.start()
  cluster.settle()
  expect(cluster.has(byShop)).toBe(false)
})

describe('a kind that is not granted', () => {
  const ruleFor = (plural) =>
    expect.stringContaining(`Add to its role: {apiGroups: ["example.dev"], resources: [${plural}]`)

  test.each([
    ['databases', 'databases', 'GetUsedResource'],
    ['patch databases', 'databases', 'AddInUseLabel'],
    ['apps', 'apps', 'GetUsingResource'],
  ])('without %s, a Usage names the rule, and is ready once it is there', (right, plural, reason) => {
    const withheld = [right]
    const cluster = simulateWithout(operatorWith(), [orders, shop, byShop], withheld)
    cluster.advance('10m')
    expect(readyOf(cluster, byShop)).toMatchObject({ status: 'False', reason, message: ruleFor(plural) })
    withheld.pop()
    cluster.restart()
    cluster.settle()
    expect(readyOf(cluster, byShop).status).toBe('True')
  })

  test('a user that cannot be read keeps its object protected, also once the Usage is deleted', () => {
    const cluster = simulateWithout(operatorWith(), [orders, shop, byShop], ['apps'])
    cluster.settle()
    cluster.delete(byShop)
    cluster.settle()
    expect(() => cluster.delete(orders)).toThrow('is in use')
    expect(readyOf(cluster, byShop)).toMatchObject({ reason: 'RemoveInUseLabel', message: ruleFor('apps') })
  })

  test('a record whose user cannot be read holds its source, and names the rule', () => {
    const record = recordOf({ ...refOf(orders), uid: 'd1' }, shop)
    const cluster = simulateWithout(operatorWith(), [orders, shop, record], ['apps'])
    cluster.settle()
    cluster.delete(orders)
    cluster.settle()
    expect(cluster.has(orders)).toBe(true)
    expect(conditionOf(cluster, ResourceUsage, 'd1.a1', 'Ready').message).toEqual(ruleFor('apps'))
  })

  test('a user names the rule, and its other references are recorded', () => {
    const worker = Worker.make({ metadata: { namespace: 'default', name: 'a' }, spec: { ...shop.spec, queue: 'jobs' } })
    const cluster = simulateWithout(operatorWith({ trackers }), [orders, worker], ['queues'])
    cluster.settle()
    expect(conditionOf(cluster, Worker, worker.metadata, 'ReferencesRecorded').message).toEqual(ruleFor('queues'))
    expect(cluster.list(ResourceUsage).map(({ spec }) => spec.sourceRef.name)).toEqual(['orders'])
  })
})

describe('confined to some namespaces', () => {
  function confinedLater(objects, options) {
    const { server } = settled(objects, options)
    const settings = { limits: { namespaces: ['default'] } }
    const cluster = simulate(operatorWith(options), server.objects(), { settings, strict: false })
    cluster.settle()
    return cluster
  }

  test('it honours a Usage in another, and replays no delete past it', () => {
    const elsewhere = aUsage('elsewhere', { of: named(orders), by: named(billing) }, { namespace: 'lab' })
    const cluster = confinedLater([orders, shop, billing, byShop, elsewhere], {})
    expect(() => cluster.delete(orders)).toThrow('2 usages')
    cluster.delete(shop)
    cluster.settle()
    expect([cluster.has(byShop), cluster.get(Database, 'orders').metadata.labels]).toEqual([
      false,
      { [IN_USE]: 'true' },
    ])
    expect(() => cluster.delete(orders)).toThrow('Usage lab/elsewhere')
  })

  test('it does not take a user in another for gone', () => {
    const jobs = Queue.make({ metadata: { namespace: 'lab', name: 'jobs' }, spec: {} })
    const worker = Worker.make({ metadata: { namespace: 'lab', name: 'a' }, spec: shop.spec })
    const cluster = confinedLater([orders, jobs, worker], { trackers })
    cluster.delete(orders)
    cluster.advance('1h')
    expect([cluster.has(orders), cluster.list(ResourceUsage).length]).toEqual([true, 1])
  })
})

test.each([
  ['usage', ['patch usage.crossplane.io/follows']],
  ['record', []],
])('a %s that 0.1.0 stored still holds, and its delete ends with the user', (name, writes) => {
  const stored = loadAll(readFileSync(`${import.meta.dirname}/fixtures/${name}-0.1.0.yaml`, 'utf8'))
  const tracker = defineTracker(Deployment, [{ path: 'spec.template.spec.volumes.configMap', kind: ConfigMap }])
  const cluster = simulate(protectionPolicy({ trackers: name === 'record' ? [tracker] : [] }), stored)
  const prices = () => cluster.get(ConfigMap, { namespace: 'default', name: 'prices' })
  expect(cluster.settle().settled).toBe(true)
  const made = cluster.steps.flatMap(({ changes, effects }) => (changes.length > 0 ? effects : []))
  expect(made.map(({ type, changes = [] }) => `${type} ${changes.map(({ path }) => path.at(-1))}`)).toEqual(writes)
  expect(prices()).toBeDefined()
  cluster.delete(stored.find(({ kind }) => kind === 'Deployment'))
  cluster.settle()
  expect([prices(), cluster.list(Usage), cluster.list(ResourceUsage)]).toEqual([undefined, [], []])
})
