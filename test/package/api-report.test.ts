import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { folderWith } from '../cli/support.js'

const committed = readFileSync('api-report.md', 'utf8').replaceAll('\r\n', '\n')

test('the API report is current', { timeout: 300_000 }, async () => {
  const fresh = join(folderWith({}), 'report.md')
  await promisify(execFile)(process.execPath, ['scripts/api-report.mjs', fresh])
  expect(readFileSync(fresh, 'utf8'), 'If the change is meant, run `npm run api`').toBe(committed)
})

test('a simulated cluster does not offer the server behind it', () => {
  expect(committed).toContain('events(): RecordedEvent[]')
  expect(committed).not.toContain('ApiServer')
})
