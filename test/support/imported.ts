import { spawnSync } from 'node:child_process'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect } from 'vitest'
import { builtFile, type ReckonOptions, reckon } from './reckon.js'

/** Runs `reckon import`, and loads the module that it writes. */
export async function imported(args: string[], options?: ReckonOptions) {
  const folder = mkdtempSync(builtFile('imported-'))
  const file = join(folder, 'kinds.ts')
  const { code, stderr } = await reckon(['import', ...args, '--out', file], options)
  expect(code, stderr).toBe(0)

  /** What the strict type checker says of the module, and of `use`, which may import it from `./kinds.js`. */
  function compile(use = '') {
    const compilerOptions = {
      ...{ strict: true, noEmit: true, noUnusedLocals: true, skipLibCheck: true, types: ['node'] },
      ...{ target: 'ES2023', module: 'NodeNext', paths: { 'kube-reckon': [resolve('src/index.ts')] } },
    }
    writeFileSync(join(folder, 'use.ts'), use)
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }))
    const tsc = resolve('node_modules/typescript/bin/tsc')
    return spawnSync(process.execPath, [tsc], { cwd: folder, encoding: 'utf8' }).stdout
  }
  return { kinds: await import(file), stderr, compile }
}
