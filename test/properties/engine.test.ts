import fc from 'fast-check'
import { ConfigMap, matchesSelector, patch, untypedKind } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { newTimer, Timers } from '../../src/core/engine/runtime/timers.js'
import { at, configMap, Widget, widget, widgets, woken } from '../engine/support.js'

const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, 1, 'a', true),
    fc.array(tie('json'), { maxLength: 4 }),
    fc.dictionary(fc.constantFrom('a', 'b', '0', 'x/y~', 'constructor'), tie('json'), { noNullPrototype: true }),
  ),
}))

test('a draft takes any JSON to any other on the server, and then writes no more', () => {
  const anyWidget = untypedKind(Widget)
  fc.assert(
    fc.property(json, json, (before, after) => {
      const controller = widgets(({ object }) => [
        patch(object, (draft) => ({ ...draft, spec: { extra: { value: after } } })),
      ])
      const cluster = simulate(controller, [widget('a', { extra: { value: before } })])
      expect(cluster.settle().settled).toBe(true)
      expect(JSON.parse(JSON.stringify(cluster.get(anyWidget, at('a'))?.spec))).toEqual({ extra: { value: after } })
      expect(cluster.steps.at(-1)?.effects).toEqual([])
    }),
    { numRuns: 500 },
  )
})

test('a change wakes exactly the keys whose list would now be different', () => {
  const [label, value] = [fc.constantFrom('a', 'b'), fc.constantFrom('x', 'y')]
  const labels = fc.dictionary(label, value, { noNullPrototype: true })
  const namespace = fc.constantFrom('north', 'south')
  const requirement = fc.oneof(
    fc.record({
      key: label,
      operator: fc.constantFrom('In', 'NotIn'),
      values: fc.uniqueArray(value, { minLength: 1 }),
    }),
    fc.record({ key: label, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  )
  const query = fc.record({
    namespace: fc.option(namespace, { nil: undefined }),
    selector: fc.record({ matchLabels: labels, matchExpressions: fc.array(requirement, { maxLength: 2 }) }),
  })
  const edit = fc.record({ namespace, name: value, labels, size: value, note: value, deletes: fc.boolean() })
  const shown = ({ metadata, data }) => [metadata.namespace, metadata.name, data?.size]

  fc.assert(
    fc.property(fc.array(query, { minLength: 1, maxLength: 20 }), fc.array(edit), (queries, edits) => {
      const controller = widgets(({ object, view }) => view.list(ConfigMap, queries[object.spec.size], shown) && [])
      const cluster = simulate(
        controller,
        queries.map((_query, size) => widget(`w${size}`, { size })),
      )
      const answers = () =>
        queries.map(({ namespace, selector }) =>
          String(
            cluster
              .list(ConfigMap, { namespace })
              .filter(({ metadata }) => matchesSelector(selector, metadata.labels))
              .map(shown),
          ),
        )
      for (const { name, size, note, deletes, ...metadata } of edits) {
        const map = configMap(name, { size, note }, metadata)
        const before = answers()
        const ran = woken(cluster, () => (deletes && cluster.has(map) ? cluster.delete(map) : cluster.apply(map)))
        expect(ran.sort()).toEqual(
          answers()
            .flatMap((answer, reader) => (answer === before[reader] ? [] : `w${reader}`))
            .sort(),
        )
      }
    }),
  )
})

test('timers fire in order of time, however they are moved and cancelled', () => {
  const move = fc.tuple(fc.nat(15), fc.option(fc.nat(50), { nil: undefined }))
  fc.assert(
    fc.property(fc.array(move, { maxLength: 100, size: 'max' }), (moves) => {
      const fired = []
      const wanted = new Map(moves)
      const timers = new Timers()
      const each = Array.from({ length: 16 }, (_, number) => newTimer(() => fired.push(wanted.get(number))))
      for (const [number, time] of moves) timers.set(each[number], time)
      timers.fireDue(50)
      expect(fired).toEqual([...wanted.values()].filter((time) => time !== undefined).sort((one, other) => one - other))
    }),
  )
})
