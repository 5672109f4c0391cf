import fc from 'fast-check'
import { expect, test } from 'vitest'
import { isSameObject, objectId, qualifiedName } from '../../src/effects/reference.js'

const ref = fc.record({
  apiVersion: fc.constantFrom('v1', 'apps/v1', 'apps/v2'),
  kind: fc.constantFrom('Pod', 'Set'),
  namespace: fc.constantFrom(undefined, '', 'shop', 'lab'),
  name: fc.constantFrom('', 'a', 'b'),
  connection: fc.constantFrom(undefined, 'edge', { secret: { namespace: 'shop', name: 'a' } }),
})

test('ids tell objects apart, whichever namesakes were asked about before', () => {
  const property = fc.property(ref, ref, ref, (one, between, other) => {
    const id = objectId(one)
    expect(qualifiedName(between)).toBe([between.namespace, between.name].slice(between.namespace ? 0 : 1).join('/'))
    expect(objectId(other) === id).toBe(isSameObject(one, other))
    expect(objectId(one)).toBe(id)
  })
  fc.assert(property, { seed: 1, numRuns: 2000 })
})
