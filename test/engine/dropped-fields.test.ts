import * as E from 'fp-ts/lib/Either.js'
import { apply, ConfigMap, patch, patchStatus, Secret, secretText, setCondition, untypedKind } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, byHand, configMap, Widget, widget, widgets } from './support.js'

const editing = (cluster, matches, operation) =>
  cluster.server.admit({
    phase: 'mutating',
    name: 'edit',
    matches: ({ object }) => Boolean(object && matches(object)),
    review: () => ({ allowed: true, patch: [operation] }),
  })

test('a draft fails if the reply lacks a value that it set', () => {
  const run = byHand(
    widgets(({ object }) => [patch(object, ({ spec }) => void Object.assign(spec, { size: 2, uses: '' }))]),
    [widget('a')],
  )
  run.answer((perform) => E.map((reply) => ({ ...reply, body: { ...reply.body, spec: {} } }))(perform()))
  expect(run.steps[0].results[0].outcome).toMatchObject({
    reason: 'FieldDropped',
    message: expect.stringContaining('did not store spec.size of a Widget'),
  })
})

test('applies that lose a field succeed, and one warning names it', () => {
  const controller = widgets(({ object }) => [apply(configMap(object.metadata.name, { kept: '1', gated: '2' }))])
  const cluster = simulate(controller, [widget('a'), widget('b')])
  editing(cluster, ({ kind }) => kind === 'ConfigMap', { op: 'remove', path: '/data/gated' })
  cluster.settle()
  expect(cluster.get(ConfigMap, at('b')).data).toEqual({ kept: '1' })
  expect(cluster.timeline.filter(({ type }) => type === 'notice')).toMatchObject([
    { level: 'warn', message: expect.stringContaining('did not store data.gated of a ConfigMap') },
  ])
})

test('a warning names no key that was made from Secret data', () => {
  const secret = Secret.make({ metadata: at('s'), stringData: { token: 'hunter2-token' } })
  const copy = ({ view }) => [apply(configMap('c', { [secretText(view.get(Secret, at('s')), 'token')]: 'admin' }))]
  const cluster = simulate(widgets(copy, { reads: [Secret] }), [widget('a'), secret])
  editing(cluster, ({ kind }) => kind === 'ConfigMap', { op: 'remove', path: '/data/hunter2-token' })
  cluster.settle()
  const [{ message }] = cluster.timeline.filter(({ type }) => type === 'notice')
  expect(message).toContain('did not store data.(redacted)')
})

test.each([
  ['fails if an added item has lost a field', { op: 'remove', path: '/spec/extra/1/gated' }, 'failed'],
  ['succeeds if a webhook has only moved its item', { op: 'add', path: '/spec/extra/0', value: {} }, 'done'],
])('a draft %s', (_what, operation, outcome) => {
  const add = ({ object }) =>
    object.spec.extra.length > 1 ? [] : [patch(object, ({ spec }) => void spec.extra.push({ gated: 'x' }))]
  const cluster = simulate(widgets(add), [widget('a', { extra: [{ name: 'app' }] })], { strict: false })
  editing(cluster, ({ spec }) => spec?.extra?.length === 2, operation)
  cluster.settle()
  expect(cluster.steps[0].outcome.type).toBe(outcome)
})

test("a condition that may be dropped does not excuse its neighbour's unknown field", () => {
  const reconcile = ({ object, now }) => [
    patchStatus(object, (status) => void (status.typo = 'x')),
    setCondition(object, now, { type: 'Ready', status: true, reason: 'Done' }, { mayDropFields: true }),
  ]
  const controller = widgets(reconcile, { for: untypedKind(Widget), reads: [Widget] })
  const cluster = simulate(controller, [widget('a')], { strict: false })
  cluster.settle()
  expect(cluster.steps[0].outcome.message).toContain('has no field status.typo')
})
