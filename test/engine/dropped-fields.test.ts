import * as E from 'fp-ts/lib/Either.js'
import { apply, ConfigMap, patch, patchStatus, setCondition, untypedKind } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, byHand, configMap, Widget, widget, widgets } from './support.js'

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
  cluster.server.admit({
    phase: 'mutating',
    name: 'gate',
    matches: ({ object }) => object?.kind === 'ConfigMap',
    review: () => ({ allowed: true, patch: [{ op: 'remove', path: '/data/gated' }] }),
  })
  cluster.settle()
  expect(cluster.get(ConfigMap, at('b')).data).toEqual({ kept: '1' })
  expect(cluster.timeline.filter(({ type }) => type === 'notice')).toMatchObject([
    { level: 'warn', message: expect.stringContaining('did not store data.gated of a ConfigMap') },
  ])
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
