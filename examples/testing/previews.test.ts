import fc from 'fast-check'
import { createdAt, HOUR, Namespace } from 'kube-reckon'
import { check, checkStory, objectsOf, reconcileOnce, type Suite, simulate } from 'kube-reckon/testing'
import { expect, test } from 'vitest'
import expirePreviews, { Preview } from '../previews/operator.js'

const preview = Preview.make({ metadata: { namespace: 'shop', name: 'pr-42' }, spec: { ttl: HOUR } })

test('a new preview asks to run again at its deadline', () => {
  const { effects, nextAt, world } = reconcileOnce(expirePreviews, [preview], { now: '2027-03-01T09:00:00Z' })

  expect(effects.map(({ type }) => type)).toEqual(['patchStatus', 'requeueAt'])
  expect(nextAt).toBe(Date.parse('2027-03-01T10:00:00Z'))
  expect(world.get(Preview, preview.metadata)?.status).toEqual({ phase: 'Active' })
})

test('a preview that expires while the operator is down goes when it is back', () => {
  const cluster = simulate(expirePreviews, [preview])
  cluster.settle()

  cluster.stop()
  cluster.advance('2h')
  expect(cluster.has(preview)).toBe(true)

  cluster.start()
  cluster.settle()
  expect(cluster.has(preview)).toBe(false)
})

test('the operator has no bug that the built-in properties show', () => {
  check({ operator: expirePreviews })
})

const labels = fc.constantFrom<Record<string, string>>({}, { pinned: 'yes' })

const suite: Suite = {
  operator: expirePreviews,
  kinds: [Preview, objectsOf(Namespace, { fields: fc.record({ metadata: fc.record({ labels }) }) })],
  always: {
    'no preview is deleted before its time'(world) {
      const { by, before, after } = world.lastChange(Preview) ?? {}
      if (by === 'operator' && before && !after) {
        expect(world.now).toBeGreaterThanOrEqual(createdAt(before) + before.spec.ttl)
      }
    },
  },
  eventually: {
    'only pinned previews are left': (world) =>
      world.list(Preview).every(({ metadata }) => world.get(Namespace, metadata.namespace)?.metadata.labels?.pinned),
  },
}

test('previews expire, and never early', () => {
  check(suite)
})

test('an extended preview survives any one fault', () => {
  checkStory(suite, [
    { do: 'create', object: 'Preview shop/a', fields: { spec: { ttl: '10m' } } },
    { do: 'edit', object: 'Preview shop/a', fields: { spec: { ttl: '1h' } } },
    { do: 'wait', for: '30m' },
  ])
})
