import { spawnSync } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { usagePolicy } from 'kube-reckon/usage'
import { expect, test } from 'vitest'
import { loadProtectionPolicy } from '../../src/cli/protection/config.js'
import { managerOptionsOf } from '../../src/cli/run/options.js'
import { folderWith } from '../cli/support.js'
import { builtFile, reckon } from '../support/reckon.js'
import { objectsIn, record, runsIn } from './support.js'

const FIXTURE = resolve('test/replay/fixtures/version-1.jsonl')
const source = readFileSync('test/replay/fixtures/operator.ts', 'utf8')
const changed = source.replace('kilos > 20 ? 5 : 0', 'kilos > 20 ? 7 : 0')

const replay = (cwd, ...flags) => reckon(['replay', FIXTURE, '--operator', 'operator.ts', ...flags], { cwd })

test('shows the difference that a changed line makes, and exits with 2 on request', async () => {
  const { code, stdout } = await replay(folderWith({ 'operator.ts': changed }), '--detailed-exitcode')
  expect(code).toBe(2)
  expect(stdout).toMatch(/^line \d+, \S+Z: price-parcels for Parcel default\/heavy\n {4}patch Parcel default\/heavy/)
  expect(stdout).toMatch(/\n {2}- +set status.price: 69\n {2}\+ +set status.price: 71\n/)
  expect(stdout).not.toContain('default/light')
  expect(stdout).toMatch(/Not replayable:\n {2}line \d+, .* vault\/safe: it handled Secret data/)
})

test('a reconcile that is not replayable fails only --require-all', async () => {
  const folder = folderWith({ 'operator.ts': source })
  const [plain, strict] = await Promise.all([replay(folder, '--detailed-exitcode'), replay(folder, '--require-all')])
  expect([plain.code, strict.code]).toEqual([0, 1])
  expect(plain.stdout).toMatch(/Reconciles: \d+ the same, 0 different, [1-9] not replayable\.\n$/)
})

test('refuses a missing file, a line with no reconcile, and a test of a redacted one', async () => {
  const folder = folderWith({ 'operator.ts': source })
  const { line } = (await runsIn(FIXTURE)).find(({ omitted }) => omitted)
  const results = await Promise.all([
    reckon(['replay', 'missing.jsonl', '--policy', 'usage']),
    replay(folder, '--line', '1'),
    replay(folder, '--line', `${line}`, '--write-test', 'a.test.ts'),
  ])
  expect(results).toMatchObject(
    ['no such file', 'no reconcile on this line', 'cannot be a test: it handled Secret data'].map((text) => ({
      code: 1,
      stderr: expect.stringContaining(text),
    })),
  )
})

test("the tests that it writes run in a user's project, and fail when the code changes", async () => {
  const cwd = folderWith({ 'package.json': '{"type":"module"}', 'operator.ts': source, 'changed.ts': source })
  mkdirSync(join(cwd, 'node_modules'))
  symlinkSync(builtFile(''), join(cwd, 'node_modules/kube-reckon'))
  for (const name of ['vitest', 'io-ts', 'fp-ts'])
    symlinkSync(resolve('node_modules', name), join(cwd, 'node_modules', name))

  const config = join(cwd, 'config.yaml')
  writeFileSync(config, readFileSync('examples/protection/config.yaml', 'utf8').replace('volumes', 'volumes[*]'))
  const metered = await objectsIn('examples/usage/config.yaml', 'examples/usage/workloads.yaml')
  const usage = await record(usagePolicy(), metered)
  const protection = await record(await loadProtectionPolicy(config), await objectsIn('examples/protection/shop.yaml'))
  const writes = ({ effects, omitted }) => effects.length > 0 && !omitted
  const heavy = ({ key }) => key.name === 'heavy'
  const cases = [
    ['operator', FIXTURE, heavy, '--operator', 'operator.ts'],
    ['changed', FIXTURE, heavy, '--operator', 'changed.ts'],
    ['usage', usage, writes, '--policy', 'idler', '--policy', 'usage'],
    ['protection', protection, writes, '--policy', 'protection', '--protection-config', config],
  ]
  for (const [name, file, wanted, ...flags] of cases) {
    const { line } = (await runsIn(file)).findLast(wanted)
    const args = ['replay', file, ...flags, '--line', `${line}`, '--write-test', `test/${name}.test.ts`]
    expect(await reckon(args, { cwd })).toEqual({ code: 0, stdout: `Wrote test/${name}.test.ts.\n`, stderr: '' })
  }
  expect(readFileSync(join(cwd, 'test/protection.test.ts'), 'utf8')).toContain('"spec.template.spec.volumes.configMap"')
  writeFileSync(join(cwd, 'changed.ts'), changed)

  const vitest = [resolve('node_modules/vitest/vitest.mjs'), 'run', '--reporter=json', '--no-isolate', '--maxWorkers=1']
  const { stdout } = spawnSync(process.execPath, vitest, { cwd, env: { PATH: process.env.PATH }, encoding: 'utf8' })
  const results = JSON.parse(stdout).testResults.map(({ name, assertionResults }) => [
    name.split('/').at(-1),
    assertionResults[0]?.status,
  ])
  expect(Object.fromEntries(results)).toEqual({
    'operator.test.ts': 'passed',
    'changed.test.ts': 'failed',
    'usage.test.ts': 'passed',
    'protection.test.ts': 'passed',
  })
})

test('reckon run takes the size limit in binary units', () => {
  expect(managerOptionsOf({ record: 'a', recordMaxSize: '2Mi' }, {}).record).toEqual({ file: 'a', maxBytes: 2 ** 21 })
  expect(() => managerOptionsOf({ record: 'a', recordMaxSize: '2MB' }, {})).toThrow('is not a size such as')
  expect(() => managerOptionsOf({ recordMaxSize: '2Mi' }, {})).toThrow('Add --record FILE')
})
