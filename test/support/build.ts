import { spawnSync } from 'node:child_process'
import { copyFileSync, cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('../..', import.meta.url))

/** Builds the package into a folder of this run's own, so that runs at the same time do not disturb each other. */
export function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-build-'))
  copyFileSync(join(root, 'package.json'), join(folder, 'package.json'))
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction')
  mkdirSync(join(folder, 'home'))
  const flags = ['--noCheck', '--declaration', 'false', '--outDir', join(folder, 'dist')]
  const built = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags], {
    cwd: root,
    encoding: 'utf8',
  })
  if (!existsSync(join(folder, 'dist/cli/main.js')))
    throw new Error(`The build failed:\n${built.stdout}${built.stderr}`)
  cpSync(join(root, 'src/cli/html/assets'), join(folder, 'dist/cli/html/assets'), { recursive: true })
  project.provide('builtPackage', folder)
  return () => rmSync(folder, { recursive: true, force: true })
}
