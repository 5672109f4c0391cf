import { ConfigMap, ownChildren } from 'kube-reckon'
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
