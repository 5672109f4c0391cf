import { ownerReferenceTo } from 'kube-reckon'
import { ResourceUsage, Usage } from 'kube-reckon/protection'
import { describe, expect, test } from 'vitest'
import { App, aUsage, billing, Database, named, orders, settled, shop, withMetadata } from './support.js'

const ownedBy = (object, ...owners) =>
  withMetadata(object, { ownerReferences: owners.map((owner) => ownerReferenceTo(owner, { controller: false })) })

function deleteAndSettle(cluster, object) {
  cluster.delete(object)
  cluster.settle()
}

describe('once spec.by is edited', () => {
  function edited(spec) {
    const usage = aUsage('needed', { of: named(orders), by: named(shop) })
    const cluster = settled([orders, shop, billing, usage], {})
    cluster.edit(Usage, usage.metadata, (draft) => void Object.assign(draft.spec, spec))
    cluster.settle()
    return cluster
  }

  test.each([
    ['a reason', { by: undefined, reason: 'For the audit' }],
    ['a user that does not exist yet', { by: named(withMetadata(shop, { name: 'later' })) }],
  ])('to %s, the former user does not take the Usage with it', (_what, spec) => {
    const cluster = edited(spec)
    deleteAndSettle(cluster, shop)
    expect(() => cluster.delete(orders)).toThrow('is in use')
  })

  test('to another user, that one alone ends the Usage', () => {
    const cluster = edited({ by: named(billing) })
    deleteAndSettle(cluster, billing)
    expect(cluster.list(Usage)).toEqual([])
  })
})

test.each([
  ['is not replayed on an object that was rescued since', true],
  ['is replayed on any other', false],
])("the garbage collector's delete %s", (_what, isRescued) => {
  const usage = aUsage('needed', { of: named(orders), by: named(shop), replayDeletion: true })
  const cluster = settled([ownedBy(orders, billing), shop, billing, usage], {})
  deleteAndSettle(cluster, billing)
  if (isRescued) cluster.edit(Database, 'orders', ({ metadata }) => void delete metadata.ownerReferences)
  deleteAndSettle(cluster, shop)
  expect(cluster.has(orders)).toBe(isRescued)
})

describe('a source that owns its user, and is deleted in the background,', () => {
  const between = App.make({ metadata: { name: 'between', uid: 'a3' }, spec: {} })
  const deletedIn = (cluster) =>
    cluster.timeline
      .flatMap((entry) => entry.step?.changes ?? entry.change ?? [])
      .flatMap(({ before, after }) => (after || before.kind === ResourceUsage.kind ? [] : before.metadata.name))

  test.each([
    ['directly', [ownedBy(shop, orders)], ['shop', 'orders']],
    ['through another object', [ownedBy(between, orders), ownedBy(shop, between)], ['shop', 'between', 'orders']],
  ])('goes after a user that it owns %s', (_how, objects, order) => {
    const cluster = settled([orders, ...objects])
    deleteAndSettle(cluster, orders)
    expect(deletedIn(cluster)).toEqual(order)
  })

  test('keeps that user for as long as it has another', () => {
    const cluster = settled([orders, ownedBy(shop, orders), billing])
    deleteAndSettle(cluster, orders)
    expect(deletedIn(cluster)).toEqual([])
    deleteAndSettle(cluster, billing)
    expect(deletedIn(cluster)).toEqual(['billing', 'shop', 'orders'])
  })

  test('waits calmly for a user whose own delete is refused', () => {
    const loosely = withMetadata(shop, { ownerReferences: [ownerReferenceTo(orders, { blockOwnerDeletion: false })] })
    const audit = aUsage('audit', { of: named(shop), reason: 'For the audit' })
    const cluster = settled([orders, loosely, audit])
    deleteAndSettle(cluster, orders)
    expect(deletedIn(cluster)).toEqual([])
    cluster.delete(audit)
    cluster.advance('5m')
    expect(deletedIn(cluster).sort()).toEqual(['audit', 'orders', 'shop'])
  })

  test('waits for a user that has another owner', () => {
    const cluster = settled([orders, between, ownedBy(shop, orders, between)])
    deleteAndSettle(cluster, orders)
    expect(deletedIn(cluster)).toEqual([])
  })
})
