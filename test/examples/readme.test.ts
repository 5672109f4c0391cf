import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { Namespace } from 'kube-reckon'
import { check, objectsOf } from 'kube-reckon/testing'
import { expect, test } from 'vitest'
import previews, { Preview } from '../../examples/previews/operator.js'
import { failureFrom } from '../testing/support.js'

const labels = fc.constantFrom({}, { pinned: 'yes' })

const suite = {
  log() {},
  faults: { except: ['namespaceDelete'] },
  namespaces: ['shop'],
  given: [Namespace.make({ metadata: { name: 'shop' } })],
  kinds: [
    objectsOf(Preview, { fields: fc.record({ spec: fc.record({ ttl: fc.constantFrom(0, 3_600_000) }) }) }),
    objectsOf(Namespace, { names: ['shop'], verbs: ['edit'], fields: fc.record({ metadata: fc.record({ labels }) }) }),
  ],
  always: {
    'a pin protects the previews made after it'(world) {
      const { by, before, after } = world.lastChange(Preview) ?? {}
      if (by !== 'operator' || after || !world.get(Namespace, 'shop')?.metadata.labels?.pinned) return true
      const madeAt = world.history.findIndex((change) => change.after?.metadata.uid === before.metadata.uid)
      return world.history.findLastIndex((change) => change.after?.kind === 'Namespace') > madeAt
    },
  },
}

test("the README's controller keeps the property", () => {
  check({ ...suite, operator: previews })
})

test("without confirmReads, the checker prints the README's counterexample", () => {
  const reconcile = (context) => previews.reconcile(context).filter(({ type }) => type !== 'confirmReads')
  const { message } = failureFrom(() => check({ ...suite, scenarios: 1000, operator: { ...previews, reconcile } }))
  expect(message.slice(0, message.indexOf('\nFound in'))).toBe(
    /```text\n(expire-previews breaks.*?)```/s.exec(readFileSync('README.md', 'utf8'))?.[1],
  )
})
