import { ConfigMap, ownChildren, Secret } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, configMap, Widget, widget, widgets } from './support.js'

test('no child is pruned while a wanted one is still terminating', () => {
  const controller = widgets(({ object, view }) =>
    ownChildren(view, object, [ConfigMap], [configMap(object.spec.uses)]),
  )
  const cluster = simulate(controller, [widget('a', { uses: 'blue' })])
  function after(kind, name, recipe) {
    cluster.edit(kind, at(name), recipe)
    cluster.settle()
    return cluster.list(ConfigMap).flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : metadata.name))
  }
  cluster.settle()
  after(ConfigMap, 'blue', ({ metadata }) => void (metadata.finalizers = ['example.dev/slow']))

  expect(after(Widget, 'a', ({ spec }) => void (spec.uses = 'green'))).toEqual(['green'])
  expect(after(Widget, 'a', ({ spec }) => void (spec.uses = 'blue'))).toEqual(['green'])
  expect(after(ConfigMap, 'blue', ({ metadata }) => void (metadata.finalizers = []))).toEqual(['blue'])
})

test('a terminating child does not keep surplus children of other kinds, which may be what holds it', () => {
  const reconcile = ({ object, view }) =>
    ownChildren(
      view,
      object,
      [ConfigMap, Secret],
      [configMap('kept'), ...(object.spec.uses ? [Secret.make({ metadata: at('user') })] : [])],
    )
  const writes = [ConfigMap, Secret].map((kind) => [kind, 'apply', 'delete'])
  const cluster = simulate(widgets(reconcile, { reads: [ConfigMap, Secret], writes }), [widget('a', { uses: 'it' })])
  cluster.settle()
  cluster.edit(ConfigMap, at('kept'), ({ metadata }) => void (metadata.finalizers = ['example.dev/in-use']))
  cluster.delete(configMap('kept'))
  cluster.edit(Widget, at('a'), ({ spec }) => void delete spec.uses)
  cluster.settle()
  expect(cluster.list(Secret)).toEqual([])
})

test.each([
  ['a restored child is adopted', { labels: { by: 'a' } }, true],
  ["a stranger's object is not", {}, false],
  [
    "nor is another controller's",
    {
      labels: { by: 'a' },
      ownerReferences: [{ apiVersion: 'v1', kind: 'Pod', name: 'p', uid: 'p', controller: true }],
    },
    false,
  ],
])('%s', (_what, metadata, isAdopted) => {
  const adopts = (orphan) => orphan.metadata.labels?.by === 'a'
  const reconcile = ({ object, view }) =>
    ownChildren(view, object, [ConfigMap], [configMap('c', { new: '1' })], { adopts })
  const cluster = simulate(widgets(reconcile), [widget('a'), configMap('c', {}, metadata)], { strict: false })
  cluster.settle()
  expect(cluster.get(ConfigMap, at('c')).data?.new === '1').toBe(isAdopted)
})
