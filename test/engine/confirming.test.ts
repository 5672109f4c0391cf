import * as t from 'io-ts'
import {
  ConfigMap,
  confirmReads,
  crdOf,
  defineEffect,
  defineKind,
  defineLoader,
  defineOperator,
  handle,
  reloads,
} from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { at, byHand, configMap, failure, widget, widgets } from './support.js'

const labels = { is: 'ours' }
const Gadget = defineKind({ group: 'other.dev', version: 'v1', kind: 'Gadget', scope: 'Cluster', external: true })

/** How the confirmation of what `read` read ends, when `meanwhile` happens first. */
function confirming(read, meanwhile, reads = [ConfigMap, Gadget]) {
  const controller = widgets(({ view }) => [read(view)].map(() => confirmReads()), { reads })
  const run = byHand(controller, [widget('a'), configMap('one', { colour: 'red' })])
  meanwhile(run)
  while (run.steps.length === 0) run.answer()
  return run.steps[0].results[0].outcome
}

test('a namesake is a change, even if the part that was read is the same', () => {
  const outcome = confirming(
    (view) => view.get(ConfigMap, at('one'), ({ data }) => data),
    ({ cluster }) => {
      cluster.delete(configMap('one'))
      cluster.create(configMap('one', { colour: 'red' }))
    },
  )
  expect(outcome).toMatchObject({ reason: 'StaleRead', message: 'ConfigMap shop/one has changed since it was read' })
})

test.each([
  ['outside', {}, 'done'],
  ['inside', labels, 'conflict'],
])("an object that appears %s the watch's selector", (_where, own, type) => {
  const outcome = confirming(
    (view) => view.get(ConfigMap, at('two')),
    ({ cluster }) => cluster.create(configMap('two', {}, { labels: own })),
    [{ kind: ConfigMap, selector: { matchLabels: labels } }],
  )
  expect(outcome.type).toBe(type)
})

test('an object of a kind that was not served is a change', () => {
  const install = ({ cluster }) => cluster.load([crdOf(Gadget), Gadget.make({ metadata: { name: 'one' } })])
  expect(confirming((view) => view.get(Gadget, 'one'), install).type).toBe('conflict')
})

test('a list is confirmed within its namespace', () => {
  const run = byHand(
    widgets(({ view }) => [...view.list(ConfigMap, { namespace: 'shop' }), confirmReads(ConfigMap)]),
    [widget('a')],
  )
  run.answerAll()
  expect(run.sent).toMatchObject([{ verb: 'list', scope: { kind: 'ConfigMap', namespace: 'shop' } }])
})

describe('when the server does not say', () => {
  const refuseSecond = (code) => (run) => {
    run.answer()
    run.answer(() => failure(code))
  }
  const none = (view) => view.list(ConfigMap, { namespace: 'mail' })

  test.each([
    ['a get', (view) => view.get(ConfigMap, at('two'))],
    ['a list', none],
  ])('%s that found nothing is not confirmed', (_what, read) => {
    expect(confirming(read, refuseSecond(403)).type).toBe('failed')
  })

  test('a kind that is gone has no objects', () => {
    expect(confirming(none, refuseSecond(404)).type).toBe('done')
  })

  test('that counts for more than a change elsewhere', () => {
    const outcome = confirming(none, (run) => {
      run.cluster.delete(widget('a'))
      refuseSecond(403)(run)
    })
    expect(outcome.type).toBe('failed')
  })
})

describe('a loader', () => {
  const loader = (name, immutable) =>
    defineLoader({ name, key: t.string, value: t.number, refresh: 'never', immutable })
  const [count, pinned] = [loader('count', false), loader('pinned', true)]
  const raise = defineEffect({ name: 'raise', input: t.string, changes: (key) => [reloads(count, key)] })

  function outcomeOf(decide, answers) {
    let asked = 0
    function simulated() {
      if (asked === answers.length) throw new Error('No more answers')
      return answers[asked++]
    }
    const operator = defineOperator({
      name: 'test',
      controllers: [widgets(({ view, object }) => decide(view, object), { reads: [count, pinned], writes: [raise] })],
      handlers: [handle(count, { simulated }), handle(pinned, { simulated }), handle(raise, { simulated: () => null })],
    })
    const run = byHand(operator, [widget('a')])
    while (run.steps.length === 0) run.answer()
    return run.steps[0].outcome.type
  }
  const afterReading = (source, effects) => (view, object) => view.load(source, 'a') && effects(object)

  test.each([
    ['that gives the same value is confirmed', afterReading(count, () => [confirmReads()]), [1, 1], 'done'],
    ['that fails is not', afterReading(count, () => [confirmReads()]), [1], 'failed'],
    ['that is immutable is not asked again', afterReading(pinned, () => [confirmReads()]), [1], 'done'],
    [
      'that the run itself changed is left aside',
      afterReading(count, () => [raise('a'), confirmReads()]),
      [1, 2, 2],
      'done',
    ],
    ['is left aside when an object is named', afterReading(count, (object) => [confirmReads(object)]), [1], 'done'],
    ['is left aside when a kind is named', afterReading(count, () => [confirmReads(ConfigMap)]), [1], 'done'],
  ])('%s', (_what, decide, answers, outcome) => {
    expect(outcomeOf(decide, answers)).toBe(outcome)
  })
})
