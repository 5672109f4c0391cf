import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import {
  allow,
  anyKind,
  ConfigMap,
  defineDerived,
  defineLoader,
  defineMutatingWebhook,
  defineOperator,
  defineValidatingWebhook,
  handle,
} from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { describe, expect, test } from 'vitest'
import { decodeRequest } from '../../src/core/admission/request.js'
import { findHandler } from '../../src/core/definitions/operator.js'
import { at, brokenWidget, Widget, widget, widgets } from '../engine/support.js'

const controller = (more) => widgets(() => [], more)
const loader = (more) => defineLoader({ name: 'price', key: t.string, value: t.number, refresh: 'never', ...more })
const webhook = (more = {}, define = defineValidatingWebhook) =>
  define({ name: 'size.example.dev', for: Widget, operations: ['CREATE', 'UPDATE'], review: () => allow(), ...more })

test.each([
  [controller, { name: 'two words' }, "A controller's name is 1 to 128 ASCII characters"],
  [controller, { name: 'n'.repeat(129) }, "A controller's name is 1 to 128 ASCII characters"],
  [controller, { workers: 0 }, 'needs at least one worker'],
  [controller, { reads: [{ kind: ConfigMap, selector: { matchLabels: { 'no key': '' } } }] }, 'declares a selector'],
  [loader, { refresh: 0 }, 'refresh must be a positive number'],
  [loader, { refresh: '1h' }, 'refresh must be a positive number'],
  [webhook, { name: '-size.example.dev' }, 'its name must be a domain name'],
  [webhook, { name: 'size.example.dev/' }, 'its name must be a domain name'],
  [webhook, { name: `${'n'.repeat(125)}.a.b` }, 'its name must be a domain name'],
  [webhook, { path: 'no/slash' }, 'its path must be like'],
  [webhook, { path: '/size?' }, 'its path must be like'],
  [webhook, { for: [] }, 'it needs something in `for`'],
  [webhook, { timeoutSeconds: 0 }, 'a whole number from 1 to 30'],
  [webhook, { timeoutSeconds: 1.5 }, 'a whole number from 1 to 30'],
])('a definition is refused at once (%#)', (define, fields, words) => {
  expect(() => define(fields)).toThrow(words)
})

test.each([{ timeoutSeconds: 1 }, { timeoutSeconds: 30 }, { path: '/two/steps' }, { name: `${'n'.repeat(124)}.a.b` }])(
  'a webhook may have %j',
  (fields) => expect(webhook(fields)).toMatchObject(fields),
)

test("a webhook's path follows from its phase and its name", () => {
  expect([webhook().path, webhook({}, defineMutatingWebhook).path]).toEqual([
    '/validate-size-example-dev',
    '/mutate-size-example-dev',
  ])
})

test("a webhook's rules follow from its kinds, and only those are decoded", () => {
  const exec = { apiGroups: [''], apiVersions: ['v1'], resources: ['pods/exec'] }
  const { rules, kinds } = webhook({ for: [Widget, anyKind, exec] })
  expect(kinds).toEqual([Widget])
  expect(rules).toEqual([
    { apiGroups: ['example.dev'], apiVersions: ['v1'], resources: ['widgets'] },
    { apiGroups: ['*'], apiVersions: ['*'], resources: ['*'] },
    exec,
  ])
})

describe('an admission request', () => {
  const kind = { group: 'example.dev', version: 'v1', kind: 'Widget' }
  const [good, bad] = [{ metadata: at('a') }, brokenWidget('a')]
  const decode = (fields) => decodeRequest(webhook(), { kind, operation: 'CREATE', object: good, ...fields })

  test.each([
    [{ kind: undefined }, 'The request is not an admission request: kind is missing'],
    [{ operation: 'DELETE' }, 'size.example.dev does not review DELETE requests'],
    [{ operation: 'UPDATE' }, 'The UPDATE request has no oldObject'],
    [{ object: bad }, 'The Widget is not valid: spec.ttl'],
  ])('with %j is refused', (fields, words) => {
    expect(decode(fields)).toEqual(E.left(expect.stringContaining(words)))
  })

  test.each([{ version: 'v2' }, { kind: 'Gadget' }])("about %j is not held to the Widget's codec", (other) => {
    expect(E.isRight(decode({ kind: { ...kind, ...other }, object: bad }))).toBe(true)
  })
})

test('an operator ships the kinds that it reads only through derived values', () => {
  const inner = defineDerived({ name: 'inner', reads: [Widget], derive: () => 0 })
  const outer = defineDerived({ name: 'outer', reads: [inner], derive: () => 0 })
  const controllers = [controller({ for: ConfigMap, reads: [outer], writes: [] })]
  expect(defineOperator({ name: 'test', controllers }).kinds).toEqual([Widget])
})

test('a handler is found by its name and by what it handles', () => {
  const wanted = handle(loader({}), {})
  const handlers = [wanted, { ...wanted, handles: 'effect' }, { ...wanted, name: 'other' }]
  expect(findHandler(defineOperator({ name: 'test', handlers }), 'loader', 'price')).toBe(wanted)
})

test('a reconciler does not run for an object that has left its selector, though a wider read still finds it', () => {
  const seen = []
  const labels = { is: 'ours' }
  const narrow = widgets(({ object }) => seen.push(object.metadata.labels.is) && [], {
    for: { kind: Widget, selector: { matchLabels: labels } },
    reads: [Widget],
  })
  const cluster = simulate(narrow, [widget('a', {}, { labels })])
  cluster.settle()
  cluster.edit(Widget, at('a'), ({ metadata }) => void (metadata.labels.is = 'theirs'))
  cluster.settle()
  expect(seen).toEqual(['ours'])
})
