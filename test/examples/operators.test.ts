import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import '../../examples/key-rotation/operator.test.js'
import '../../examples/secret-mirror/operator.test.js'
import '../../examples/web-app/operator.test.js'

test('the example operators and their suites compile', () => {
  const tsc = ['node_modules/typescript/bin/tsc', '-p', 'examples']
  expect(spawnSync(process.execPath, tsc, { encoding: 'utf8' })).toMatchObject({ stdout: '', status: 0 })
})
