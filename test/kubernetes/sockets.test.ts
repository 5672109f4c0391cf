import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { createServer } from 'node:https'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { expect, onTestFinished, test } from 'vitest'
import { keyPair } from '../support/certificates.js'
import { eventually } from '../support/control-plane.js'
import { kubeconfigFile, listen } from './mock-server.js'
import { clientFor, failureOf, get } from './support.js'

setFlagsFromString('--expose-gc')
const collectGarbage = runInNewContext('gc')

test('a client lets go of each connection that has ended', async () => {
  const sockets = []
  const remember = ({ socket }) => sockets.push(new WeakRef(socket))
  subscribe('undici:client:connected', remember)
  onTestFinished(() => void unsubscribe('undici:client:connected', remember))
  const pair = keyPair('server')
  const { port } = await listen(createServer(pair, (request) => request.socket.destroy()))
  const cluster = { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': btoa(pair.cert) }
  const client = await clientFor({ kubeconfig: kubeconfigFile(cluster) })

  while (sockets.length < 20) await failureOf(client.request(get('web')))
  await eventually(() => {
    collectGarbage()
    expect(sockets.filter((socket) => socket.deref()).length).toBeLessThan(3)
    return true
  }, 10_000)
})
