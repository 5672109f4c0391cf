import { Immer, produce } from 'immer'
import * as t from 'io-ts'
import {
  addFinalizer,
  anyConnection,
  apply,
  ConfigMap,
  confirmReads,
  create,
  defineController,
  defineDerived,
  defineKind,
  defineMutatingWebhook,
  defineOperator,
  emitEvent,
  mutate,
  ownChildren,
  patch,
  patchStatus,
  rawOf,
  remove,
  Secret,
  withSchema,
} from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { describe, expect, test } from 'vitest'
import { at, configMap, Widget, widget, widgets } from './support.js'

const COPIES = [
  ['a spread', (object) => ({ ...object })],
  ['structuredClone', structuredClone],
  ['a JSON round trip', (object) => JSON.parse(JSON.stringify(object))],
  ["immer's produce", (object) => produce(object, (draft) => void (draft.metadata = { ...object.metadata }))],
]

const messageOf = (cluster) => cluster.settle().failing[0]?.outcome.message

describe('the cluster of a copy', () => {
  const everywhere = { kind: ConfigMap, connection: anyConnection }
  const remote = defineDerived({
    name: 'remote',
    reads: [everywhere],
    derive: ({ view }) => view.on('edge').get(ConfigMap, at('map')),
  })
  const renew = ({ data }) => void (data.mode = 'new')

  /** Both clusters have the ConfigMap. Gives the run's error, and the mode that each cluster is left with. */
  function write(effectsOf, read = (view) => view.on('edge').get(ConfigMap, at('map'))) {
    const controller = widgets(
      ({ view }) => {
        const found = read(view)
        return found?.data.mode === 'old' ? [effectsOf(found, view)].flat() : []
      },
      { reads: [everywhere, remote], writes: [[everywhere, 'create', 'apply', 'patch', 'delete', 'finalizer']] },
    )
    const map = configMap('map', { mode: 'old' })
    const cluster = simulate(controller, [widget('a'), map], { strict: false, clusters: ['edge'] })
    cluster.on('edge').load([map])
    const error = messageOf(cluster)
    const [home, edge] = [cluster, cluster.on('edge')].map((each) => each.get(ConfigMap, at('map'))?.data.mode)
    return { error, home, edge }
  }
  const REFUSED = {
    error: expect.stringContaining('a copy of ConfigMap shop/map in cluster edge'),
    home: 'old',
    edge: 'old',
  }

  test.each(COPIES)('is never guessed: %s', (_name, copy) => {
    for (const effectsOf of [
      (map) => remove(copy(map)),
      (map) => patch(copy(map), renew),
      (map) => apply({ ...copy(map), data: { mode: 'new' } }),
      (map) => apply(ConfigMap.make({ ...copy(map), data: { mode: 'new' } })),
      (map) => create({ ...copy(map), metadata: { ...map.metadata, name: 'twin' } }),
      (map) => addFinalizer(copy(map), 'a.dev/b'),
      (map) => emitEvent(copy(map), 'Normal', 'Seen', 'Seen'),
      (map) => [confirmReads(copy(map)), remove(map)],
      (map, view) => ownChildren(view, copy(map), [ConfigMap], [configMap('child')]),
    ])
      expect(write(effectsOf)).toEqual(REFUSED)
  })

  test('nor when the object came through a derived value, or from make', () => {
    const derived = (view) => view.derived(remote)
    expect(write((map) => remove({ ...map }), derived)).toEqual(REFUSED)
    const made = ConfigMap.make({ metadata: at('map'), data: { mode: 'new' } }, { connection: 'edge' })
    expect(write(() => apply({ ...made }))).toEqual(REFUSED)
    expect(write(() => apply(ConfigMap.make(made)))).toEqual({ home: 'old', edge: 'new' })
  })

  test('nor when its metadata was copied too, so that nothing ties it to the original', () => {
    const made = ConfigMap.make({ metadata: at('map'), data: { mode: 'new' } }, { connection: 'edge' })
    for (const effectsOf of [
      () => apply({ ...made, metadata: { ...made.metadata, labels: { a: 'b' } } }),
      () => apply(structuredClone(made)),
      (map) => remove({ ...map, metadata: at('map') }),
    ])
      expect(write(effectsOf)).toEqual({ ...REFUSED, error: expect.stringContaining('does not know its cluster') })
  })

  test('can be given, and is the home cluster for what was read there', () => {
    const renewed = (map) => ({ ...map, data: { mode: 'new' } })
    const atHome = (view) => view.get(ConfigMap, at('map'))
    expect(write((map) => apply(renewed(map), { connection: 'edge' }))).toEqual({ home: 'old', edge: 'new' })
    expect(write((map) => apply(renewed(map), { connection: undefined }))).toEqual({ home: 'new', edge: 'old' })
    expect(write((map) => patch({ ...map }, renew), atHome)).toEqual({ home: 'new', edge: 'old' })
    expect(write((map) => patch(renewed(map), renew), atHome).error).toContain('a copy that differs from it')
  })

  test('comes along with its hidden fields, and so do the changes to that copy', () => {
    const strictly = new Immer({ useStrictShallowCopy: true })
    expect(write((map) => apply(strictly.produce(map, renew)))).toEqual({ home: 'old', edge: 'new' })
  })
})

describe('the encoding of a copy', () => {
  const Seconds = new t.Type(
    'seconds',
    t.number.is,
    (seconds, context) => (t.number.is(seconds) ? t.success(seconds * 1000) : t.failure(seconds, context)),
    (milliseconds) => milliseconds / 1000,
  )
  const wait = withSchema(Seconds, { type: 'number' })
  const Timer = defineKind({
    group: 'example.dev',
    version: 'v1',
    kind: 'Timer',
    scope: 'Cluster',
    spec: t.type({ steps: t.array(t.type({ wait })), note: t.string }),
    status: t.partial({ waited: wait }),
  })

  function write(effectOf) {
    const controller = defineController({
      name: 'timers',
      for: Timer,
      writes: [[Timer, 'apply', 'patch', 'status']],
      reconcile: ({ object }) => (object.spec.note === '' ? [effectOf(object)] : []),
    })
    const timer = Timer.make({ metadata: { name: 'a' }, spec: { steps: [{ wait: 5000 }], note: '' } })
    const cluster = simulate(controller, [timer], { strict: false })
    return { error: messageOf(cluster), ...rawOf(cluster.get(Timer, 'a')).spec }
  }

  test.each(COPIES)('is never guessed: %s', (_name, copy) => {
    const edited = (timer) => ({ ...copy(timer), spec: { ...timer.spec, note: 'seen' } })
    for (const [path, effectOf] of [
      ['spec.steps[0].wait', (timer) => apply(edited(timer))],
      ['spec.steps[0].wait', (timer) => patch(copy(timer), ({ spec }) => void (spec.steps[0].wait = 9000))],
      ['status.waited', (timer) => patchStatus(copy(timer), () => ({ waited: 9000 }))],
    ])
      expect(write(effectOf)).toEqual({ error: expect.stringContaining(path), steps: [{ wait: 5 }], note: '' })

    const written = { steps: [{ wait: 5 }], note: 'seen' }
    expect(write((timer) => apply(Timer.make(edited(timer))))).toEqual(written)
    expect(write((timer) => patch(copy(timer), ({ spec }) => void (spec.note = 'seen')))).toEqual(written)
  })

  test("nor in a webhook's mutation", () => {
    const webhook = defineMutatingWebhook({
      name: 'timers.example.dev',
      for: Timer,
      operations: ['CREATE'],
      review: ({ request }) => mutate({ ...request.object }, ({ spec }) => void spec.steps.push({ wait: 9000 })),
    })
    const cluster = simulate(defineOperator({ name: 'timers', webhooks: [webhook] }), [], { strict: false })
    const timer = Timer.make({ metadata: { name: 'a' }, spec: { steps: [], note: '' } })
    expect(() => cluster.create(timer)).toThrow('spec.steps[0].wait may not be in wire form')
  })

  test('plain JSON that can only be wire form is sent as it is', () => {
    const plain = { apiVersion: Widget.apiVersion, kind: 'Widget', metadata: at('a'), spec: { ttl: '90m' } }
    const cluster = simulate(
      widgets(() => [apply(plain)]),
      [widget('a')],
    )
    cluster.settle()
    expect(rawOf(cluster.get(Widget, at('a'))).spec).toEqual({ ttl: '90m' })
  })
})

test('make gives its own kind, whatever the fields came from, and the result equals plain JSON', () => {
  expect(Secret.make(configMap('a'))).toEqual({ apiVersion: 'v1', kind: 'Secret', metadata: at('a'), data: {} })
})
