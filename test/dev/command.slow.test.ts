import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { readEndpoint } from '../../src/adapters/dev-server/kubeconfig.js'
import { outputOf, startProject } from '../examples/project.js'
import { eventually, kill } from '../support/control-plane.js'
import { builtFile, reckon, spawnReckon } from '../support/reckon.js'
import { CONFIG_MAPS, clientOf } from './support.js'

const OPERATOR = `
import { ConfigMap, createdAt, defineController, HOUR, patch, remove, requeueAt } from 'kube-reckon'
import { word } from './word.mjs'

export default defineController({
  name: 'stamper',
  for: ConfigMap,
  writes: [[ConfigMap, 'patch', 'delete']],
  reconcile({ object, now }) {
    if (object.metadata.name !== 'one') return []
    const deadline = createdAt(object) + 24 * HOUR
    if (now >= deadline) return [remove(object)]
    return [patch(object, (draft) => void (draft.data = { word: word(object) })), requeueAt(deadline)]
  },
})`

const ONE = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: one}\n'

async function started(args: string[], files = {}) {
  const cwd = mkdtempSync(builtFile('dev-'))
  /** As an editor that replaces the file. */
  function save(name, text) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true })
    writeFileSync(join(cwd, 'draft'), text)
    renameSync(join(cwd, 'draft'), join(cwd, name))
  }
  for (const [name, text] of Object.entries(files)) save(name, text)
  const child = spawnReckon(['dev', ...args], { cwd })
  onTestFinished(() => kill(child))
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].on('data', (chunk) => (output[name] += chunk))
  const [, kubeconfig] = await eventually(() => child.exitCode ?? /export KUBECONFIG=(.*)\n/.exec(output.stdout))
  const { close, api } = clientOf(readEndpoint(kubeconfig))
  onTestFinished(close)
  return { child, cwd, output, kubeconfig, api, save }
}

test.each(['operator.ts', 'operator.mjs'])(
  '%s runs, is reloaded when a file of it changes, and follows the clock',
  async (file) => {
    const { child, output, kubeconfig, api, save } = await started(
      ['--operator', file, '-f', 'one.yaml', '--kubeconfig-out', 'config'],
      {
        [file]: OPERATOR,
        'word.mjs': "export const word = () => 'first'",
        'one.yaml': ONE,
      },
    )
    const read = async () => (await api('GET', `${CONFIG_MAPS}/one`)).body
    const { metadata, data } = await read()
    expect(data).toEqual({ word: 'first' })
    await eventually(() =>
      /stamper for ConfigMap default\/one\n +~ change ConfigMap default\/one\n.*first/.test(output.stdout),
    )

    save('word.mjs', 'export const word = (')
    await eventually(() => output.stderr.includes('The last good version keeps running.'))
    expect(output.stderr).toMatch(/error: .*word\.mjs/)
    await api('PUT', `${CONFIG_MAPS}/one`, { metadata: { name: 'one' } })
    expect((await read()).data).toEqual({ word: 'first' })

    save('word.mjs', 'export const word = (object) => object.metadata.resourceVersion')
    await eventually(() =>
      output.stderr.includes('the operator is stopped: stamper keeps running for ConfigMap default/one'),
    )

    save('word.mjs', "export const word = () => 'second'")
    await eventually(async () => (await read()).data.word === 'second')
    expect((await read()).metadata.uid).toBe(metadata.uid)

    expect(await reckon(['dev', 'advance', '1d', '--kubeconfig', kubeconfig])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('It is now'),
    })
    expect((await read()).code).toBe(404)

    child.kill('SIGTERM')
    expect([(await once(child, 'exit'))[0], existsSync(kubeconfig)]).toEqual([0, false])
  },
)

test('the cluster outlives a throw from a timer, a deleted folder, and a mistake in a new folder', async () => {
  const from = (folder) => OPERATOR.replace('./word.mjs', `./${folder}/word.js`)
  const { cwd, output, api, save } = await started(['--operator', 'operator.ts', '-f', 'one.yaml'], {
    'operator.ts': from('old'),
    'old/word.ts': "export const word = () => 'first'",
    'one.yaml': ONE,
  })
  const says = (word) => eventually(async () => (await api('GET', `${CONFIG_MAPS}/one`)).body.data.word === word)
  const complains = (pattern) => eventually(() => pattern.test(output.stderr))

  rmSync(join(cwd, 'old'), { recursive: true })
  await complains(/cannot be loaded: .*old\/word/)
  save('old/word.ts', "export const word = () => 'second'")
  await says('second')
  save('old/word.ts', "setTimeout(() => { throw new Error('late') }); export const word = () => 'third'")
  await complains(/error: late/)
  await says('third')

  save('new/word.ts', 'export const word = (')
  save('operator.ts', from('new'))
  await complains(/ParseError.*new\/word.ts/s)
  save('new/word.ts', "export const word = () => 'fourth'")
  await says('fourth')
})

test('a copy of Secret data stays hidden after the code that made it is gone', async () => {
  const copying = OPERATOR.replace('{ ConfigMap,', '{ Secret, ConfigMap,')
    .replace('writes:', 'reads: [Secret], writes:')
    .replace('{ object, now }', '{ object, now, view }')
    .replace('word(object)', "'is ' + atob(view.get(Secret, { namespace: 'default', name: 'key' }).data.password)")
  const secret = 'apiVersion: v1\nkind: Secret\nmetadata: {name: key}\nstringData: {password: pear-7391}\n'
  const { output, api, save } = await started(['--operator', 'operator.ts', '-f', 'all.yaml'], {
    'operator.ts': copying,
    'word.mjs': "export const word = () => 'harmless'",
    'all.yaml': `${ONE}---\n${secret}`,
  })
  expect((await api('GET', `${CONFIG_MAPS}/one`)).body.data.word).toBe('is pear-7391')
  save('operator.ts', OPERATOR)
  await eventually(() => output.stdout.includes('harmless'))
  expect(output.stdout).not.toContain('pear')
})

test('the names of revisions, which are printed, do not depend on what a Pod template holds', async () => {
  async function nameWith(password) {
    const { api } = await started([])
    const labels = { app: 'web' }
    const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web:1', args: [password] }] } }
    const path = '/apis/apps/v1/namespaces/default'
    await api('POST', `${path}/deployments`, {
      metadata: { name: 'web' },
      spec: { selector: { matchLabels: labels }, template },
    })
    const sets = async () => (await api('GET', `${path}/replicasets`)).body.items
    await eventually(async () => (await sets()).length > 0)
    return (await sets())[0].metadata.name
  }
  expect(await nameWith('pear')).toBe(await nameWith('plum'))
})

test('the kubeconfig goes when the reader of the output does', async () => {
  const { child, kubeconfig, api } = await started(['--policy', 'idler'])
  const exited = once(child, 'exit')
  child.stdout.destroy()
  await api('POST', CONFIG_MAPS, { metadata: { name: 'one' } }).catch(() => {})
  await exited
  expect(existsSync(dirname(kubeconfig))).toBe(false)
})

test('Secret data is not printed, and faults are logged with their seed', async () => {
  const { output, api } = await started([
    '--policy',
    'idler',
    '--faults',
    'conflict',
    '--fault-rate',
    '1',
    '--seed',
    '5',
  ])
  const secret = { metadata: { name: 'key' }, stringData: { password: 'pear-7391' } }
  await api('POST', '/api/v1/namespaces/default/secrets', secret)
  expect((await api('PUT', '/api/v1/namespaces/default/secrets/key', secret)).code).toBe(409)
  await eventually(() => output.stdout.includes('create Secret default/key') && output.stderr.includes('fault:'))
  expect(output.stdout).not.toMatch(/pear-7391|cGVhci03Mzkx/)
  expect(output.stderr).toMatch(/--seed 5[\s\S]*fault: conflict for test: update secrets default\/key/)
})

test("the script for Go tests gives them a cluster, ends it, and keeps the tests' exit code", async () => {
  const [, script] = /```sh\n(.*?)```/s.exec(readFileSync('docs/test/envtest.md', 'utf8'))
  const go = 'go() { echo "existing: $USE_EXISTING_CLUSTER"; node_modules/.bin/reckon dev advance 1h; return 7; }'
  const output = outputOf(await startProject('envtest'), `${go}\n(${script})\necho "exit code $?"`)
  expect(output).toMatch(/existing: true\nIt is now .*\nexit code 7\n/)
  expect(existsSync(/export KUBECONFIG=(.*)/.exec(output)[1])).toBe(false)
})

test.each([
  [['--port', 'http'], '--port "http" is not a whole number'],
  [['--fault-rate', '1'], 'need --faults'],
  [['--disable-controllers', 'deploymnt'], 'deploymnt'],
  [['advance', '1h'], 'No simulated cluster was named'],
])('dev %j is refused', async (args, message) => {
  expect(await reckon(['dev', ...args])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) })
})
