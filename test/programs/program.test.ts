import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { inScratchFolder } from '../../src/adapters/programs/folder.js'
import { defineProgram } from '../../src/adapters/programs/program.js'

const sh = defineProgram({ name: 'sh', install: 'a shell', atOnce: 2 })
const PATIENT = { deadline: 60_000, env: { PATH: process.env.PATH } }

test('arguments and input arrive as they are', async () => {
  const args = ['-c', 'printf "%s|" "$@"; cat', 'sh', '$(id) ; x', '--flag']
  expect(await sh(args, { ...PATIENT, input: 'å' })).toBe('$(id) ; x|--flag|å')
})

test('only the given environment is passed on', async () => {
  const env = defineProgram({ name: 'env', install: 'coreutils' })
  expect(await env([], { deadline: 60_000, env: { ONLY: 'this' } })).toBe('ONLY=this\n')
})

test('a missing program says what to install', async () => {
  await expect(defineProgram({ name: 'no-such-tool', install: 'Tool 3' })([], PATIENT)).rejects.toMatchObject({
    reason: 'ProgramMissing',
    message: "The program no-such-tool is not on the operator's PATH. Install Tool 3.",
  })
})

test('a failure quotes stderr and not the arguments, even with the input unread', async () => {
  const failing = sh(['-c', 'echo refused >&2; exit 3', 'hunter2'], { ...PATIENT, input: 'x'.repeat(2 ** 20) })
  await expect(failing).rejects.toMatchObject({ reason: 'ProgramFailed', message: 'refused' })
})

test('a program is ended at its deadline, even one that ignores SIGTERM', async () => {
  const stubborn = sh(['-c', 'trap "" TERM; exec sleep 600'], { ...PATIENT, deadline: 100, grace: 20 })
  await expect(stubborn).rejects.toMatchObject({ reason: 'Timeout' })
})

test('a program that is called off may print while it tidies up', () =>
  inScratchFolder(async (cwd) => {
    const script = 'trap "echo cancelled; echo tidy > state; exit" TERM; : > state; while :; do sleep 0.05; done'
    const giveUp = new AbortController()
    const running = sh(['-c', script], { ...PATIENT, cwd, grace: 60_000, signal: giveUp.signal })
    await expect.poll(() => existsSync(join(cwd, 'state')), { timeout: 30_000 }).toBe(true)
    giveUp.abort()
    await expect(running).rejects.toMatchObject({ reason: 'Timeout' })
    expect(readFileSync(join(cwd, 'state'), 'utf8')).toBe('tidy\n')
  }))

test.each(['wait', 'exit'])('a process that holds the pipes open is not waited for, after %s', async (ending) => {
  const script = `while echo; do sleep 0.05; done & ${ending}`
  await expect(sh(['-c', script], { ...PATIENT, deadline: 200 })).rejects.toMatchObject({ reason: 'Timeout' })
})

test('a program is ended when it prints too much', async () => {
  await expect(sh(['-c', 'exec yes'], { ...PATIENT, outputLimit: 1000 })).rejects.toMatchObject({
    reason: 'OutputTooLarge',
  })
})

test('runs wait their turn, and one that is called off meanwhile never starts', () =>
  inScratchFolder(async (cwd) => {
    const one = defineProgram({ name: 'sh', install: 'a shell', atOnce: 1 })
    const note = (name, more = {}) =>
      one(['-c', 'echo "+$0" >> log; ls > /dev/null; echo "-$0" >> log', name], { ...PATIENT, cwd, ...more })
    const giveUp = new AbortController()
    const runs = [note('a'), note('b', { signal: giveUp.signal }), note('c')]
    giveUp.abort()
    await Promise.allSettled(runs)
    expect(readFileSync(join(cwd, 'log'), 'utf8')).toBe('+a\n-a\n+c\n-c\n')
  }))

test('a scratch folder goes even if the work fails', async () => {
  const failure = await inScratchFolder(async (folder) => {
    writeFileSync(join(folder, 'file'), '')
    throw new Error(folder)
  }).catch((error) => error)
  expect(failure.message).toContain('reckon-')
  expect(existsSync(failure.message)).toBe(false)
})
