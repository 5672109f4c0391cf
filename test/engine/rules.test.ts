import * as t from 'io-ts'
import {
  apply,
  ConfigMap,
  create,
  defineDerived,
  defineEffect,
  defineLoader,
  independently,
  patchStatus,
  Secret,
  untypedKind,
} from 'kube-reckon'
import { expect, test } from 'vitest'
import { at, byHand, configMap, Widget, widget, widgets } from './support.js'

const loader = (name) => defineLoader({ name, key: t.string, value: t.string, refresh: 'never' })
const derived = (name) => defineDerived({ name, reads: [], derive: () => name })
const effect = (name) => defineEffect({ name, input: t.string })

const declared = {
  reads: [ConfigMap, { kind: Secret, ...at('login') }, loader('known'), derived('known')],
  writes: [[ConfigMap, 'create'], [Widget, 'apply'], effect('known'), effect('known too')],
}
const BY_SECRET = { secret: at('edge') }

test.each([
  ['an undeclared loader', (view) => view.load(loader('other'), ''), 'reads other, which it does not declare'],
  ['an undeclared derived value', (view) => view.derived(derived('other')), 'reads other, which it does not declare'],
  ['an undeclared effect type', () => [effect('other')('')], 'returns other, which it does not declare'],
  ['a read of a named cluster', (view) => view.on('edge').list(ConfigMap), "{ kind: ConfigMap, connection: 'edge' }"],
  ['a read by a kubeconfig', (view) => view.on(BY_SECRET).list(ConfigMap), 'connection: anyConnection }'],
  [
    'a read of another version',
    (view) => view.list(untypedKind({ apiVersion: 'example.dev/v2', kind: 'Widget' }), { namespace: 'shop' }),
    'lists Widget in namespace shop, which it does not declare',
  ],
  ['a read of another name', (view) => view.get(Secret, at('other')), 'lies outside what it watches'],
  ['a read without a namespace', (view) => view.get(ConfigMap, 'one'), 'Read one as { namespace, name }'],
  ['a read without a name', (view) => view.get(ConfigMap, undefined), 'ConfigMap was read with no name'],
  ['a write to another kind', () => [create(widget('b'))], 'writes Widget shop/b in a way that it does not declare'],
  [
    'a write to another cluster',
    () => [create(configMap('one'), { connection: 'edge' })],
    "Add [{ kind: ConfigMap, connection: 'edge' }, 'create']",
  ],
  ['an apply of status', () => [apply(widget('a'), { subresource: 'status' })], "Add [Widget, 'status']"],
  ['a gap among the effects', () => [undefined], 'must return a flat list of effects'],
  ['an object in place of an effect', () => [{ type: 'Opaque' }], 'must return a flat list of effects'],
  ['a branch that is no list', () => [independently([[], create(configMap('one'))])], 'a flat list of effects'],
  ['a create of nothing', () => [{ ...create(configMap('one')), object: undefined }], 'a malformed create effect'],
])('%s is refused, in words that are safe to show', (_what, mistake, words) => {
  const run = byHand(
    widgets(({ view }) => mistake(view), declared),
    [widget('a')],
  )
  expect(run.steps[0].outcome).toMatchObject({ type: 'threw', safeMessage: expect.stringContaining(words) })
  expect(run.process.pending.size).toBe(0)
})

test('two drafts that overlap are refused in words that are safe to show, and neither is written', () => {
  const controller = widgets(({ object }) => ['Up', 'Down'].map((phase) => patchStatus(object, () => ({ phase }))))
  const run = byHand(controller, [widget('a')])
  expect(run.steps[0].outcome).toMatchObject({ type: 'threw', safeMessage: expect.stringContaining('status.phase') })
  expect(run.process.pending.size).toBe(0)
})

test('a thrown text is quoted, but not in the safe form', () => {
  const controller = widgets(() => {
    throw 'hunter2'
  })
  expect(byHand(controller, [widget('a')]).steps[0].outcome).toMatchObject({
    message: 'widgets threw hunter2',
    safeMessage: 'widgets threw',
  })
})
