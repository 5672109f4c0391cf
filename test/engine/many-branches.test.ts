import { addFinalizer, independently } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { widget, widgets } from './support.js'

test('10,000 branches can take turns at one object', () => {
  const controller = widgets(({ object }) => [
    independently(Array.from({ length: 10_000 }, () => [addFinalizer(object, 'example.dev/hold')])),
  ])
  const cluster = simulate(controller, [widget('a')])
  expect(cluster.settle().settled).toBe(true)
  expect(cluster.steps[0].results.filter(({ outcome }) => outcome.type === 'done')).toHaveLength(1)
})
