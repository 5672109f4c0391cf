import * as t from 'io-ts'
import { defineKind, patch } from 'kube-reckon'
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
  spec: t.type({ limit: AmountCodec }),
})
const budget = Budget.make({ metadata: { name: 'shop' }, spec: { limit: new Amount('1Gi') } })

test.each([
  ['2Gi', [{ op: 'set', path: ['spec', 'limit'], value: '2Gi' }]],
  ['1Gi', []],
])('a draft compares a value with private fields by its encoded form: %s', (text, changes) => {
  expect(patch(budget, ({ spec }) => void (spec.limit = new Amount(text))).changes).toEqual(changes)
})
