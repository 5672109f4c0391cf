/** Has a proxy pass a connection on to the server. */
import { once } from 'node:events'
import { type IncomingMessage, request } from 'node:http'
import type { Socket } from 'node:net'
import { unescape as unescapeUrl } from 'node:querystring'
import { addressOf } from './urls.js'

/** A proxy that never answers must not keep its connection for ever. */
const LONGEST_WAIT = 30_000

export const isSocks = (proxy: URL): boolean => proxy.protocol.startsWith('socks5')

/** For an HTTP proxy whose URL names a user. */
export function proxyHeaders({ username, password }: URL): Record<string, string> {
  const pair = Buffer.from(`${unescapeUrl(username)}:${unescapeUrl(password)}`)
  return username ? { 'proxy-authorization': `Basic ${pair.toString('base64')}` } : {}
}

async function askHttpProxy(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const path = `${server.hostname}:${addressOf(server).port}`
  const headers = { host: path, connection: 'keep-alive', ...proxyHeaders(proxy) }
  const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end()
  const [answer] = (await once(asking, 'connect', { signal: AbortSignal.timeout(LONGEST_WAIT) })) as [IncomingMessage]
  if (answer.statusCode !== 200) throw new Error(`the proxy answered ${answer.statusCode} ${answer.statusMessage}`)
}

async function askSocksProxy(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const { SocksClient } = await import('socks')
  await SocksClient.createConnection({
    command: 'connect',
    existing_socket: socket,
    proxy: { ...addressOf(proxy), type: 5, userId: unescapeUrl(proxy.username), password: unescapeUrl(proxy.password) },
    destination: addressOf(server),
    timeout: LONGEST_WAIT,
  })
}

/** `socket` is connected to the proxy. Afterwards it leads to the server, or is destroyed. */
export async function tunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  try {
    await (isSocks(proxy) ? askSocksProxy : askHttpProxy)(socket, proxy, server)
  } catch (error) {
    socket.destroy()
    throw error
  }
}
