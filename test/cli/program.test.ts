import { formatTime } from 'kube-reckon'
import { expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { reckon } from '../support/reckon.js'

test('--version prints the version of the package', async () => {
  expect(await reckon(['--version'])).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' })
})

test('tests can import the package by its name', () => {
  expect(formatTime(0)).toBe('1970-01-01T00:00:00Z')
})
