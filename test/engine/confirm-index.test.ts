import { ConfigMap, confirmReads, defineController, defineIndex } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'

test('an object that was found under many index keys is indexed once more to confirm it', () => {
  let indexings = 0
  const byField = defineIndex(ConfigMap, { name: 'field', keys: ({ data }) => (++indexings ? Object.keys(data) : []) })
  const controller = defineController({
    name: 'reader',
    for: ConfigMap,
    reconcile({ object, view }) {
      for (const field of Object.keys(object.data)) view.list(ConfigMap, { index: [byField, field] })
      return [confirmReads(object)]
    },
  })
  const data = Object.fromEntries(Array.from({ length: 100 }, (_, number) => [`field-${number}`, '']))
  const cluster = simulate(controller, [ConfigMap.make({ metadata: { namespace: 'shop', name: 'a' }, data })])
  cluster.settle()
  expect([cluster.steps.map(({ outcome }) => outcome.type), indexings]).toEqual([['done'], 2])
})
