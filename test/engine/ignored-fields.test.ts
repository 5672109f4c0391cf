import * as t from 'io-ts'
import {
  apply,
  ConfigMap,
  create,
  Deployment,
  defineController,
  defineKind,
  Namespace,
  Node,
  patch,
  patchStatus,
  scale,
  setCondition,
} from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, configMap, Widget, widget } from './support.js'

/** Its status is an ordinary field. */
const Note = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'Note',
  scope: 'Namespaced',
  fields: t.partial({ status: t.partial({ phase: t.string }) }),
})

const READY = { phase: 'Ready' }
const ready = (name) => Widget.make({ metadata: at(name), spec: { size: 2 }, status: READY })

/** Runs the effects once for Widget a, which is Pending. */
function run(effectsOf) {
  const controller = defineController({
    name: 'writer',
    for: { kind: Widget, ...at('a') },
    reads: [Note, ConfigMap],
    writes: [Widget, Note, Node, ConfigMap].map((kind) => [kind, 'create', 'apply', 'patch', 'status', 'scale']),
    reconcile: ({ object, view }) => [effectsOf(object, view.get(Note, at('a')), view.get(ConfigMap, at('a')))].flat(),
  })
  const objects = [{ ...widget('a'), status: { phase: 'Pending' } }, Note.make({ metadata: at('a') }), configMap('a')]
  const cluster = simulate(controller, objects, { strict: false })
  const before = cluster.server.resourceVersion
  const error = cluster.settle().failing[0]?.outcome.message
  return { cluster, error, wrote: cluster.server.resourceVersion !== before }
}

test.each([
  ['a patch of status', (object) => patch(object, ({ status }) => void (status.phase = 'Ready'))],
  [
    'a patch of spec and status',
    (object) => patch(object, (draft) => ({ ...draft, spec: { size: 2 }, status: READY })),
  ],
  ['a patch that removes the status', (object) => patch(object, (draft) => void delete draft.status)],
  ['an apply', () => apply(ready('a'))],
  ['an apply of a new object', () => apply(ready('b'))],
  ['a create', () => create(ready('b'))],
])('%s is refused whole where the server would ignore the status', (_name, effectOf) => {
  expect(run(effectOf)).toMatchObject({ error: expect.stringMatching(/status subresource.*patchStatus/), wrote: false })
})

test.each([
  ['the object has it already', (object) => apply({ ...object, spec: { size: 2 } }), 'Pending'],
  ['it is empty', () => apply({ ...ready('a'), status: { conditions: [] } }), 'Pending'],
  ['the apply allows it', () => apply(ready('a'), { mayDropStatus: true }), 'Pending'],
  ['the run applies it too', () => [apply(ready('a')), apply(ready('a'), { subresource: 'status' })], 'Ready'],
])('an apply may hold a status if %s', (_name, effectOf, phase) => {
  const { cluster, error } = run(effectOf)
  expect(error).toBeUndefined()
  expect(cluster.get(Widget, at('a'))).toMatchObject({ spec: { size: 2 }, status: { phase } })
})

test('a condition is stored without the observedGeneration that its kind lacks, but is never lost in silence', () => {
  const Plain = defineKind({ ...Widget.definition, status: t.partial({ phase: t.string }) })
  const selector = { matchLabels: { app: 'web' } }
  const template = { metadata: { labels: selector.matchLabels }, spec: { containers: [{ name: 'web', image: 'web' }] } }
  const deployment = Deployment.make({ metadata: at('a'), spec: { selector, template } })
  function checked(kind, object, options?) {
    const controller = defineController({
      name: 'checks',
      for: kind,
      writes: [[kind, 'status']],
      reconcile: ({ object, now }) => [
        setCondition(object, now, { type: 'Checked', status: true, reason: 'Fine' }, options),
      ],
    })
    const cluster = simulate(controller, [object])
    return cluster.settle().failing[0]?.outcome.message ?? cluster.get(kind, at('a')).status.conditions
  }
  expect(checked(Deployment, deployment)).toMatchObject([{ type: 'Checked', status: 'True' }])
  expect(checked(Plain, widget('a'))).toContain('has no field status.conditions')
  expect(checked(Plain, widget('a'), { mayDropFields: true })).toBeUndefined()
})

test('a kind may allow that the server drops fields', () => {
  const Lenient = defineKind({ ...Widget.definition, mayDropFields: true })
  const controller = defineController({
    name: 'lenient',
    for: Lenient,
    writes: [[Lenient, 'patch']],
    reconcile: ({ object }) => [patch(object, (draft) => void (draft.spec = { size: 2, unknown: 1 }))],
  })
  const cluster = simulate(controller, [widget('a')])
  cluster.settle()
  expect(cluster.get(Lenient, at('a')).spec).toEqual({ size: 2 })
})

test('a status is written where the server keeps it', () => {
  const { cluster, error } = run((_object, note) => [
    patch(note, (draft) => void (draft.status = READY)),
    ...(note.status ? [] : [create(Node.make({ metadata: { name: 'a' }, spec: {}, status: { phase: 'Running' } }))]),
  ])
  expect(error).toBeUndefined()
  expect([cluster.get(Note, at('a')).status, cluster.get(Node, 'a').status.phase]).toEqual([READY, 'Running'])
})

test.each([
  ['Note has no status subresource', (_object, note) => patchStatus(note, () => READY)],
  ['Note has no status subresource', (_object, note) => apply({ ...note, status: READY }, { subresource: 'status' })],
  ['Note has no scale subresource', (_object, note) => scale(note, 1)],
  ['has no field spec.sizes', (object) => patch(object, ({ spec }) => void (spec.sizes = 2))],
  ['has no field status.fase', (object) => patchStatus(object, (status) => void (status.fase = 'Ready'))],
  ['has no field date', (_object, _note, map) => patch(map, (draft) => void (draft.date = { a: '1' }))],
  ['has no field metadata.label', () => create(configMap('b', {}, { label: { a: '1' } }))],
  ['JSON cannot hold its spec.size', (object) => patch(object, ({ spec }) => void (spec.size = Number.NaN))],
  ['JSON cannot hold its spec.size', () => apply(widget('a', { size: 1 / 0 }))],
  ['JSON cannot hold its data', () => create({ ...configMap('b'), data: new Map([['a', '1']]) })],
  ['replicas is not a whole number from 0', (object) => scale(object, Number.NaN)],
  ['cannot change metadata.generation', (object) => patch(object, ({ metadata }) => void metadata.generation++)],
  ['cannot change metadata.uid', (object) => patch(object, ({ metadata }) => void delete metadata.uid)],
])('a write that cannot take effect says: %s', (message, effectOf) => {
  expect(run(effectOf)).toMatchObject({ error: expect.stringContaining(message), wrote: false })
})

test("a patch cannot take a Namespace's own finalizer", () => {
  const namespace = Namespace.make({ metadata: { name: 'shop' }, spec: { finalizers: ['kubernetes'] } })
  expect(() => patch(namespace, ({ spec }) => void spec.finalizers.pop())).toThrow('cannot change spec.finalizers')
})

test('what is changed in an object after make is written too', () => {
  const made = configMap('b')
  made.data.late = 'yes'
  expect(run(() => apply(made)).cluster.get(ConfigMap, at('b')).data).toEqual({ late: 'yes' })
})
