import fc from 'fast-check'
import { ownerReferenceTo, refOf } from 'kube-reckon'
import { defineTracker, ResourceUsage, Usage } from 'kube-reckon/protection'
import { expect, test } from 'vitest'
import { aUsage, Database, named, settled, withMetadata } from '../policies/protection/support.js'

const SIZE = 6
const numbers = Array.from({ length: SIZE }, (_, number) => number)

/** Each object may be owned by an earlier one. Use follows an order of its own, so it has no cycle but through owners. */
const graphs = fc.record({
  owners: fc.tuple(...numbers.map((number) => (number === 0 ? fc.constant(null) : fc.option(fc.nat(number - 1))))),
  order: fc.shuffledSubarray(numbers, { minLength: SIZE }),
  pairs: fc.uniqueArray(fc.subarray(numbers, { minLength: 2, maxLength: 2 }), { maxLength: 4, selector: String }),
})

test.each(['Usage', 'record'])(
  'whatever owns what, a deletion in the foreground ends, and by %s each user goes first',
  (by) => {
    const property = fc.property(graphs, ({ owners, order, pairs }) => {
      const uses = pairs.map((pair) => pair.map((place) => order[place]))
      const plain = numbers.map((number) => {
        const replicas = uses
          .filter(([user]) => user === number)
          .map(([, used]) => ({ databaseRef: { name: `n${used}` } }))
        return Database.make({ metadata: { name: `n${number}`, uid: `n${number}` }, spec: { replicas } })
      })
      const objects = plain.map((object, number) =>
        owners[number] === null
          ? object
          : withMetadata(object, { ownerReferences: [ownerReferenceTo(plain[owners[number]])] }),
      )
      const usages = uses.map(([user, used]) =>
        aUsage(
          `n${user}-n${used}`,
          { of: named(plain[used]), by: named(plain[user]), replayDeletion: true },
          { ownerReferences: [ownerReferenceTo(plain[user])] },
        ),
      )
      const tracker = defineTracker(Database, [{ path: 'spec.replicas.databaseRef', kind: Database }])
      const cluster = by === 'Usage' ? settled([...objects, ...usages], {}) : settled(objects, { trackers: [tracker] })

      const gone = []
      cluster.server.watch(Database, ({ type, object }) => type === 'deleted' && gone.push(object.metadata.name))
      const roots = plain.filter((_object, number) => owners[number] === null)
      // A Usage has the delete of an owner refused while its own dependent uses it, so all are asked for in the end.
      for (const batch of by === 'Usage' ? [roots, plain] : [roots]) {
        for (const object of batch)
          cluster.server.request({ verb: 'delete', target: refOf(object), propagation: 'Foreground' })
        expect(cluster.advance('1m').settled).toBe(true)
      }
      expect(
        [Database, Usage, ResourceUsage].flatMap((kind) => cluster.list(kind)).map(({ metadata }) => metadata.name),
      ).toEqual([])
      for (const [user, used] of uses) expect(gone.indexOf(`n${user}`)).toBeLessThan(gone.indexOf(`n${used}`))
    })
    fc.assert(property, { numRuns: Number(process.env.SCENARIOS ?? 40) })
  },
)
