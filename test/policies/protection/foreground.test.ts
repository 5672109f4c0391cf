import { ConfigMap, isTerminating, Namespace, ownerReferenceTo, refOf } from 'kube-reckon'
import { defineTracker, ResourceUsage, Usage } from 'kube-reckon/protection'
import { checkStory } from 'kube-reckon/testing'
import { describe, expect, test } from 'vitest'
import { recordOf } from '../../../src/policies/protection/record.js'
import { simulateWithout } from '../rights.js'
import {
  App,
  aUsage,
  Database,
  named,
  operatorWith,
  orders,
  Queue,
  settled,
  shop,
  trackers,
  withMetadata,
} from './support.js'

const ownedBy = (owner, object) => withMetadata(object, { ownerReferences: [ownerReferenceTo(owner)] })
const slow = (object) => withMetadata(object, { finalizers: ['example.dev/slow'] })
const anApp = (name, database?) =>
  App.make({ metadata: { name, uid: name }, spec: { databaseRef: { name: database } } })
const aDatabase = (name) => Database.make({ metadata: { name, uid: name }, spec: {} })
const between = (name) => Queue.make({ metadata: { namespace: 'default', name, uid: name }, spec: {} })

const uses = (user, used) =>
  aUsage(`${user.metadata.name}-uses-${used.metadata.name}`, { of: named(used), by: named(user), replayDeletion: true })

function deleteInForeground(cluster, ...objects) {
  for (const object of objects) cluster.delete(object, { propagation: 'Foreground' })
  expect(cluster.advance('1h').settled).toBe(true)
}

function finish(cluster, object) {
  cluster.edit(App, object.metadata.name, ({ metadata }) => {
    metadata.finalizers = metadata.finalizers.filter((each) => each !== 'example.dev/slow')
  })
  cluster.advance('1h')
}

const leftIn = (cluster) =>
  [App, Database, Queue, Usage, ResourceUsage]
    .flatMap((kind) => cluster.list(kind))
    .map(({ metadata }) => metadata.name)

const [first, second] = [anApp('first'), anApp('second')]

describe.each([
  ['a Usage', {}, (user, used) => [uses(user, used)]],
  ['a record', { trackers }, () => []],
])('held by %s', (_name, options, declared) => {
  test.each([
    ['itself', [ownedBy(shop, orders)]],
    ['at three removes', [ownedBy(shop, first), ownedBy(first, second), ownedBy(second, orders)]],
  ])('an object that its user owns %s goes, but only after that user', (_how, owned) => {
    const cluster = settled([slow(shop), ...owned, ...declared(shop, orders)], options)
    deleteInForeground(cluster, shop)
    expect(cluster.get(App, 'shop').metadata.finalizers).toEqual(['example.dev/slow'])
    expect(cluster.has(orders)).toBe(true)
    finish(cluster, shop)
    expect(leftIn(cluster)).toEqual([])
  })

  test("it outlasts its user's other dependents", () => {
    const cluster = settled(
      [shop, ownedBy(shop, orders), slow(ownedBy(shop, first)), ...declared(shop, orders)],
      options,
    )
    deleteInForeground(cluster, shop)
    expect([cluster.has(shop), cluster.has(orders)]).toEqual([true, true])
    finish(cluster, first)
    expect(leftIn(cluster)).toEqual([])
  })

  test('an owner of both it and its user still waits for both', () => {
    const objects = [first, slow(ownedBy(first, shop)), ownedBy(shop, second), ownedBy(first, orders)]
    const cluster = settled([...objects, ...declared(shop, orders)], options)
    deleteInForeground(cluster, first)
    expect(cluster.get(Database, 'orders').metadata.ownerReferences).toMatchObject([{ blockOwnerDeletion: true }])
    finish(cluster, shop)
    expect(leftIn(cluster)).toEqual([])
  })

  test('two users that each own what the other uses both go', () => {
    const [left, right, east, west] = [
      anApp('left', 'west'),
      anApp('right', 'east'),
      aDatabase('east'),
      aDatabase('west'),
    ]
    const objects = [left, right, ownedBy(left, east), ownedBy(right, west)]
    const cluster = settled([...objects, ...declared(left, west), ...declared(right, east)], options)
    deleteInForeground(cluster, left, right)
    expect(leftIn(cluster)).toEqual([])
  })

  test('the user goes first wherever the operator crashes or a request fails', () => {
    const suite = {
      operator: operatorWith(options),
      given: [shop, ownedBy(shop, orders), ...declared(shop, orders).map((usage) => ownedBy(shop, usage))],
      kinds: [],
      always: { 'the user goes first': (world) => world.has(orders) || !world.has(shop) },
      eventually: {
        'both go': (world) => (world.has(shop) ? !isTerminating(world.get(App, 'shop')) : !world.has(orders)),
      },
      faults: ['crash', 'lostReply'],
    }
    checkStory(suite, [{ do: 'delete', object: 'App shop', propagation: 'Foreground' }])
  })
})

test.each([
  ['itself', [ownedBy(shop, uses(shop, orders))]],
  ['at two removes', [ownedBy(shop, between('a')), ownedBy(between('a'), uses(shop, orders))]],
])('a user that owns its Usage %s goes, and the object is protected until then', (_how, owned) => {
  const composed = owned.map((object) => withMetadata(object, { labels: { 'crossplane.io/composite': 'shop' } }))
  const cluster = settled([slow(shop), orders, ...composed], {})
  deleteInForeground(cluster, shop)
  expect(() => cluster.delete(orders)).toThrow('is in use')
  finish(cluster, shop)
  expect(leftIn(cluster)).toEqual([])
})

test('a user that owns its record goes', () => {
  const cluster = settled([shop, orders, ownedBy(shop, recordOf({ ...refOf(orders), uid: 'd1' }, shop))], {})
  deleteInForeground(cluster, shop)
  expect(leftIn(cluster)).toEqual(['orders'])
})

test('the kinds between a user and what it owns need not be granted', () => {
  const used = ConfigMap.make({ metadata: { namespace: 'default', name: 'prices' } })
  const objects = [shop, ownedBy(shop, between('a')), ownedBy(between('a'), used), uses(shop, used)]
  const cluster = simulateWithout(operatorWith(), objects, ['queues'])
  cluster.settle()
  deleteInForeground(cluster, shop)
  expect([cluster.has(shop), cluster.has(used)]).toEqual([false, false])
})

test('a Namespace that uses an object inside itself can be deleted', () => {
  const lab = Namespace.make({ metadata: { name: 'lab', labels: { queue: 'jobs' } } })
  const jobs = Queue.make({ metadata: { namespace: 'lab', name: 'jobs' }, spec: {} })
  const usage = withMetadata(uses(lab, jobs), { namespace: 'lab' })
  const record = recordOf({ ...refOf(jobs), uid: 'q' }, withMetadata(lab, { uid: 'n' }))
  const objects = [withMetadata(lab, { uid: 'n' }), withMetadata(jobs, { uid: 'q' }), usage, record]
  const cluster = settled(objects, { trackers: [defineTracker(Queue, [])] })
  cluster.delete(lab)
  cluster.advance('1h')
  expect([cluster.has(lab), leftIn(cluster)]).toEqual([false, []])
})
