import { ConfigMap, create, patch } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { configMap, widget, widgets } from './support.js'

const causesAfterTheFirstRun = (simulation) =>
  simulation.steps.slice(1).flatMap(({ causes }) => causes.map(({ type, ref }) => `${ref.name} ${type}`))

test('a simulation shows a run the last of the versions that the run before it wrote', () => {
  const part = configMap('part')
  const simulation = simulate(
    widgets(({ view }) =>
      view.list(ConfigMap).length > 0 ? [] : [create(part), patch(part, ({ data }) => void (data.ready = 'yes'))],
    ),
    [widget('a')],
  )
  simulation.settle()
  expect(causesAfterTheFirstRun(simulation)).toEqual(['part added'])
  expect(simulation.steps[1].causes[0].resourceVersion).toBe(simulation.list(ConfigMap)[0].metadata.resourceVersion)
})

test('objects that were loaded with one uid are not taken for versions of each other', () => {
  const simulation = simulate(
    widgets(({ view }) => view.list(ConfigMap).flatMap(() => [])),
    [widget('a')],
  )
  simulation.settle()
  simulation.load(['one', 'two'].map((name) => configMap(name, {}, { uid: 'copied' })))
  simulation.settle()
  expect(causesAfterTheFirstRun(simulation)).toEqual(['one added', 'two added'])
})
