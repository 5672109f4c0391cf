import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { builtFile, reckon } from '../support/reckon.js'

test('--version prints the version of the package', async () => {
  expect(await reckon(['--version'])).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' })
})

test.each([['plan'], ['usage', 'report']])('%s has --help', async (...command) => {
  const { code, stdout } = await reckon([...command, '--help'])
  expect(code).toBe(0)
  expect(stdout).toContain(`Usage: reckon ${command.join(' ')} [options]`)
})

test.each([
  ['plan --policy usage shop.yaml', 'shop.yaml'],
  ['manifests --policy usage idler', 'idler'],
  ['usage report --from 2027-03-01 09:00 --to 2027-03-02', '09:00'],
])('a stray word is named: %s', async (line, word) => {
  const stderr = `error: "${word}" belongs to no flag. See --help.\n`
  expect(await reckon(line.split(' '))).toEqual({ code: 1, stdout: '', stderr })
})

const examples = [...readFileSync('docs/cli.md', 'utf8').matchAll(/```sh\n(.*?)```/gs)].map(([, script]) => script)

test.each(examples)('the example in the docs runs: %s', async (script) => {
  const env = { HOME: builtFile('home'), NODE: process.execPath, MAIN: builtFile('dist/cli/main.js') }
  const withCommand = `set -o pipefail; npx() { shift; "$NODE" "$MAIN" "$@"; }; ${script}`
  const { stdout, stderr } = await promisify(execFile)('/bin/bash', ['-c', withCommand], { env })
  expect({ stdout, stderr }).toEqual({ stdout: expect.stringContaining('reports/importer'), stderr: '' })
})
