import { HOUR, Namespace } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import expirePreviews, { Preview } from '../../examples/previews/operator.js'

const preview = Preview.make({ metadata: { namespace: 'shop', name: 'pr-42' }, spec: { ttl: HOUR } })

test('a preview is active until its time runs out', () => {
  const cluster = simulate(expirePreviews, [preview])
  cluster.advance('59m59s')
  expect(cluster.get(Preview, preview.metadata)?.status).toEqual({ phase: 'Active' })

  expect(cluster.advance('1s').settled).toBe(true)
  expect(cluster.has(preview)).toBe(false)
  expect(cluster.events()).toMatchObject([{ reason: 'Expired', count: 1, object: { name: 'pr-42' } }])
})

test('an overdue preview goes as soon as its namespace is unpinned', () => {
  const cluster = simulate(expirePreviews, [
    Namespace.make({ metadata: { name: 'shop', labels: { pinned: 'yes' } } }),
    preview,
  ])
  cluster.advance('2h')
  expect(cluster.has(preview)).toBe(true)

  cluster.edit(Namespace, 'shop', (namespace) => {
    delete namespace.metadata.labels?.pinned
  })
  cluster.settle()
  expect(cluster.has(preview)).toBe(false)
})
