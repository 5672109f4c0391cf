import { expect, test } from 'vitest'
import { describeRead } from '../../src/cli/plan/causes.js'

test("a loader's key is shown, and a long one is cut", () => {
  const read = (base64) => describeRead({ type: 'load', name: 'build', key: { base64 } })
  expect(read('AAAA')).toBe('build for {"base64":"AAAA"}')
  expect(read('A'.repeat(2 ** 20))).toMatch(/^build for \{"base64":"A{389}\.\.\.$/)
})
