import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { reckon } from '../support/reckon.js'
import { folderWith } from './support.js'

test("writes beside other files, and makes a package name of the folder's", async () => {
  const cwd = folderWith({ 'My Shop (2)/notes.txt': 'mine' })
  expect(await reckon(['init', 'My Shop (2)'], { cwd })).toMatchObject({ code: 0, stderr: '' })
  const project = join(cwd, 'My Shop (2)')
  expect(readdirSync(project)).toEqual(expect.arrayContaining(['notes.txt', '.gitignore', '.dockerignore']))
  expect(JSON.parse(readFileSync(join(project, 'package.json'), 'utf8')).name).toBe('my-shop-2')
})

test('names every file in its way, a dangling link too, and writes nothing', async () => {
  const cwd = folderWith({ 'shop/sample.yaml': 'mine' })
  symlinkSync('absent', join(cwd, 'shop/operator.ts'))
  const stderr = 'error: shop already has operator.ts, sample.yaml. Nothing was written. Name a new folder.\n'
  expect(await reckon(['init', 'shop'], { cwd })).toEqual({ code: 1, stdout: '', stderr })
  expect(readdirSync(join(cwd, 'shop'))).toEqual(['operator.ts', 'sample.yaml'])
  expect(readFileSync(join(cwd, 'shop/sample.yaml'), 'utf8')).toBe('mine')
})

test.each(['shop', 'shop/vendor'])('refuses when %s is a file', async (path) => {
  const { code, stderr } = await reckon(['init', 'shop'], { cwd: folderWith({ [path]: 'mine' }) })
  expect({ code, stderr }).toEqual({ code: 1, stderr: `error: ${path} is not a folder. Nothing was written.\n` })
})
