import fc from 'fast-check'
import { HOUR, isTerminating, type KubeObject, MINUTE, Secret, secretText, uidOf } from 'kube-reckon'
import { check, objectsOf, type World } from 'kube-reckon/testing'
import { expect, test } from 'vitest'
import operator, { ApiKey, GRACE } from './operator.js'
import { simulatedKeys } from './service.js'

const spec = fc.record({ rotateEvery: fc.constantFrom(30 * MINUTE, HOUR) })
const keysOf = (world: World, apiKey: KubeObject) => simulatedKeys(world.outside, uidOf(apiKey))

test('keys rotate, and none is lost or left behind', { timeout: 120_000 }, () => {
  check({
    operator,
    scenarios: 100,
    showSecrets: true,
    kinds: [objectsOf(ApiKey, { names: ['a', 'b'], namespaces: ['shop'], fields: fc.record({ spec }) })],
    always: {
      "an ApiKey's Secret never holds a revoked key"(world) {
        for (const apiKey of world.list(ApiKey).filter((each) => !isTerminating(each))) {
          const secret = world.get(Secret, apiKey.metadata)
          if (secret?.metadata.ownerReferences?.[0]?.uid !== uidOf(apiKey)) continue
          expect(keysOf(world, apiKey).map(({ token }) => token)).toContain(secretText(secret, 'token'))
        }
      },
    },
    eventually: {
      'every Secret holds the newest key, which is not overdue'(world) {
        for (const apiKey of world.list(ApiKey)) {
          const { metadata, spec, status } = apiKey
          const keys = keysOf(world, apiKey)
          const age = world.now - (status?.publishedAt ?? 0)
          expect(secretText(world.get(Secret, metadata), 'token')).toBe(keys[0]?.token)
          expect(age).toBeLessThanOrEqual(spec.rotateEvery)
          if (age > GRACE) expect(keys).toHaveLength(1)
        }
      },
      'a deleted ApiKey leaves no key': (world) =>
        world.historyOf(ApiKey).every(({ before, after }) => after || !before || keysOf(world, before).length === 0),
    },
  })
})
