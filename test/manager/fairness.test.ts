import { ConfigMap, create, defineController, defineOperator, patch } from 'kube-reckon'
import { createManager } from 'kube-reckon/manager'
import { expect, onTestFinished, test } from 'vitest'
import { kubeconfigFile, mockServer, page } from '../kubernetes/mock-server.js'
import { eventually } from '../support/control-plane.js'
import { memoryLogger } from './support.js'

const item = (name, resourceVersion = 1, fields = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'default', name, uid: name, resourceVersion: String(resourceVersion) },
  ...fields,
})

/** A leader whose cluster holds these ConfigMaps. `onWrite` gets every write of one. */
async function lead(controllers, items, onWrite, options = {}) {
  const leases = []
  const server = await mockServer((call) => {
    if (call.query.watch) return call.stream()
    if (call.method === 'GET') return call.reply(200, page('1', call.path.endsWith('configmaps') ? items : []))
    if (call.path.includes('configmaps')) return onWrite(call)
    const body = JSON.parse(call.body)
    if (body.kind === 'Lease') leases.push(body)
    return call.reply(200, { ...body, metadata: { ...body.metadata, resourceVersion: String(leases.length + 2) } })
  })
  const logger = memoryLogger()
  const manager = await createManager({
    operator: defineOperator({ name: 'fair', controllers }),
    kubeconfig: kubeconfigFile({ server: server.url }),
    logger,
    healthAddress: '127.0.0.1:0',
    leaderElection: { identity: 'me', retryPeriod: 20 },
    stopTimeout: 0,
    ...options,
  })
  const stopping = new AbortController()
  const running = manager.run(stopping.signal)
  onTestFinished(() => {
    stopping.abort()
    return running
  })
  const watch = await eventually(
    () => server.watches().find(({ path }) => path.endsWith('configmaps')) ?? expect.fail(),
  )
  return { manager, logger, leases, watch }
}

test('a fresh change, a probe and a renewal all come before the end of a slow backlog with stuck writes', async () => {
  const BACKLOG = 2000
  const ran = []
  const stuck = []
  const slow = defineController({
    name: 'slow',
    for: ConfigMap,
    reconcile({ key }) {
      ran.push(key.name)
      // As a reconciler that computes for long, it blocks the event loop.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
      return []
    },
  })
  const writer = defineController({
    name: 'writer',
    for: ConfigMap,
    writes: [[ConfigMap, 'create']],
    workers: 100,
    reconcile: ({ key }) => [create(ConfigMap.make({ metadata: { namespace: 'default', name: `${key.name}-copy` } }))],
  })
  const items = Array.from({ length: BACKLOG }, (_, number) => item(`old-${number}`))
  // The writes use up the rate limit, and none gives its socket back.
  const rateLimit = { qps: 1, burst: 8 }
  const { manager, leases, watch } = await lead([slow, writer], items, (call) => stuck.push(call), { rateLimit })
  await eventually(() => expect(stuck.length).toBeGreaterThanOrEqual(6))

  const [before, renewals] = [ran.length, leases.length]
  watch.stream(['ADDED', item('fresh', 2)])
  const probe = await fetch(`http://127.0.0.1:${manager.status().ports.health}/readyz`)
  expect([probe.status, ran.length - before < 60]).toEqual([200, true])
  await eventually(() => expect([ran.includes('fresh'), leases.length >= renewals + 3]).toEqual([true, true]))
  expect(ran.indexOf('fresh') - before).toBeLessThan(20)
  expect(ran.length).toBeLessThan(BACKLOG)
})

test('a fight is logged, and a metric names the object and the other party', async () => {
  const reds = defineController({
    name: 'reds',
    for: ConfigMap,
    writes: [[ConfigMap, 'patch']],
    reconcile: ({ object }) => [patch(object, ({ data }) => void (data.colour = 'red'))],
  })
  let version = 1
  function painted(colour) {
    const object = item('shared', version++, { data: { colour } })
    object.metadata.managedFields = [{ manager: `${colour}s`, fieldsV1: { 'f:data': { 'f:colour': {} } } }]
    return object
  }
  const { manager, logger, watch } = await lead([reds], [], (call) => {
    const red = painted('red')
    call.reply(200, red)
    watch.stream(['MODIFIED', red], ['MODIFIED', painted('blue')])
  })
  version++
  watch.stream(['ADDED', painted('blue')])
  const warning = await eventually(() => logger.lines.find(({ msg }) => msg.includes('fighting')) ?? expect.fail())
  expect(warning.msg).toContain('is fighting with the field manager blues over data.colour of ConfigMap default/shared')
  expect(await manager.context.registry.metrics()).toContain(
    'reckon_fights{controller="reds",object="ConfigMap default/shared",rival="blues"} 1',
  )
})
