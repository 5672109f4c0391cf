import { create, evict, fail, Pod, PodDisruptionBudget, Secret, secretText } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { stepLogger } from '../../src/adapters/manager/step-log.js'
import { at, configMap, Widget, widget, widgets } from '../engine/support.js'
import { memoryLogger } from './support.js'

function logOf(simulation) {
  const logger = memoryLogger()
  simulation.steps.forEach(stepLogger(logger))
  return logger.lines
}

test('a failing key is logged once per change of message, and when it recovers', () => {
  const cluster = simulate(
    widgets(({ object }) => (object.spec.uses ? [fail(`No ${object.spec.uses}`)] : [])),
    [widget('a', { uses: 'ink' })],
  )
  for (const uses of ['paper', undefined]) {
    cluster.advance('1m')
    cluster.edit(Widget, at('a'), ({ spec }) => void Object.assign(spec, { uses }))
  }
  cluster.settle()
  expect(cluster.steps.length).toBeGreaterThan(10)
  expect(logOf(cluster).map(({ msg, error }) => error ?? msg)).toEqual(['No ink', 'No paper', 'Recovered'])
})

test('a key that takes turns between a failed effect and its own fail is logged once for each', () => {
  const reconcile = ({ failures }) => (failures.length > 0 ? [fail('Refused')] : [create(configMap('Bad Name'))])
  const cluster = simulate(widgets(reconcile), [widget('a')])
  cluster.advance('1m')
  expect(cluster.steps.length).toBeGreaterThan(10)
  expect(logOf(cluster).map(({ error }) => error)).toEqual([expect.stringMatching(/^Could not create/), 'Refused'])
})

const stallsIn = (simulation) => logOf(simulation).filter(({ msg }) => /stalled/.test(msg))

test('a conflict that lasts is logged once, and so is its end', () => {
  const cluster = simulate(
    widgets(({ object }) => (object.spec.uses ? [create(configMap(object.spec.uses))] : [])),
    [widget('a', { uses: 'taken' }), configMap('taken')],
  )
  cluster.advance('5s')
  expect(stallsIn(cluster)).toEqual([])
  cluster.advance('1h')
  cluster.edit(Widget, at('a'), ({ spec }) => void delete spec.uses)
  cluster.settle()
  expect(stallsIn(cluster)).toMatchObject([
    { level: 'warn', key: 'Widget shop/a', error: 'configmaps "taken" already exists' },
    { level: 'info', msg: 'No longer stalled' },
  ])
})

test('an eviction that stays blocked is logged once, though every other run does not try it', () => {
  const labels = { app: 'db' }
  const pod = Pod.make({
    metadata: { ...at('db'), labels },
    spec: { containers: [{ name: 'db', image: 'db' }] },
    status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
  })
  const budget = PodDisruptionBudget.make({
    metadata: at('db'),
    spec: { minAvailable: 1, selector: { matchLabels: labels } },
  })
  const reconcile = ({ view, failures }) => (failures.length > 0 ? [] : view.list(Pod).map(evict))
  const cluster = simulate(widgets(reconcile, { reads: [Pod], writes: [[Pod, 'evict']] }), [widget('a'), pod, budget])
  cluster.advance('4m')
  expect(stallsIn(cluster)).toEqual([])
  cluster.advance('1h')
  cluster.delete(budget)
  cluster.advance('2m')
  expect(stallsIn(cluster)).toMatchObject([
    { level: 'warn', effect: 'evict Pod shop/db', error: expect.stringContaining('disruption budget') },
    { level: 'info', msg: 'No longer stalled' },
  ])
})

test('Secret data reaches no log line', () => {
  const leak = ({ view }) => {
    const password = secretText(view.get(Secret, at('s')), 'password')
    return [create(configMap('copy', { password })), fail(`Wrong: ${password}`, { terminal: true })]
  }
  const secret = Secret.make({ metadata: at('s'), stringData: { password: 'hunter2' } })
  const cluster = simulate(widgets(leak, { reads: [Secret] }), [widget('a'), secret])
  cluster.settle()
  expect(cluster.steps[0].outcome.message).toContain('hunter2')
  expect(logOf(cluster)[0]).toMatchObject({
    level: 'error',
    key: 'Widget shop/a',
    effects: ['create ConfigMap shop/copy'],
  })
  expect(JSON.stringify(logOf(cluster))).not.toContain('hunter2')
})

test('a run that changed nothing is logged only where debug is enabled', () => {
  const cluster = simulate(
    widgets(() => []),
    [widget('a')],
  )
  cluster.settle()
  const linesAt = (isEnabled) => {
    const lines = []
    cluster.steps.forEach(stepLogger({ debug: (fields) => lines.push(fields), isLevelEnabled: () => isEnabled }))
    return lines
  }
  expect(linesAt(true)).toMatchObject([{ key: 'Widget shop/a', effects: [], outcome: 'done' }])
  expect(linesAt(false)).toEqual([])
})
