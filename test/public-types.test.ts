import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { folderWith } from './cli/support.js'

test("a simulated cluster's declaration does not offer the server behind it", { timeout: 120_000 }, async () => {
  const folder = folderWith({})
  const flags = ['--noCheck', '--emitDeclarationOnly', '--outDir', folder]
  await promisify(execFile)(process.execPath, ['node_modules/typescript/bin/tsc', ...flags])
  const declaration = readFileSync(join(folder, 'adapters/simulator/cluster.d.ts'), 'utf8')
  expect(declaration).toContain('events(): RecordedEvent[]')
  expect(declaration).not.toContain('ApiServer')
})
