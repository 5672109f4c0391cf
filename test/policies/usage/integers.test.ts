import { expect, test } from 'vitest'
import { FORMATS } from '../../../src/cli/usage/formats.js'
import { evaluateJsonPath } from '../../../src/policies/usage/jsonpath/evaluate.js'
import { parseJsonPath } from '../../../src/policies/usage/jsonpath/parse.js'
import { LEDGER, rightOf } from './support.js'

const LARGE = 9_007_199_254_740_993n

test.each([
  [`== ${LARGE}`, [LARGE]],
  ['< 9007199254740993', [1, 2 ** 53]],
  ['> 1.5', [2 ** 53, LARGE]],
])('a filter %s compares every digit', (test, expected) => {
  const path = rightOf(parseJsonPath(`[?(@.id ${test})].id`))
  expect(rightOf(evaluateJsonPath(path, [{ id: 1 }, { id: 2 ** 53 }, { id: LARGE }]))).toEqual(expected)
})

test.each(Object.keys(FORMATS))('a report as %s prints every digit', (format) => {
  const report = {
    resource: LEDGER,
    usedMinutes: 1,
    uncoveredMinutes: 0,
    traits: { id: [{ value: LARGE, minutes: 1 }] },
  }
  expect(FORMATS[format]([report])).toContain(`${LARGE}`)
})
