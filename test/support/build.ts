import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { bundle } from '../../scripts/bundle.mjs'

/** Builds the package into a folder of this run's own, so that runs at the same time do not disturb each other. */
export async function setup(project) {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-build-'))
  copyFileSync('package.json', join(folder, 'package.json'))
  symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction')
  mkdirSync(join(folder, 'home'))
  await bundle(join(folder, 'dist'))
  project.provide('builtPackage', folder)
  return () => rmSync(folder, { recursive: true, force: true })
}
