import * as t from 'io-ts'
import { ConfigMap, confirmReads, defineDerived, defineIndex, defineLoader, defineOperator, handle } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, configMap, widget, widgets, woken } from './support.js'

const raise = (error) => {
  throw error
}

function outcomeOf(reconcile, reads, handlers = []) {
  const operator = defineOperator({ name: 'test', controllers: [widgets(reconcile, { reads })], handlers })
  return simulate(operator, [widget('a')], { strict: false }).settle().failing[0]?.outcome
}

const loading = (value, simulated) => {
  const loader = defineLoader({ name: 'text', key: t.string, value, refresh: 'never' })
  return outcomeOf(({ view }) => view.load(loader, 'a') && [], [loader], [handle(loader, { simulated })])
}

test("a loader's codec that throws holds the reader back, and is not quoted", () => {
  const JsonText = new t.Type('JSON text', t.unknown.is, (text) => t.success(JSON.parse(text)), t.identity)
  expect(loading(JsonText, () => 'hunter2')).toMatchObject({
    type: 'held',
    message: 'What text loaded does not decode: the value made its codec throw',
  })
})

test("an index's selectorFor that throws costs one key", () => {
  const index = defineIndex(ConfigMap, { name: 'odd', keys: () => [], selectorFor: () => raise(new Error('no')) })
  const reconcile = ({ view }) => view.list(ConfigMap, { index: [index, 'a'] }) && [confirmReads()]
  expect(outcomeOf(reconcile, [ConfigMap])).toMatchObject({ type: 'threw', message: 'widgets threw Error: no' })
})

test('so does throwing a value that has no text', () => {
  const mute = () => raise(Object.create(null))
  expect([outcomeOf(mute, []).type, loading(t.string, mute).type]).toEqual(['threw', 'held'])
})

test('an async derived value is refused, and its rejection ends no process', () => {
  const late = defineDerived({ name: 'late', reads: [], derive: async () => raise(new Error('no')) })
  expect(outcomeOf(({ view }) => view.derived(late) && [], [late]).message).toContain('late is async')
})

test('a derived value may refer to itself', () => {
  const graph = defineDerived({
    name: 'graph',
    reads: [ConfigMap],
    derive({ view }) {
      const root = { children: [] }
      root.children.push({ parent: root, ...view.get(ConfigMap, at('node')).data })
      root.last = root
      return root
    },
  })
  const controller = widgets(({ view }) => view.derived(graph) && [], { reads: [graph] })
  const cluster = simulate(controller, [widget('a'), configMap('node', { size: '1' })])
  const relabel = () => cluster.edit(ConfigMap, at('node'), ({ metadata }) => void (metadata.labels = { is: 'new' }))
  expect(woken(cluster, relabel)).toEqual(['a'])
})
