import fc from 'fast-check'
import { expect, test } from 'vitest'
import { contest, LEASE } from '../manager/contest.js'

const lag = fc.constantFrom(0, 300, 3000, 20_000)

const mishap = fc.record({
  replica: fc.nat(2),
  wait: fc.constantFrom(0, 100, 1900, 5000, 9000, 16_000),
  change: fc.oneof(
    fc.record({ isFrozen: fc.boolean() }),
    fc.record({ network: fc.constantFrom('up', 'down', 'mute') }),
    fc.record({ watchLag: lag }),
    fc.record({ replyLag: lag }),
    fc.record({ drainTime: lag }),
    fc.record({ skew: fc.constantFrom(0, 3_600_000) }),
  ),
})

test('no shard ever has two replicas, and each has one once the trouble ends', () => {
  fc.assert(
    fc.property(fc.constantFrom(1, 4), fc.array(mishap, { minLength: 8, maxLength: 25 }), (shards, mishaps) => {
      const { join, pass, replicas } = contest()
      for (const name of 'abc') join(name, { shards })
      const held = () => replicas.flatMap((replica) => replica.shards())
      const neverTwice = () => {
        if (new Set(held()).size < held().length) throw new Error(`Two replicas act for one of ${held()}`)
      }
      for (const { replica, wait, change } of mishaps) {
        Object.assign(replicas[replica], change)
        pass(wait, neverTwice)
      }
      for (const replica of replicas) {
        Object.assign(replica, { isFrozen: false, network: 'up', watchLag: 0, replyLag: 0, drainTime: 0 })
      }
      pass(3 * LEASE, neverTwice)
      expect(replicas.map((replica) => replica.shards().length).sort()).toEqual(shards === 1 ? [0, 0, 1] : [1, 1, 2])
    }),
    { numRuns: 40 },
  )
})
