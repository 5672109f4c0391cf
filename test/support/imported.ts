import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { compileErrors } from './compile.js'
import { builtFile, type ReckonOptions, reckon } from './reckon.js'

/** Runs `reckon import`, and loads the module that it writes. */
export async function imported(args: string[], options?: ReckonOptions) {
  const folder = mkdtempSync(builtFile('imported-'))
  const file = join(folder, 'kinds.ts')
  const { code, stderr } = await reckon(['import', ...args, '--out', file], options)
  expect(code, stderr).toBe(0)
  return { kinds: await import(file), stderr, compile: (use = '') => compileErrors(use, folder) }
}
