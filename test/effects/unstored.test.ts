import { expect, test } from 'vitest'
import { formatPath } from '../../src/effects/change.js'
import { unstoredPaths } from '../../src/effects/unstored.js'

test.each([
  ['a value', { spec: { size: 1, gated: 2 } }, { spec: { size: 1 } }, ['spec.gated']],
  ['a whole object, once', { spec: { gated: { one: 1, two: [2] } } }, { spec: {} }, ['spec.gated']],
  ['a field of an item', { items: [{ name: 'a', gated: 1 }] }, { items: [{ name: 'a' }] }, ['items[0].gated']],
  ['nothing that is empty at any depth', { spec: { limits: {}, args: [], text: '', flag: false } }, {}, []],
  ['nothing in a list that has grown', { items: [{ name: 'a' }] }, { items: [{}, { name: 'a' }] }, []],
  ['nothing that is only spelt differently', { cpu: '1000m' }, { cpu: '1' }, []],
])('what the server did not store is %s', (_what, sent, stored, paths) => {
  expect(unstoredPaths(sent, stored).map(formatPath)).toEqual(paths)
})
