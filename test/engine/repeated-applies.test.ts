import { apply, ConfigMap, defineController, defineOperator, metadataOf } from 'kube-reckon'
import { expect, test } from 'vitest'
import { at, byHand, configMap, widget, widgets } from './support.js'

test('an apply is not dropped as a repeat on the word of another watch that is behind', () => {
  const keeps = widgets(({ view }) => {
    view.get(ConfigMap, at('kept'))
    return [apply(configMap('kept'))]
  })
  const other = defineController({ name: 'other', for: metadataOf(ConfigMap), reconcile: () => [] })
  const run = byHand(defineOperator({ name: 'test', controllers: [keeps, other] }), [widget('a')])
  run.settle()

  run.cluster.delete(configMap('kept'))
  for (const stream of run.process.behind) if (!stream.watch.scope.metadataOnly) run.process.deliver(stream)
  run.think()
  run.settle()

  expect(run.cluster.has(configMap('kept'))).toBe(true)
})
