import {
  anyConnection,
  anyKind,
  apply,
  ConfigMap,
  create,
  lookUp,
  patch,
  patchStatus,
  refOf,
  withLatest,
} from 'kube-reckon'
import { plan } from 'kube-reckon/plan'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, byHand, configMap, Widget, widget, widgets, woken } from './support.js'

test('a look-up follows the writes and conflicts of its reader, without waiting for a refresh', () => {
  const adopt = widgets(
    ({ object, view }) => {
      const found = view.load(lookUp, refOf(configMap('shared')))
      const size = String(object.spec.size)
      const wanted = configMap('shared', { size }, { labels: { size } })
      return found?.metadata.labels?.size === size ? [] : [apply(wanted, { onlyIf: found ?? 'absent' })]
    },
    { reads: [lookUp, { kind: ConfigMap, byName: true }] },
  )
  const cluster = simulate(adopt, [widget('web', { size: 1 })])
  expect(cluster.settle().settled).toBe(true)

  cluster.delete(configMap('shared'))
  cluster.edit(Widget, at('web'), (draft) => void (draft.spec.size = 2))
  expect(cluster.settle().settled).toBe(true)
  expect(cluster.get(ConfigMap, at('shared')).data).toEqual({ size: '2' })
})

test('withLatest hands over an object to write to, and wakes only for the facts', () => {
  const sizeOf = (map) => withLatest({ size: map.data.size }, map)
  const cluster = simulate(
    widgets(({ object, view }) => {
      const { size, latest } = view.get(ConfigMap, at('shared'), sizeOf)
      const wanted = String(object.spec.size)
      return size === wanted ? [] : [patch(latest, (draft) => void (draft.data.size = wanted))]
    }),
    [widget('web', { size: 1 }), configMap('shared', { size: '1' })],
  )
  expect(woken(cluster, () => cluster.edit(ConfigMap, at('shared'), (draft) => void (draft.data.note = 'x')))).toEqual(
    [],
  )

  cluster.edit(Widget, at('web'), (draft) => void (draft.spec.size = 2))
  cluster.settle()
  expect(cluster.get(ConfigMap, at('shared')).data).toEqual({ size: '2', note: 'x' })
  expect(cluster.steps.filter(({ outcome }) => outcome.type !== 'done')).toEqual([])
})

test("in a plan, a kubeconfig Secret's cluster needs no credentials, and goes by its connection's name", async () => {
  const connection = { secret: at('edge-kubeconfig'), name: 'shop/edge' }
  const copy = ConfigMap.make({ metadata: at('copy', 'default') })
  const controller = widgets(
    ({ object }) =>
      object.status
        ? []
        : [create(copy, { connection }), patchStatus(object, (status) => void (status.phase = 'Sent'))],
    {
      writes: [
        [{ kind: ConfigMap, connection: anyConnection }, 'create'],
        [Widget, 'status'],
      ],
    },
  )
  const { objects } = await plan(controller, { objects: [widget('web')], now: 0 })
  expect(objects.find(({ kind }) => kind === 'ConfigMap').metadata.annotations).toEqual({
    'kube-reckon/cluster': 'shop/edge',
  })
})

test('asking whether a kind is served starts no wider watch than the one that names it', () => {
  const reads = [{ kind: ConfigMap, ...at('settings') }, anyKind]
  const { process, settle } = byHand(
    widgets(({ view }) => view.served(ConfigMap) && [], { reads }),
    [widget('a')],
  )
  settle()
  const scopes = process.engine.status().watches.map(({ scope }) => scope)
  expect(scopes.filter(({ kind }) => kind === 'ConfigMap')).toMatchObject([{ fields: { 'metadata.name': 'settings' } }])
})
