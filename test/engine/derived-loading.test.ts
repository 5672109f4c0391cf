import * as t from 'io-ts'
import {
  ConfigMap,
  defineDerived,
  defineEffect,
  defineLoader,
  defineOperator,
  handle,
  patch,
  reloads,
  requeueAt,
} from 'kube-reckon'
import { expect, test } from 'vitest'
import { at, byHand, configMap, widget, widgets } from './support.js'

const exists = defineLoader({ name: 'exists', key: t.string, value: t.boolean, refresh: 'never' })
const make = defineEffect({ name: 'make', input: t.string, changes: (name) => [reloads(exists, name)] })
const handlers = [
  handle(exists, { simulated: (name, { outside }) => outside.has(name) }),
  handle(make, { simulated: (name, { outside }) => void outside.set(name, true) }),
]
const start = (controller, objects = []) =>
  byHand(defineOperator({ name: 'test', controllers: [controller], handlers }), [widget('a'), ...objects])

test("a derived value does not show a loader's entry from before the key's own effect", () => {
  const isMade = defineDerived({ name: 'made', reads: [exists], derive: ({ view }) => view.load(exists, 'bucket') })
  const run = start(
    widgets(({ view, now }) => (view.derived(isMade) ? [] : [make('bucket'), requeueAt(now)]), {
      reads: [isMade],
      writes: [make],
    }),
  )
  run.settle()
  expect(run.sent.map(({ name }) => name)).toEqual(['exists', 'make', 'exists'])
})

test('nor does it show the past while a value that it reads is loading', () => {
  const inner = defineDerived({
    name: 'inner',
    reads: [ConfigMap, exists],
    derive({ view }) {
      const { bucket } = view.get(ConfigMap, at('config')).data
      return { bucket, exists: view.load(exists, bucket) }
    },
  })
  const outer = defineDerived({ name: 'outer', reads: [inner], derive: ({ view }) => view.derived(inner).bucket })
  const seen = []
  const reconcile = ({ view }) => {
    const config = view.get(ConfigMap, at('config'))
    seen.push(`${config.data.bucket} ${view.derived(outer)}`)
    return [patch(config, ({ data }) => void (data.bucket = 'new'))]
  }
  const run = start(widgets(reconcile, { reads: [ConfigMap, outer] }), [configMap('config', { bucket: 'old' })])
  run.settle()
  expect(seen).toEqual(['old old', 'new new'])
})
