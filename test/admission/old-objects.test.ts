import {
  allow,
  defineMutatingWebhook,
  defineOperator,
  defineValidatingWebhook,
  deny,
  mutate,
  untypedKind,
} from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, brokenWidget, Widget, widget } from '../engine/support.js'

const served = (webhook, objects) =>
  simulate(defineOperator({ name: 'test', webhooks: [webhook] }), objects, { strict: false })

const editing = (cluster, spec) => () =>
  cluster.edit(untypedKind(Widget), at('a'), (draft) => void Object.assign(draft.spec, spec))

test('a stored object that does not decode can be corrected, and its other changes are still reviewed', () => {
  const fixedSize = defineValidatingWebhook({
    name: 'size.example.dev',
    for: Widget,
    operations: ['UPDATE', 'DELETE'],
    review: ({ request: { oldObject, object = oldObject } }) =>
      object.spec.size === oldObject.spec.size ? allow() : deny('The size is fixed'),
  })
  const cluster = served(fixedSize, [brokenWidget('a', { size: 1 })])
  expect(() => cluster.delete(widget('a'))).toThrow('The stored Widget is not valid: spec.ttl')
  expect(editing(cluster, { uses: 'ink' })).toThrow('is not valid')
  expect(editing(cluster, { ttl: '1h', size: 2 })).toThrow('The size is fixed')
  editing(cluster, { ttl: '1h' })()
  expect(cluster.get(Widget, at('a')).spec).toEqual({ size: 1, ttl: 3_600_000 })
})

test('a mutation of the old object is refused, since its positions need not be those of the new', () => {
  const slip = defineMutatingWebhook({
    name: 'slip.example.dev',
    for: Widget,
    operations: ['UPDATE'],
    review: ({ request }) => mutate(request.oldObject, ({ spec }) => void spec.parts.fill('changed')),
  })
  const cluster = served(slip, [widget('a', { parts: ['app'] })])
  expect(editing(cluster, { parts: ['sidecar', 'app'] })).toThrow('mutates request.oldObject')
})
