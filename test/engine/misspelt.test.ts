import { apply, ConfigMap, create, formatSelector, matchesSelector, remove, selectorProblems } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { configMap, widget, widgets } from './support.js'

test.each([
  [{ selector: { app: 'old' } }, 'Put plain labels in matchLabels'],
  [{ selector: 'app=old' }, 'use parseSelector'],
  [{ labelSelector: 'app=old' }, 'has no option labelSelector'],
])('a list by %j is refused, and does not find everything', (query, fix) => {
  const sweep = widgets(({ view }) => view.list(ConfigMap, query).map((each) => remove(each)))
  const cluster = simulate(sweep, [widget('a'), configMap('live', {}, { labels: { app: 'live' } })], { strict: false })
  expect(cluster.settle().failing[0].outcome.message).toContain(fix)
  expect(cluster.list(ConfigMap)).toHaveLength(1)
})

test('plain labels are no selector for the helpers either', () => {
  expect(() => matchesSelector({ app: 'web' }, { app: 'db' })).toThrow('"app" is not matchLabels')
  expect(() => formatSelector({ app: 'web' })).toThrow('"app" is not matchLabels')
  expect(selectorProblems({ app: 'web' })).toHaveLength(1)
})

test.each([
  [remove, { propagationPolicy: 'Orphan' }],
  [apply, { forceConflicts: false }],
  [create, { cluster: 'edge' }],
])('an unknown option of a write is refused (%#)', (write, options) => {
  expect(() => write(configMap('a'), options)).toThrow(`${write.name} has no option ${Object.keys(options)}`)
})

test.each([
  ['bytes', new Uint8Array([1])],
  ['a Buffer', Buffer.from('a')],
  ['a pattern', /a/],
  ['an error', new Error('a')],
  ['a function', () => 'a'],
  ['undefined in a list', ['a', undefined]],
])('%s cannot be written', (_what, extra) => {
  expect(() => create({ ...widget('a'), spec: { extra } })).toThrow('JSON cannot hold its spec.extra')
})
