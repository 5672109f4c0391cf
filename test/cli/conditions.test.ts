import { expect, test } from 'vitest'
import { changeLines } from '../../src/cli/plan/lines.js'

const ready = { type: 'Ready', status: 'False', reason: 'NoRoom', lastTransitionTime: '2027-03-01T00:00:00Z' }

function linesFor(after) {
  const ref = { apiVersion: 'v1', kind: 'Node', name: 'a' }
  const fields = [{ path: ['status', 'conditions', 'Ready'], after }]
  return changeLines({ type: 'changed', ref, fields })
    .slice(1)
    .map(([, , text]) => text)
}

test('a new condition takes one line of the timeline', () => {
  expect(linesFor({ ...ready, message: '' })).toEqual(['+ status.conditions.Ready: False (NoRoom)'])
  expect(linesFor({ ...ready, message: 'Full' })).toEqual(['+ status.conditions.Ready: False (NoRoom) "Full"'])
})

test('a condition with fields of its own is shown in full', () => {
  expect(linesFor({ ...ready, severity: 'High' })).toContain('+ status.conditions.Ready.severity: "High"')
})
