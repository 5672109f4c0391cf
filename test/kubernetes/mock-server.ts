/** A loopback server that answers discovery by itself, and everything else as a test tells it to. */
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { keyPair } from '../support/certificates.js'
import { base64, clientFor } from './support.js'

const resource = (name, kind, namespaced = true) => ({ name, kind, namespaced })

const DISCOVERY = {
  '/api/v1': [
    resource('configmaps', 'ConfigMap'),
    resource('secrets', 'Secret'),
    resource('namespaces', 'Namespace', false),
  ],
  '/apis/coordination.k8s.io/v1': [resource('leases', 'Lease')],
}

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-client-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  function write(name: string, content: string | Buffer) {
    writeFileSync(join(folder, name), content, { mode: 0o700 })
    return join(folder, name)
  }
  return { folder, write }
}

export const kubeconfigText = (cluster: object, user: object = {}) =>
  JSON.stringify({
    'current-context': 'test',
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
  })

export const kubeconfigFile = (cluster: object, user?: object) =>
  scratchFolder().write('kubeconfig', kubeconfigText(cluster, user))

export const object = (name: string, resourceVersion = '1', fields = {}) => ({
  metadata: { name, resourceVersion },
  ...fields,
})

export const page = (resourceVersion: string, items = [], next?: string) => ({
  metadata: { resourceVersion, continue: next },
  items,
})

export const status = (code: number, reason: string, message = reason) => ({ kind: 'Status', code, reason, message })

export async function listen(server, host = '127.0.0.1') {
  const sockets = new Set()
  server.on('connection', (socket) => {
    sockets.add(socket)
    socket.on('close', () => sockets.delete(socket))
  })
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy()
    server.close()
  })
  await once(server.listen(0, host), 'listening')
  return { port: server.address().port, sockets }
}

async function describeCall(request, response) {
  const url = new URL(request.url, 'http://mock')
  return {
    method: request.method,
    path: request.url.split('?')[0],
    query: Object.fromEntries(url.searchParams),
    headers: request.headers,
    socket: request.socket,
    body: await text(request),
    at: performance.now(),
    response,
    reply: (code, body = {}, headers = {}) => response.writeHead(code, headers).end(JSON.stringify(body)),
    /** Begins a watch's answer if need be, and sends these `[type, object]` events. */
    stream(...events) {
      response.flushHeaders()
      for (const [type, object] of events) response.write(`${JSON.stringify({ type, object })}\n`)
      return response
    },
  }
}

/** `handle` is given each call, and how many of its sort (watch or not) came before it. */
export async function mockServer(
  handle = (call, _earlier) => call.reply(200),
  { tls, host = '127.0.0.1', discovery = DISCOVERY } = {},
) {
  const calls = []
  const discoveries = []
  async function serve(request, response) {
    const call = await describeCall(request, response)
    const resources = discovery[call.path]
    if (resources !== undefined) {
      discoveries.push(call.path)
      return call.reply(200, { resources })
    }
    const earlier = calls.filter(({ query }) => query.watch === call.query.watch).length
    calls.push(call)
    handle(call, earlier)
  }
  const { port, sockets } = await listen(tls ? createTlsServer(tls, serve) : createServer(serve), host)
  const url = `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`
  const cluster = { server: url, 'certificate-authority-data': tls && base64(tls.cert) }
  return {
    url,
    cluster,
    port,
    sockets,
    calls,
    discoveries,
    watches: () => calls.filter(({ query }) => query.watch),
    lists: () => calls.filter(({ query }) => query.limit),
    client: (options?, user?) => clientFor({ kubeconfig: kubeconfigFile(cluster, user) }, options),
  }
}

let pair: ReturnType<typeof keyPair> | undefined

/** Credentials are sent only over TLS. */
export function secureServer(handle?) {
  pair ??= keyPair('mock')
  return mockServer(handle, { tls: pair })
}
