import { apply, create, emitEvent, independently, patchStatus, untypedKind } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, Widget, widget, widgets } from './support.js'

test.each([
  ['message is missing', (object) => emitEvent(object, 'Warning', 'Failed', undefined)],
  ['message is not a string', (object) => independently([[emitEvent(object, 'Warning', 'Failed', new Error('x'))]])],
  ['target is missing', () => ({ type: 'delete', guard: {}, propagation: 'Background' })],
  ['time is not', () => ({ type: 'requeueAt', time: Number.NaN })],
])('an effect whose %s costs one key, which writes nothing', (problem, odd) => {
  const controller = widgets(({ object, key }) => [
    patchStatus(object, () => ({ phase: 'Up' })),
    ...(key.name === 'bad' ? [odd(object)] : []),
  ])
  const cluster = simulate(controller, [widget('bad'), widget('good')], { strict: false })
  expect(cluster.settle().failing).toMatchObject([
    { key: { name: 'bad' }, outcome: { type: 'threw', safeMessage: expect.stringContaining(problem) } },
  ])
  expect(['bad', 'good'].map((name) => cluster.get(Widget, at(name)).status?.phase)).toEqual([undefined, 'Up'])
})

test("what a new object holds is the server's to judge, and it may leave its name to the server", () => {
  const metadata = { namespace: 'shop', generateName: 'map-', annotations: null }
  const controller = widgets(() => [create({ apiVersion: 'v1', kind: 'ConfigMap', metadata })])
  expect(simulate(controller, [widget('a')]).settle().settled).toBe(true)
})

test('a generated manifest whose status is all zeros is written', () => {
  const budget = {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { namespace: 'shop', name: 'web' },
    spec: { maxUnavailable: 1 },
    status: { currentHealthy: 0, desiredHealthy: 0, disruptionsAllowed: 0, expectedPods: 0 },
  }
  const world = simulate(
    widgets(() => [apply(budget)], { writes: [[untypedKind(budget), 'apply']] }),
    [widget('a')],
  )
  expect([world.settle().settled, world.has(budget)]).toEqual([true, true])
})
