import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import {
  answers,
  ConfigMap,
  defineDerived,
  defineEffect,
  defineLoader,
  defineOperator,
  HOUR,
  handle,
  MINUTE,
  SECOND,
} from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, byHand, configMap, widget, widgets } from './support.js'

const loader = (name) => defineLoader({ name, key: t.string, value: t.number, refresh: HOUR })
const [other, price] = [loader('other'), loader('price')]
const setPrice = defineEffect({ name: 'set-price', input: t.string, changes: (key) => [answers(price, key)] })
const doubled = defineDerived({ name: 'doubled', reads: [price], derive: ({ view }) => 2 * view.load(price, 'tea') })

const operatorOf = (
  reconcile,
  handlers = [other, price, setPrice].map((each) => handle(each, { simulated: () => 1 })),
) =>
  defineOperator({
    name: 'test',
    controllers: [widgets(reconcile, { reads: [other, price, doubled, ConfigMap], writes: [setPrice] })],
    handlers,
  })

/** The key `setter` sets the price of tea. Every other key notes what `read` gives. */
function shop(read = (view) => view.load(price, 'tea'), objects = [widget('a')]) {
  const seen = []
  const run = byHand(
    operatorOf(({ key, view }) => (key.name === 'setter' ? [setPrice('tea')] : seen.push(read(view)) && [])),
    objects,
  )
  const calls = () => [...run.process.pending].map(({ name }) => name)
  function reply(name, result) {
    run.process.result(
      [...run.process.pending].find((call) => call.name === name),
      result,
    )
    run.think()
  }
  function add(name) {
    run.cluster.create(widget(name))
    run.deliver()
  }
  return { ...run, seen, calls, reply, add }
}

const refusal = (reason = 'Down') => E.left({ reason, message: 'No' })

test("an answer that was asked for before an effect does not replace the effect's reply", () => {
  const run = shop()
  run.reply('price', E.right(1))
  run.wait(HOUR)
  run.add('setter')
  run.reply('set-price', E.right(2))
  run.reply('price', E.right(1))
  expect(run.seen).toEqual([1, 2])
  expect(run.steps.at(-1).causes).toEqual([{ type: 'loaded', name: 'price' }])
})

test("an effect's reply is kept for a reader that comes later", () => {
  const run = shop(undefined, [widget('setter')])
  run.reply('set-price', E.right(2))
  run.add('a')
  expect([run.seen, run.calls()]).toEqual([[2], []])
})

test('a reply that does not decode is loaded again, once somebody reads it', () => {
  const run = shop(undefined, [widget('setter')])
  run.reply('set-price', E.right('dear'))
  expect(run.calls()).toEqual([])
  run.add('a')
  run.reply('price', E.right(3))
  expect(run.seen).toEqual([3])
})

test.each([
  [5 * MINUTE - 1, []],
  [5 * MINUTE, ['price']],
])('%i ms after its last reader, a new one causes the loads %j', (pause, calls) => {
  const run = shop()
  run.reply('price', E.right(1))
  run.cluster.delete(widget('a'))
  run.deliver()
  run.wait(pause)
  run.add('b')
  expect(run.calls()).toEqual(calls)
})

test('a refresh that fails holds the readers back, and only a new failure wakes them again', () => {
  const run = shop()
  for (const result of [E.right(1), refusal(), refusal(), E.right('dear'), E.right(1)]) {
    run.reply('price', result)
    run.wait(HOUR)
  }
  expect(run.steps.map(({ outcome }) => outcome.reason ?? outcome.type)).toEqual([
    'done',
    'Down',
    'Undecodable',
    'done',
  ])
})

test('an entry that has readers outlasts a takeover, and is still refreshed', () => {
  const run = shop()
  run.reply('price', E.right(1))
  run.process.engine.catchUp(() => {})
  run.wait(HOUR - SECOND)
  expect(run.calls()).toEqual([])
  run.wait(SECOND)
  expect(run.calls()).toEqual(['price'])
})

test('loadAll gives the values in the order of the keys', () => {
  const run = shop((view) => view.loadAll(price, ['tea', 'coffee']))
  for (const value of [1, 2]) run.reply('price', E.right(value))
  expect(run.seen).toEqual([[1, 2]])
})

test("a derived value passes on its loader's reason", () => {
  const run = shop((view) => view.derived(doubled))
  run.reply('price', refusal('Throttled'))
  expect(run.steps[0].outcome).toMatchObject({ type: 'held', reason: 'Throttled' })
})

test.each([
  [Object.assign(new Error('Slow down'), { reason: 'Throttled' }), 'Throttled', 'Slow down'],
  [Object.assign(new Error('Odd'), { reason: 429 }), 'HandlerFailed', 'Odd'],
  ['Plain text', 'HandlerFailed', 'Plain text'],
  [Object.create(null), 'HandlerFailed', 'a value that has no text'],
])('what a handler throws becomes a reason and a message (%#)', (thrown, reason, message) => {
  const simulated = () => {
    throw thrown
  }
  const handlers = [other, price, setPrice].map((each) => handle(each, { simulated }))
  const cluster = simulate(
    operatorOf(() => [setPrice('tea')], handlers),
    [widget('a')],
  )
  cluster.settle()
  expect(cluster.steps[0].results[0].outcome).toMatchObject({ type: 'failed', reason, message })
})

test('a step lists what its run read', () => {
  const run = shop(
    (view) => [view.derived(doubled), view.load(other, 'tea'), view.served(ConfigMap), view.get(ConfigMap, at('one'))],
    [widget('a'), configMap('one')],
  )
  run.settle()
  const { resourceVersion } = run.cluster.get(ConfigMap, at('one')).metadata
  expect(run.steps[0].reads.slice(1)).toEqual([
    { type: 'derived', name: 'doubled' },
    { type: 'load', name: 'other', key: 'tea' },
    { type: 'served', kind: { apiVersion: 'v1', kind: 'ConfigMap' } },
    { type: 'get', ref: { apiVersion: 'v1', kind: 'ConfigMap', ...at('one') }, resourceVersion },
  ])
})
