import { ConfigMap, isConditionTrue } from 'kube-reckon'
import { check, simulate } from 'kube-reckon/testing'
import { expect, test } from 'vitest'
import operator, { Greeting } from './operator.js'

test('a greeting is published in a ConfigMap', () => {
  const greeting = Greeting.make({ metadata: { namespace: 'default', name: 'hello' }, spec: { audience: 'world' } })
  const cluster = simulate(operator, [greeting])

  cluster.settle()

  expect(cluster.get(ConfigMap, greeting.metadata)?.data).toEqual({ message: 'Hello, world!' })
})

// Plays generated stories, with crashes, lost replies and stale caches, and shrinks a failure to a few steps.
test('whatever goes wrong on the way, the end is right', { timeout: 120_000 }, () => {
  check({
    operator,
    eventually: {
      'every greeting is ready': (world) => world.list(Greeting).every((each) => isConditionTrue(each, 'Ready')),
      'every greeting has its message': (world) =>
        world
          .list(Greeting)
          .every(({ metadata, spec }) => world.get(ConfigMap, metadata)?.data?.message === `Hello, ${spec.audience}!`),
      'no message outlives its greeting': (world) =>
        world.list(ConfigMap).every(({ metadata }) => world.get(Greeting, metadata) !== undefined),
    },
  })
})
