import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { builtFile, reckon } from '../support/reckon.js'

/** What `reckon init` writes, with the built package copied in. The other dependencies are found a folder up. */
export async function startProject(name) {
  const folder = builtFile(name)
  expect(await reckon(['init', folder])).toMatchObject({ code: 0 })
  const installed = join(folder, 'node_modules/kube-reckon')
  for (const part of ['dist', 'package.json']) cpSync(builtFile(part), join(installed, part), { recursive: true })
  mkdirSync(join(folder, 'node_modules/.bin'))
  const command = `#!/bin/sh\nexec node "${installed}/dist/cli/main.js" "$@"\n`
  writeFileSync(join(folder, 'node_modules/.bin/reckon'), command, { mode: 0o755 })
  return folder
}

/** Both streams, as a terminal would show them. */
export function outputOf(folder, script) {
  const env = { PATH: process.env.PATH, HOME: builtFile('home'), NO_COLOR: '1', npm_config_update_notifier: 'false' }
  return spawnSync('sh', ['-c', `exec 2>&1; ${script}`], { cwd: folder, env, encoding: 'utf8' }).stdout
}
