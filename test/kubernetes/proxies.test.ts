import { once } from 'node:events'
import { createServer } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { connect, createServer as createTcpServer } from 'node:net'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { proxyFor } from '../../src/adapters/kubernetes/proxy-choice.js'
import { issue, keyPair } from '../support/certificates.js'
import { kubeconfigFile, listen, mockServer, scratchFolder, secureServer } from './mock-server.js'
import { base64, bodyOf, clientFor, failureOf, get } from './support.js'

beforeEach(() => {
  for (const name of ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'])
    for (const each of [name, name.toLowerCase()]) vi.stubEnv(each, '')
})
afterEach(() => void vi.unstubAllEnvs())

const chosen = (server, env, proxyUrl?) => proxyFor(new URL(server), proxyUrl, env)?.href

test('the proxy comes from the kubeconfig, or else from the variable for the scheme, upper case first', () => {
  const env = { HTTPS_PROXY: 'upper.test:1', https_proxy: 'lower.test', HTTP_PROXY: '', http_proxy: 'socks5://s.test' }
  expect(chosen('https://api.test', env)).toBe('http://upper.test:1/')
  expect(chosen('http://api.test', env)).toBe('socks5://s.test')
  expect(chosen('https://api.test', { HTTP_PROXY: 'plain.test' })).toBeUndefined()
  expect(chosen('https://api.test', { ...env, no_proxy: 'api.test' })).toBeUndefined()
  expect(chosen('https://localhost', { ...env, NO_PROXY: '*' }, 'https://own.test')).toBe('https://own.test/')
  expect(() => chosen('https://api.test', { HTTPS_PROXY: 'ftp://me:hunter2@p.test' })).toThrow(
    /^HTTPS_PROXY is not a URL[^2]*$/,
  )
})

test.each([
  ['localhost', '', true],
  ['127.8.0.1', '', true],
  ['[::1]', '', true],
  ['api.test', '*', true],
  ['api.test', 'other.test, API.test ,', true],
  ['a.api.test', 'api.test', true],
  ['myapi.test', 'api.test', false],
  ['api.test', '.api.test', false],
  ['a.api.test', '.api.test', true],
  ['api.test', '*.api.test', false],
  ['a.api.test', '*.api.test', true],
  ['api.test', 'api.test:443', true],
  ['api.test:6443', 'api.test:443', false],
  ['bücher.test', 'BÜCHER.test', true],
  ['192.0.2.7', '192.0.2.0/24', true],
  ['192.0.2.7', '192.0.2.128/25,192.0.2.0/33,::/0,:,/', false],
  ['192.0.2.7:6443', '192.0.2.7:6443', true],
  ['192.0.2.7', '192.0.2.7:6443', false],
  ['[2001:db8::1]', '2001:db8::/32', true],
  ['[2001:db8::1]', '2001:DB8:0::1', true],
  ['[2001:db8::1]', '[2001:db8::1]:443', true],
  ['api.test', '192.0.2.0/24,api.test/8,.', false],
])('%s with NO_PROXY=%j is reached directly: %s', (host, NO_PROXY, isDirect) => {
  expect(chosen(`https://${host}`, { HTTPS_PROXY: 'proxy.test', NO_PROXY }) === undefined).toBe(isDirect)
})

function relay(socket, port, greeting) {
  const upstream = connect(port, '127.0.0.1', () => socket.write(greeting))
  socket
    .on('error', () => upstream.destroy())
    .pipe(upstream.on('error', () => socket.destroy()))
    .pipe(socket)
}

/** Leads every tunnel to one server on loopback, whichever name it is asked for. */
async function proxyTo(server, tls?) {
  const asked = []
  const proxy = (tls ? createTlsServer(tls) : createServer()).on('connect', (request, socket) => {
    asked.push([request.url, request.headers['proxy-authorization']])
    relay(socket, server.port, 'HTTP/1.1 200 OK\r\n\r\n')
  })
  return { asked, address: `127.0.0.1:${(await listen(proxy)).port}` }
}

const open = (cluster, user?) => clientFor({ kubeconfig: kubeconfigFile(cluster, user) })
const ask = async (cluster, user?) => (await open(cluster, user)).request(get('web'))

test('HTTPS_PROXY tunnels with its password, loses no header, and is named in a lent kubeconfig', async () => {
  const server = await mockServer(undefined, { tls: issue('api', { names: 'DNS:api.test' }) })
  const { asked, address } = await proxyTo(server)
  vi.stubEnv('HTTPS_PROXY', `http://me:p%40ss@${address}`)
  const cluster = { ...server.cluster, server: 'https://api.test', 'disable-compression': true }
  const client = await open(cluster, { as: 'zoe', 'as-groups': ['a', 'b'] })
  await bodyOf(client.request(get('web')))
  expect(asked[0]).toEqual(['api.test:443', `Basic ${base64('me:p@ss')}`])
  expect(server.calls[0].headers).toMatchObject({ host: 'api.test', 'impersonate-group': 'a, b' })
  expect(server.calls[0].headers).not.toHaveProperty('proxy-authorization')
  expect(JSON.parse((await client.kubeconfig()).right).clusters[0].cluster).toMatchObject({
    ...cluster,
    'proxy-url': `http://me:p%40ss@${address}/`,
  })
})

test('HTTP_PROXY is sent a plain request whole', async () => {
  const resources = [{ name: 'configmaps', kind: 'ConfigMap', namespaced: true }]
  const proxy = await mockServer(undefined, { discovery: { 'http://api.test:8080/k8s/api/v1': resources } })
  vi.stubEnv('http_proxy', `me:word@127.0.0.1:${proxy.port}`)
  await bodyOf(ask({ server: 'http://api.test:8080/k8s' }))
  expect(proxy.calls).toMatchObject([
    {
      path: 'http://api.test:8080/k8s/api/v1/namespaces/default/configmaps/web',
      headers: { host: 'api.test:8080', 'proxy-authorization': `Basic ${base64('me:word')}` },
    },
  ])
})

test("an HTTPS proxy is trusted by the kubeconfig's CAs or the machine's, and by nothing else", async () => {
  const [server, own] = [await secureServer(), keyPair('proxy')]
  const cluster = { ...server.cluster, 'proxy-url': `https://${(await proxyTo(server, own)).address}` }
  expect((await failureOf(ask(cluster))).message).toMatch(/through the proxy .*self.signed/)
  const both = base64(atob(cluster['certificate-authority-data']) + own.cert)
  await bodyOf(ask({ ...cluster, 'certificate-authority-data': both }))
  vi.stubEnv('SSL_CERT_FILE', scratchFolder().write('cas', own.cert))
  await bodyOf(ask(cluster))
})

test.each([
  ['refuses', (socket) => socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n'), 'answered 407'],
  ['hangs up', (socket) => socket.destroy(), 'hang up'],
])('a proxy that %s is named, without its password', async (_name, answer, cause) => {
  const { port } = await listen(createServer().on('connect', (_request, socket) => answer(socket)))
  const { message } = await failureOf(
    ask({ server: 'https://api.test', 'proxy-url': `http://me:hunter2@127.0.0.1:${port}` }),
  )
  expect(message).toContain(`https://api.test through the proxy 127.0.0.1:${port}`)
  expect(message).toContain(cause)
  expect(message).not.toContain('hunter2')
})

test('a SOCKS5 proxy is given the name of the server, which is still verified', async () => {
  const server = await mockServer(undefined, { tls: issue('api', { names: 'DNS:api.test' }) })
  const names = []
  const proxy = createTcpServer(async (socket) => {
    await once(socket, 'data')
    socket.write(Buffer.of(5, 0))
    const [request] = await once(socket, 'data')
    names.push(request.subarray(5, -2).toString())
    relay(socket, server.port, Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0))
  })
  const cluster = { ...server.cluster, 'proxy-url': `socks5://127.0.0.1:${(await listen(proxy)).port}` }
  await bodyOf(ask({ ...cluster, server: 'https://api.test' }))
  expect(names[0]).toBe('api.test')
  expect((await failureOf(ask({ ...cluster, server: 'https://other.test' }))).message).toContain('altnames')
})
