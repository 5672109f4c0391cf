import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import { ConfigMap, defineDerived, defineLoader, defineOperator, handle, patchStatus } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, configMap, Widget, widget, widgets } from './support.js'

const reporting = (value) =>
  widgets(
    ({ object, view }) => {
      const read = view.tryDerived(value)
      return [patchStatus(object, () => ({ note: E.isLeft(read) ? read.left.message : 'Fine' }))]
    },
    { reads: [value] },
  )

test('a try reader is woken when a derived value fails in another way', () => {
  const config = defineDerived({
    name: 'config',
    reads: [ConfigMap],
    derive({ view }) {
      throw new Error(`${view.get(ConfigMap, at('config')).data.color} is no colour`)
    },
  })
  const cluster = simulate(reporting(config), [widget('a'), configMap('config', { color: 'loud' })])
  cluster.settle()
  cluster.edit(ConfigMap, at('config'), ({ data }) => void (data.color = 'sour'))
  cluster.settle()
  expect(cluster.get(Widget, at('a')).status.note).toContain('sour is no colour')
})

test('a derived value that runs out of rounds is tried again', () => {
  const page = defineLoader({ name: 'page', key: t.number, value: t.number, refresh: 'never' })
  const pages = defineDerived({
    name: 'pages',
    reads: [page],
    derive: ({ view }) => Array.from({ length: 60 }, (_, number) => view.load(page, number)),
  })
  const handlers = [handle(page, { simulated: (number) => number })]
  const cluster = simulate(defineOperator({ name: 'test', controllers: [reporting(pages)], handlers }), [widget('a')])
  cluster.settle()
  expect(cluster.get(Widget, at('a')).status.note).toContain('after 50 rounds')
  cluster.advance('1s')
  expect(cluster.get(Widget, at('a')).status.note).toBe('Fine')
})
