import * as t from 'io-ts'
import {
  addFinalizer,
  apply,
  ConfigMap,
  confirmReads,
  create,
  defineController,
  defineEffect,
  defineOperator,
  emitEvent,
  fail,
  handle,
  patch,
  remove,
  requeueAt,
} from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'

const notify = defineEffect({ name: 'notify', input: t.string })
const mapOf = (name, data = {}) => ConfigMap.make({ metadata: { namespace: 'default', name }, data })

/** The steps of a day in which every effect is withheld. */
function stepsOf(reconcile) {
  const writes = [[ConfigMap, 'create', 'apply', 'patch', 'delete', 'finalizer'], notify]
  const controllers = [defineController({ name: 'shadow', for: ConfigMap, writes, reconcile })]
  const operator = defineOperator({
    name: 'shadow',
    controllers,
    handlers: [handle(notify, { simulated: expect.unreachable })],
  })
  const cluster = simulate(operator, [mapOf('a', { one: '1', two: '2' })], { settings: { withhold: () => 'skip' } })
  const before = cluster.server.resourceVersion
  cluster.advance('24h')
  expect(cluster.server.resourceVersion).toBe(before)
  return cluster.steps
}

const outcomesOf = ({ results }) => results.map(({ outcome }) => outcome.type)

test('every effect of a run is reported, and none is carried out', () => {
  const steps = stepsOf(({ object }) => [
    addFinalizer(object, 'example.dev/mark'),
    create(mapOf('b')),
    patch(mapOf('b'), (map) => ({ ...map, data: { new: 'yes' } })),
    notify('made'),
    emitEvent(object, 'Normal', 'Made', 'b'),
    confirmReads(),
    remove(object),
  ])
  expect(steps.map(outcomesOf)).toEqual([[...Array(5).fill('withheld'), 'skipped', 'withheld']])
})

test.each([
  [{ one: '1' }, 'skipped'],
  [{ one: '2' }, 'withheld'],
  [{ three: '3' }, 'withheld'],
])('an apply of %j is %s', (data, outcome) => {
  expect(stepsOf(() => [apply(mapOf('a', data))]).map(outcomesOf)).toEqual([[outcome]])
})

test('a key that waits for its own write neither spins nor backs off', () => {
  expect(stepsOf(({ now }) => [create(mapOf('b')), requeueAt(now)])).toHaveLength(1)
  expect(stepsOf(() => [create(mapOf('b')), fail('b is not there yet')])).toHaveLength(1)
})

test('its later timers still fire', () => {
  expect(stepsOf(({ now }) => [create(mapOf('b')), requeueAt(now + 12 * 3_600_000)])).toHaveLength(3)
})
