import { fail, findCondition, removeCondition, setCondition } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, Widget, widget, widgets } from './support.js'

const ready = ({ object, now }, status) => setCondition(object, now, { type: 'Ready', status, reason: 'Checked' })

function settled(reconcile) {
  const cluster = simulate(widgets(reconcile), [widget('a')])
  const { restless } = cluster.settle()
  return { cluster, restless, status: findCondition(cluster.get(Widget, at('a')), 'Ready')?.status }
}

test('of two drafts of one condition the later wins, and the next run writes nothing', () => {
  const { cluster, ...result } = settled((context) => [ready(context, false), ready(context, true)])
  expect(result).toEqual({ restless: [], status: 'True' })
  cluster.restart()
  cluster.settle()
  expect(cluster.steps.at(-1).results.map(({ outcome }) => outcome.type)).toEqual(['skipped'])
})

test('so does a later removal', () => {
  const reconcile = (context) => [ready(context, false), removeCondition(context.object, 'Ready')]
  expect(settled(reconcile)).toMatchObject({ restless: [], status: undefined })
})

test('a failure between the two leaves the earlier', () => {
  const { cluster } = settled((context) => [
    ...(context.object.spec.size ? [ready(context, false), fail('broken', { terminal: true })] : []),
    ready(context, true),
  ])
  cluster.edit(Widget, at('a'), ({ spec }) => void (spec.size = 1))
  cluster.settle()
  expect(findCondition(cluster.get(Widget, at('a')), 'Ready').status).toBe('False')
})
