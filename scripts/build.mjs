// Builds dist/. --noCheck skips the type check, and --release leaves out what only the benchmarks import.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { bundle } from './bundle.mjs'
import { declareForBothFormats } from './declarations.mjs'

/** A benchmark may import any module by its path in dist/, and then shares the bundle with the entry points. */
const modulesOfBenchmarks = () =>
  readdirSync('bench', { recursive: true })
    .filter((file) => /\.(ts|mjs)$/.test(file))
    .flatMap((file) => [...readFileSync(join('bench', file), 'utf8').matchAll(/\bdist\/([\w/.-]+)\.js\b/g)])
    .map(([, module]) => module)
    .filter((module) => existsSync(`src/${module}.ts`))

const { values } = parseArgs({ options: { noCheck: { type: 'boolean' }, release: { type: 'boolean' } } })

rmSync('dist', { recursive: true, force: true })
await bundle('dist', values.release ? [] : modulesOfBenchmarks())
declareForBothFormats('dist', values.noCheck ? ['--noCheck'] : [])
