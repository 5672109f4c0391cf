import { applyJsonPatch } from 'kube-reckon'
import { expect, test } from 'vitest'
import { deepFreeze } from '../../src/util/json.js'

const doublings = (count) =>
  Array.from({ length: count }, (_none, at) => ({ op: 'copy', from: '/a', path: `/a/${at}` }))

test('a JSON patch that copies a value into itself again and again is refused before it grows huge', () => {
  expect(applyJsonPatch({ a: {} }, doublings(2))).toEqual({ a: { 0: {}, 1: { 0: {} } } })
  expect(applyJsonPatch({ a: {} }, doublings(100))).toBeUndefined()
})

test('a copy and its source are edited apart', () => {
  const operations = [
    { op: 'add', path: '/a/list/-', value: 2 },
    { op: 'copy', from: '/a', path: '/b' },
    { op: 'add', path: '/a/list/0', value: 'only a' },
    { op: 'remove', path: '/b/list/-1' },
  ]
  expect(applyJsonPatch(deepFreeze({ a: { list: [1] } }), operations)).toEqual({
    a: { list: ['only a', 1, 2] },
    b: { list: [1] },
  })
})

test('every item of a long list and of a large map can be edited, and what was given stays as it is', () => {
  const names = Array.from({ length: 5_000 }, (_none, at) => `item-${at}`)
  const withValue = (value) => ({
    list: names.map((name) => ({ name, value })),
    map: Object.fromEntries(names.map((name) => [name, value])),
    untouched: {},
  })
  const given = deepFreeze(withValue('old'))
  const operations = names.flatMap((name, at) => [
    { op: 'replace', path: `/list/${at}/value`, value: 'new' },
    { op: 'replace', path: `/map/${name}`, value: 'new' },
  ])

  const patched = applyJsonPatch(given, operations)

  expect(patched).toEqual(withValue('new'))
  expect(patched.untouched).toBe(given.untouched)
})

test('a value that an operation adds is not changed by the operations after it', () => {
  const operations = deepFreeze([
    { op: 'add', path: '/a', value: { list: [1] } },
    { op: 'move', from: '/a/list/0', path: '/a/first' },
  ])
  expect(applyJsonPatch({}, operations)).toEqual({ a: { list: [], first: 1 } })
})
