import { createRequire } from 'node:module'
import type { Socket } from 'node:net'
import { createSecureContext } from 'node:tls'
import type { buildConnector, Dispatcher } from 'undici'
import type { ClusterEntry } from './access.js'
import { type Certificates, sameCertificates } from './credentials.js'

/** The kept-alive connections to one server. */
export interface Sockets {
  readonly origin: string
  readonly host: string
  /** The path under which a gateway serves the cluster, if any. */
  readonly prefix: string
  /** A certificate is bound to its connection, so new ones get a new pool while the old pool drains. */
  poolFor(certificates: Certificates): Dispatcher
  close(): Promise<void>
}

/** The message leaves the text out, which may hold a password. */
function parseUrl(field: string, text: string, schemes: readonly string[]): URL {
  const full = text.includes('://') ? text : `https://${text}`
  const url = URL.canParse(full) ? new URL(full) : undefined
  if (url !== undefined && schemes.includes(url.protocol.slice(0, -1))) return url
  throw new Error(`${field} is not a URL with the scheme ${schemes.join(' or ')}`)
}

export async function openSockets(cluster: ClusterEntry): Promise<Sockets> {
  const { origin, host, pathname } = parseUrl('server', cluster.server, ['https', 'http'])
  const proxy = cluster.proxyUrl ? parseUrl('proxy-url', cluster.proxyUrl, ['https', 'http']) : undefined
  // undici's entry point also loads fetch, WebSocket and mocks, which would stay in memory.
  const load = createRequire(import.meta.url)
  const Pool: typeof import('undici').Pool = load('undici/lib/dispatcher/pool.js')
  const connectorFor: typeof buildConnector = load('undici/lib/core/connect.js')
  const tunnel = proxy && { uri: proxy.href, Agent: (await import('undici')).ProxyAgent }
  const pools = new Set<Dispatcher>()
  // Destroying a pool leaves alone the sockets that are still connecting. One `signal` for all would end them, but
  // Node keeps each closed socket for as long as its signal.
  const open = new Set<Socket>()
  // TCP probes find a peer that vanished long before a watch's own deadline does.
  const socket = { keepAlive: true, keepAliveInitialDelay: 15_000 }
  let latest: { readonly certificates: Certificates; readonly pool: Dispatcher } | undefined

  const tracked =
    (connect: buildConnector.connector): buildConnector.connector =>
    (options, callback) => {
      // undici's types leave the result out.
      const made = connect(options, callback) as unknown as Socket
      open.add(made.once('close', () => open.delete(made)))
    }

  function createPool({ ca, cert, key }: Certificates): Dispatcher {
    const connect = {
      secureContext: createSecureContext({ ca, cert, key }),
      ...(cluster.skipTLSVerify && { rejectUnauthorized: false }),
      ...(cluster.tlsServerName && { servername: cluster.tlsServerName }),
      ...socket,
    }
    // Every request has our own deadline. undici's would cut a watch that is merely quiet.
    const options = { headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 30_000 }
    if (tunnel === undefined) return new Pool(origin, { ...options, connect: tracked(connectorFor(connect)) })
    const clientFactory = (url: URL, given: object): Dispatcher =>
      new Pool(url, { connect: tracked((given as { connect: buildConnector.connector }).connect) })
    return new tunnel.Agent({ ...options, uri: tunnel.uri, requestTls: connect, proxyTls: socket, clientFactory })
  }

  function retire(pool: Dispatcher): void {
    const forget = () => pools.delete(pool)
    pool.close().then(forget, forget)
  }

  return {
    origin,
    host,
    prefix: pathname.replace(/\/+$/, ''),
    poolFor(certificates) {
      if (latest !== undefined && sameCertificates(latest.certificates, certificates)) return latest.pool
      const pool = createPool(certificates)
      if (latest !== undefined) retire(latest.pool)
      latest = { certificates, pool }
      pools.add(pool)
      return pool
    },
    async close() {
      await Promise.allSettled([...pools].map((pool) => pool.destroy()))
      for (const each of open) each.destroy(new Error('The client was closed'))
    },
  }
}
