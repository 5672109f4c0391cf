import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { inject } from 'vitest'

export type ReckonOptions = { input?: string | Uint8Array; cwd?: string; env?: Record<string, string> }

/** A path inside the package as built for this run. */
export const builtFile = (path: string) => join(inject('builtPackage'), path)

/** Starts the built command with an empty home and none of the user's variables, so no kubeconfig of theirs. */
export const spawnReckon = (args: string[], { cwd, env }: ReckonOptions = {}) =>
  spawn(process.execPath, [builtFile('dist/cli/main.js'), ...args], {
    cwd,
    env: { PATH: process.env.PATH, HOME: builtFile('home'), ...env },
  })

/** Whether a plan is slow enough to print its progress depends on the machine. */
export const withoutProgress = (stderr: string) => stderr.replace(/^planning: .*\n/gm, '')

/** Runs the built command to its end. */
export async function reckon(args: string[], options: ReckonOptions = {}) {
  const child = spawnReckon(args, options)
  // A command that fails early leaves its input unread.
  child.stdin.on('error', () => {}).end(options.input)
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  return { code, stdout, stderr: withoutProgress(stderr) }
}
