import { fail, patchStatus, remember, Secret } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, Widget, widget, widgets } from './support.js'

const resize = (cluster, size) => {
  cluster.edit(Widget, at('a'), ({ spec }) => void (spec.size = size))
  cluster.settle()
}

/** Each run keeps the size that it saw, and then does what `andThen` does. */
function remembering(andThen = (_context) => []) {
  const told = []
  const controller = widgets(
    (context) => {
      told.push(context.remembered)
      return [remember(context.object.spec.size), ...andThen(context)]
    },
    { reads: [Secret] },
  )
  const cluster = simulate(controller, [widget('a', { size: 1 })], { strict: false, settings: { traces: true } })
  cluster.settle()
  return { cluster, told }
}

test('a run is given what the last one kept, until a restart', () => {
  const { cluster, told } = remembering()
  resize(cluster, 2)
  cluster.restart()
  cluster.settle()
  expect(told).toEqual([undefined, 1, undefined])
  expect(cluster.steps.flatMap(({ effects }) => effects)).toEqual([])
  expect(cluster.steps.map((step) => step.disclose().record(step).remembered)).toEqual(told)
})

test('what a failing run kept stands, and what a throwing one kept does not', () => {
  const { cluster, told } = remembering(({ object }) => {
    if (object.spec.size === 2) throw new Error('Too large')
    return [fail('No room', { terminal: true })]
  })
  resize(cluster, 2)
  resize(cluster, 3)
  expect(told).toEqual([undefined, 1, 1])
})

test('what was kept after reading a Secret is Secret data in the next run', () => {
  const { cluster } = remembering(({ object, view, remembered }) => {
    if (object.spec.size === 2) return [remember(view.get(Secret, at('db')).data.password)]
    return object.spec.size === 3 ? [patchStatus(object, () => ({ note: `${remembered}` }))] : []
  })
  cluster.create(Secret.make({ metadata: at('db'), data: { password: 'YQ==' } }))
  resize(cluster, 2)
  resize(cluster, 3)
  expect(cluster.steps.slice(0, 3).map(({ sensitive }) => sensitive)).toEqual([false, true, true])
})
