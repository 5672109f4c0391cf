import { expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { reckon } from '../support/reckon.js'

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
