import { gzipSync } from 'node:zlib'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { onceEach } from '../../src/adapters/kubernetes/warnings.js'
import { issue } from '../support/certificates.js'
import {
  kubeconfigFile,
  kubeconfigText,
  mockServer,
  object,
  page,
  scratchFolder,
  secureServer,
  status,
} from './mock-server.js'
import { base64, bodyOf, ConfigMap, clientFor, create, failureOf, get, recorder, Secret } from './support.js'

afterEach(() => void vi.unstubAllEnvs())

const ask = async (cluster, user?) =>
  (await clientFor({ kubeconfig: kubeconfigFile(cluster, user) })).request(get('web'))

describe('trust', () => {
  test('an intermediate CA is trusted without its root, and its sibling is not', async () => {
    const root = issue('root')
    const [issuer, sibling] = ['issuer', 'sibling'].map((name) => issue(name, { issuer: root }))
    const { url } = await mockServer(undefined, { tls: issue('server', { issuer, names: 'IP:127.0.0.1' }) })
    const trusting = ({ cert }) => ask({ server: url, 'certificate-authority-data': base64(cert) })
    await bodyOf(trusting(issuer))
    expect((await failureOf(trusting(sibling))).message).toContain('issuer certificate')
  })

  test('an IP address as tls-server-name is what the certificate must have, and is not sent for SNI', async () => {
    const server = await mockServer(undefined, { tls: issue('server', { names: 'IP:192.0.2.1' }) })
    await bodyOf(ask({ ...server.cluster, 'tls-server-name': '192.0.2.1' }))
    expect(server.calls[0].socket.servername).toBe(false)
    const { cluster } = await secureServer()
    expect((await failureOf(ask({ ...cluster, 'tls-server-name': '192.0.2.1' }))).message).toContain('altnames')
  })

  test("the machine's CAs count only when the kubeconfig names none", async () => {
    const { url, cluster } = await secureServer()
    vi.stubEnv('SSL_CERT_FILE', scratchFolder().write('cas', atob(cluster['certificate-authority-data'])))
    await bodyOf(ask({ server: url }))
    const other = { server: url, 'certificate-authority-data': base64(issue('other').cert) }
    expect((await failureOf(ask(other))).message).toMatch(/self.signed/)
  })
})

test.each([
  { token: 'hunter2' },
  { tokenFile: 'absent' },
  { username: 'me', password: 'hunter2' },
  { exec: { command: './absent' } },
  { 'auth-provider': { name: 'oidc', config: { 'id-token': 'hunter2' } } },
])('over plain HTTP, %j is neither used nor lent, and impersonation stays', async (user) => {
  const [server, onWarning] = [await mockServer(), vi.fn()]
  const client = await server.client({ onWarning }, { ...user, as: 'zoe' })
  await bodyOf(client.request(get('web')))
  expect(server.calls[0].headers).not.toHaveProperty('authorization')
  expect(server.calls[0].headers['impersonate-user']).toBe('zoe')
  expect(JSON.parse((await client.kubeconfig()).right).users[0].user).toEqual({ as: 'zoe' })
  expect(onWarning.mock.calls).toEqual([[expect.stringContaining('its credentials are not sent')]])
})

test.each([
  ['is missing', () => 'absent'],
  ['is empty', () => scratchFolder().write('token', '')],
])('a token stands in for a tokenFile that %s', async (_how, tokenFile) => {
  const server = await secureServer()
  await bodyOf(ask(server.cluster, { token: 'given', tokenFile: tokenFile() }))
  expect(server.calls[0].headers.authorization).toBe('Bearer given')
})

test('a server without a scheme is plain HTTP, unless there are settings for TLS', async () => {
  const [plain, secure] = [await mockServer(), await secureServer()]
  await bodyOf(ask({ server: `127.0.0.1:${plain.port}` }))
  await bodyOf(ask({ ...secure.cluster, server: `127.0.0.1:${secure.port}` }))
  expect([plain.calls.length, secure.calls.length]).toEqual([1, 1])
})

test('a context whose user is not defined has no credentials', async () => {
  const server = await secureServer()
  const config = { ...JSON.parse(kubeconfigText(server.cluster)), users: [] }
  const client = await clientFor({ kubeconfig: scratchFolder().write('config', JSON.stringify(config)) })
  await bodyOf(client.request(get('web')))
  expect(server.calls[0].headers).not.toHaveProperty('authorization')
})

describe('an exec plugin', () => {
  const running = (script) => ({ exec: { command: process.execPath, args: ['-e', script] } })

  test('may print its credential as YAML', async () => {
    const server = await secureServer()
    await bodyOf(ask(server.cluster, running(String.raw`console.log('status:\n  token: from-yaml')`)))
    expect(server.calls[0].headers.authorization).toBe('Bearer from-yaml')
  })

  test('is not waited for beyond its exit, though an agent of its own keeps its stderr open', async () => {
    const server = await secureServer()
    const script = `
      const stdio = ['ignore', 'ignore', 'inherit']
      const agent = require('node:child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 600000)'], { stdio })
      agent.unref()
      console.log(JSON.stringify({ status: { token: String(agent.pid) } }))`
    await bodyOf(ask(server.cluster, running(script)))
    const agent = Number(server.calls[0].headers.authorization.replace('Bearer ', ''))
    expect(process.kill(agent)).toBe(true)
  })

  test("is given the cluster's extension that is meant for it", async () => {
    const server = await secureServer()
    const script = `
      const { config } = JSON.parse(process.env.KUBERNETES_EXEC_INFO).spec.cluster
      console.log(JSON.stringify({ status: { token: JSON.stringify(config) } }))`
    const extensions = [
      { name: 'other', extension: { audience: 'wrong' } },
      { name: 'client.authentication.k8s.io/exec', extension: { audience: 'edge' } },
    ]
    const exec = { command: process.execPath, args: ['-e', script], provideClusterInfo: true }
    await bodyOf(ask({ ...server.cluster, extensions }, { exec }))
    expect(server.calls[0].headers.authorization).toBe('Bearer {"audience":"edge"}')
  })

  test('is not run when the kubeconfig has a client certificate', async () => {
    const [server, { cert, key }] = [await secureServer(), issue('me')]
    const user = {
      'client-certificate-data': base64(cert),
      'client-key-data': base64(key),
      exec: { command: './absent' },
    }
    expect(await bodyOf(ask(server.cluster, user))).toEqual({})
  })
})

describe('gzip', () => {
  const zipped = (code, body) => (call) =>
    call.response
      .writeHead(code, { 'content-encoding': 'gzip' })
      .end(Buffer.isBuffer(body) ? body : gzipSync(JSON.stringify(body)))

  test('is asked for and read, in a long answer and in a refusal', async () => {
    const long = { numbers: Array.from({ length: 200_000 }, (_, at) => (at * 7919) % 1_000_003) }
    const answers = [zipped(200, long), zipped(403, status(403, 'Forbidden', 'not for you')), zipped(200, long)]
    const server = await mockServer((call, earlier) => answers[earlier](call))
    const client = await server.client()
    expect(await bodyOf(client.request(get('a')))).toEqual(long)
    expect((await failureOf(client.request(get('b')))).message).toBe('not for you')
    expect(await bodyOf(client.request(get('c')))).toEqual(long)
    expect(server.calls[0].headers['accept-encoding']).toBe('gzip')
  })

  test('is not asked for on a watch, or with disable-compression', async () => {
    const server = await mockServer((call) =>
      call.query.watch ? call.stream(['ADDED', object('a', '2')]) : call.reply(200, page('1')),
    )
    await ask({ ...server.cluster, 'disable-compression': true })
    const watch = recorder()
    ;(await server.client()).watch(ConfigMap, watch.listener)
    await watch.next('changed a')
    expect(server.calls.map(({ headers }) => headers['accept-encoding'])).toEqual([undefined, 'gzip', undefined])
  })

  test.each([
    ['grows past the limit', { text: 'a'.repeat(5_000_000) }, 'is over 100000 bytes'],
    ['is cut short', gzipSync('{"a":1}').subarray(0, -4), 'broken gzip'],
    ['is something else', Buffer.from('{"a":1}'), 'broken gzip'],
  ])('that %s is a failure', async (_name, body, message) => {
    const client = await (await mockServer(zipped(200, body))).client({ sizes: { responseBytes: 100_000 } })
    expect((await failureOf(client.request(get('web')))).message).toContain(message)
  })
})

describe('warnings', () => {
  async function warningsOf(headers, ...requests) {
    const warning = headers.map((text) => Buffer.from(text).toString('latin1'))
    const server = await mockServer((call) => call.reply(200, {}, { warning }))
    const told = []
    const client = await server.client({ onWarning: (message) => told.push(message) })
    for (const request of requests) await bodyOf(client.request(request))
    return told.map((message) => message.replace(`${server.url} warns: `, ''))
  }

  test('are told once each, as harmless text', async () => {
    const headers = ['299 - "v1 is \\"old\\", use v2", 299 - "é\u009b2J\u202e"', '110 cache "stale"', 'nonsense']
    expect(await warningsOf(headers, get('a'), get('b'))).toEqual(['v1 is "old", use v2', 'é 2J '])
  })

  test('may be many', async () => {
    const headers = Array.from({ length: 200 }, (_, at) => `299 - "${at} ${'x'.repeat(200)}"`)
    expect(await warningsOf(headers, get('a'))).toHaveLength(200)
  })

  test('quote no value that was written', async () => {
    const data = { password: 'hunter2', pin: '4711' }
    const headers = [`299 - "ConfigMap settings: hunter2 is weak, and so is '4711'"`]
    expect(await warningsOf(headers, create('settings', { data }), create('b', { data: {} }, Secret))).toEqual([
      'ConfigMap settings: (hidden) is weak, and so is (hidden)',
      expect.stringContaining('withheld'),
    ])
  })

  test('are remembered up to a limit, and one that keeps coming stays known', () => {
    const told = []
    const warn = onceEach((message) => told.push(message))
    for (let at = 0; at < 2000; at++) for (const message of ['again', `number ${at}`]) warn(message)
    warn('number 0')
    expect(told.filter((message) => message === 'again' || message === 'number 0')).toEqual([
      'again',
      'number 0',
      'number 0',
    ])
  })
})
