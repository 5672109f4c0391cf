import { createServer } from 'node:http'
import { ConfigMap, defineController, defineOperator } from 'kube-reckon'
import { createManager } from 'kube-reckon/manager'
import { expect, onTestFinished, test } from 'vitest'
import { kubeconfigFile, listen, mockServer, object, page } from '../kubernetes/mock-server.js'
import { QUICK } from '../kubernetes/support.js'
import { eventually } from '../support/control-plane.js'
import { reckon } from '../support/reckon.js'
import { memoryLogger } from './support.js'

const WARNING = { warning: '299 - "v1 is going away"' }

const stored = (name, version) => ({ metadata: { ...object(name, version).metadata, namespace: 'shop', uid: name } })

async function managerOn(server) {
  const seen = []
  const reconcile = ({ key }) => seen.push(key.name) && []
  const controllers = [defineController({ name: 'look', for: ConfigMap, reconcile })]
  const logger = memoryLogger()
  const operator = defineOperator({ name: 'test', controllers })
  const manager = await createManager({ operator, kubeconfig: kubeconfigFile(server.cluster), logger, timing: QUICK })
  const stopping = new AbortController()
  const running = manager.run(stopping.signal)
  onTestFinished(() => {
    stopping.abort()
    return running
  })
  const { port } = await listen(createServer(manager.handlers.probes))
  return { seen, logger, isReady: async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok }
}

test.each([
  ['is behind', '40'],
  ['has already passed ours', '900'],
])(
  'an operator is not ready while the server is away, and sees a restored one whose version %s',
  async (_name, version) => {
    let list = page('500', [stored('before', '500')])
    const server = await mockServer((call) => {
      if (list === undefined) call.socket.destroy()
      else if (call.query.watch) call.stream()
      else call.reply(200, list)
    })
    const { seen, isReady } = await managerOn(server)
    await eventually(async () => server.watches().length > 0 && (await isReady()))
    list = undefined
    server.watches()[0].socket.destroy()
    await eventually(async () => !(await isReady()))
    list = page(version, [stored('after', '30')])
    await eventually(isReady)
    await eventually(() => seen.includes('after'))
    await eventually(() => server.watches().at(-1).query.resourceVersion === version)
  },
)

test("the manager logs a server's warning once", async () => {
  const server = await mockServer((call) => call.reply(call.query.watch ? 405 : 200, page('1'), WARNING))
  const { logger } = await managerOn(server)
  await eventually(() => server.lists().length > 2)
  expect(logger.lines.filter(({ level }) => level === 'warn')).toMatchObject([
    { msg: `${server.url} warns: v1 is going away` },
  ])
})

test("a live plan prints a server's warning once", async () => {
  const server = await mockServer((call) => call.reply(404, {}, WARNING))
  const { stderr } = await reckon([
    'plan',
    '--live',
    '--policy',
    'idler',
    '--kubeconfig',
    kubeconfigFile(server.cluster),
  ])
  expect(stderr.match(/^warning: .* warns: v1 is going away$/gm)).toHaveLength(1)
})
