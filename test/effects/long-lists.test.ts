import { expect, test } from 'vitest'
import { diff } from '../../src/effects/diff.js'
import { toJsonPatch } from '../../src/effects/json-patch.js'

const members = Array.from({ length: 500 }, (_, at) => ({ name: `member-${at}`, ready: at % 2 === 0, seen: 'then' }))
const withUnknown = (member) => ({ ...member, unknown: member.name })

test('each edited item of a long list is found again, and keeps the fields that its codec drops', () => {
  const after = [...members.slice(1), { name: 'new' }].map((member) => ({ ...member, seen: 'now' }))
  const stored = members.map(withUnknown)

  const changes = diff(members, after, stored)

  expect(toJsonPatch(stored, changes).result).toEqual([...after.slice(0, -1).map(withUnknown), after.at(-1)])
  expect(changes).toHaveLength(members.length + 1)
})

test('equal items of a long list are only moved, however often they are repeated', () => {
  const before = Array.from({ length: 400 }, (_, at) => `zone-${at % 4}`)
  const after = before.toSorted()

  const changes = diff(before, after, before)

  expect(toJsonPatch(before, changes).result).toEqual(after)
  expect(new Set(changes.map(({ op }) => op))).toEqual(new Set(['move']))
})
