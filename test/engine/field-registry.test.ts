import { describe, expect, test } from 'vitest'
import { Clearances } from '../../src/core/engine/secrecy/clearances.js'
import { FieldRegistry } from '../../src/core/engine/secrecy/field-registry.js'

const field = (serial) => ({ location: 'Widget|shop|a', id: 'status', value: serial, serial })
const clearanceOf = (serial, needed = 0) => ({ own: [field(serial)], needs: Array(needed).fill(field(0)) })
const keptOf = (clearances, serials) => serials.filter((serial) => clearances.of(field(serial)))

describe('a long-running process', () => {
  test('keeps only the last clearance of each key', () => {
    const clearances = new Clearances(true)
    for (const serial of [1, 2, 3]) clearances.add('a', clearanceOf(serial))
    clearances.add('b', clearanceOf(4))
    expect(keptOf(clearances, [1, 2, 3, 4])).toEqual([3, 4])
  })

  test("keeps a key's clearance of a field when another key drops its own", () => {
    const clearances = new Clearances(true)
    clearances.add('a', clearanceOf(1))
    clearances.add('b', clearanceOf(1))
    clearances.add('a', clearanceOf(2))
    expect(keptOf(clearances, [1, 2])).toEqual([1, 2])
  })

  test('counts the fields that a clearance needs towards the limit', () => {
    const clearances = new Clearances(true)
    for (const serial of [1, 2, 3]) clearances.add(`key-${serial}`, clearanceOf(serial, 40_000))
    clearances.add('too large', clearanceOf(4, 200_000))
    expect(keptOf(clearances, [1, 2, 3, 4])).toEqual([2, 3])
  })

  test("forgets an object's former fields, but not one that is still written", () => {
    const registry = new FieldRegistry(new Map(), true)
    const write = (id) => registry.note('Widget|shop|a', { id, value: id, others: [] }, 'secret')
    for (let backup = 0; backup <= 100_000; backup++) {
      write(`backup-${backup}`)
      if (backup % 60_000 === 0) write('password')
    }
    const isKnown = (id) => registry.factOf('Widget|shop|a', { id, value: id }) !== undefined
    expect(['backup-0', 'backup-2', 'password'].filter(isKnown)).toEqual(['backup-2', 'password'])
  })
})

test('a plan keeps every clearance, since it shows former values too', () => {
  const clearances = new Clearances(false)
  for (const serial of [1, 2]) clearances.add('a', clearanceOf(serial, 200_000))
  expect(keptOf(clearances, [1, 2])).toEqual([1, 2])
})
