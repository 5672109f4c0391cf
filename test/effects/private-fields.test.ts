import * as t from 'io-ts'
import { defineController, defineKind, emitEvent, Namespace, patch, withSchema } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'

class Amount {
  #text
  constructor(text) {
    this.#text = text
  }
  toString() {
    return this.#text
  }
}

const AmountCodec = new t.Type(
  'an amount',
  (value) => value instanceof Amount,
  (text) => t.success(new Amount(text)),
  String,
)
const Budget = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'Budget',
  scope: 'Cluster',
  spec: t.type({ limit: withSchema(AmountCodec, { type: 'string' }) }),
})
const budget = Budget.make({ metadata: { name: 'shop' }, spec: { limit: new Amount('1Gi') } })

test.each([
  ['2Gi', [{ op: 'set', path: ['spec', 'limit'], value: '2Gi' }]],
  ['1Gi', []],
])('a draft compares a value with private fields by its encoded form: %s', (text, changes) => {
  expect(patch(budget, ({ spec }) => void (spec.limit = new Amount(text))).changes).toEqual(changes)
})

test('a part with only private fields wakes its reader when it changes', () => {
  const reporter = defineController({
    name: 'reporter',
    for: Namespace,
    reads: [Budget],
    reconcile: ({ object, view }) =>
      object.metadata.name === 'default'
        ? [emitEvent(object, 'Normal', 'Limit', `${view.get(Budget, 'shop', ({ spec }) => spec.limit)}`)]
        : [],
  })
  const cluster = simulate(reporter, [budget])
  cluster.settle()
  cluster.edit(Budget, 'shop', ({ spec }) => void (spec.limit = new Amount('2Gi')))
  cluster.settle()
  expect(cluster.steps.flatMap(({ effects }) => effects.map(({ message }) => message))).toEqual(['1Gi', '2Gi'])
})
