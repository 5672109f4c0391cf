import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import * as t from 'io-ts'
import {
  ConfigMap,
  defineController,
  defineEffect,
  defineOperator,
  defineValidatingWebhook,
  deny,
  handle,
  Secret,
} from 'kube-reckon'
import { createManager } from 'kube-reckon/manager'
import { Registry } from 'prom-client'
import { Agent, request } from 'undici'
import { describe, expect, onTestFinished, test } from 'vitest'
import { kubeconfigFile, listen, mockServer, page, scratchFolder, status } from '../kubernetes/mock-server.js'
import { QUICK } from '../kubernetes/support.js'
import { eventually } from '../support/control-plane.js'
import { memoryLogger } from './support.js'

const work = defineEffect({ name: 'work', input: t.string })

const worker = defineController({
  name: 'worker',
  for: ConfigMap,
  writes: [work],
  reconcile: ({ key }) => [work(key.name)],
})

const ITEM = { metadata: { namespace: 'default', name: 'a', uid: 'u', resourceVersion: '1' } }

/** A cluster with one ConfigMap, in which every write of a Lease succeeds. */
async function mockCluster() {
  const leases = []
  const state = { refusesLists: false }
  const server = await mockServer((call) => {
    if (call.query.watch) return call.stream()
    if (call.method === 'GET' && state.refusesLists) return call.reply(403, status(403, 'Forbidden', 'not for you'))
    if (call.method === 'GET') return call.reply(200, page('1', call.path.endsWith('configmaps') ? [ITEM] : []))
    const lease = JSON.parse(call.body)
    leases.push({ ...lease, metadata: { ...lease.metadata, resourceVersion: String(leases.length + 2) } })
    return call.reply(200, leases.at(-1))
  })
  return { ...server, leases, state, kubeconfig: kubeconfigFile({ server: server.url }) }
}

/** The one call of `work` lasts until `finish`. */
async function setUp(options = {}) {
  const cluster = await mockCluster()
  const calls = []
  const real = (_name, { signal }) => new Promise((finish) => calls.push({ signal, finish }))
  const operator = defineOperator({ name: 'Work Shop', controllers: [worker], handlers: [handle(work, { real })] })
  const logger = memoryLogger()
  const manager = await createManager({ operator, kubeconfig: cluster.kubeconfig, logger, timing: QUICK, ...options })
  const stopping = new AbortController()
  const stop = () => stopping.abort()
  function run() {
    const running = manager.run(stopping.signal)
    const settled = running.catch(() => {})
    onTestFinished(async () => {
      for (const { finish } of calls) finish(null)
      stop()
      await settled
    })
    return running
  }
  return { cluster, manager, logger, run, stop, call: () => eventually(() => calls[0]) }
}

async function mount(handler) {
  const { port } = await listen(createServer(handler))
  return async (path) => {
    const response = await fetch(`http://127.0.0.1:${port}${path}`)
    return Object.assign([response.status, await response.text()], { headers: response.headers })
  }
}

describe('start and stop', () => {
  test('the hooks run in order and share providers, and nothing is sent before run', async () => {
    const setups = []
    const { cluster, manager } = await setUp({
      initializeProviders: async ({ podNamespace }) => ({ region: `region of ${podNamespace}` }),
      addToManager({ providers }, setup) {
        setups.push(setup)
        setup.add({ ...worker, name: providers.region.replaceAll(' ', '-') })
      },
    })
    expect(await manager.context.registry.metrics()).toContain('controller="region-of-work-shop-system"')
    expect([cluster.sockets.size, manager.status()]).toEqual([0, { phase: 'new', shards: [], ports: {} }])
    expect(() => setups[0].add(worker)).toThrow(/once its hooks have returned/)
    await expect(setUp({ initializeProviders: () => Promise.reject(new Error('no cloud')) })).rejects.toThrow(
      'no cloud',
    )
  })

  test('a stop ends the tasks in order, waits for the run under way, and only then releases the Lease', async () => {
    const order = []
    const task = (name) => async (signal) => {
      order.push(`start ${name}`)
      await once(signal, 'abort')
      order.push(`stop ${name}`)
    }
    const signalHandlers = process.listenerCount('SIGTERM')
    const { cluster, manager, run, stop, call } = await setUp({
      leaderElection: { identity: 'me' },
      addToManager(_context, { addTask }) {
        addTask(task('leader'), { leaderOnly: true })
        addTask(task('any'))
      },
    })
    const running = run()
    const { finish, signal } = await call()
    expect([manager.status().shards, process.listenerCount('SIGTERM')]).toEqual([[0], signalHandlers])
    stop()
    await eventually(() => order.length === 4)
    expect(order).toEqual(['start any', 'start leader', 'stop any', 'stop leader'])
    expect([signal.aborted, cluster.leases.at(-1).spec.holderIdentity]).toEqual([false, 'me'])

    finish(null)
    await running
    expect(cluster.leases.at(-1)).toMatchObject({ metadata: { name: 'work-shop' }, spec: { holderIdentity: '' } })
    await eventually(() => cluster.sockets.size === 0)
    await expect(manager.run()).rejects.toThrow('A manager runs once')
  })

  test('a stop that overruns is an error, and leaves the Lease to expire', async () => {
    const { cluster, run, stop, call } = await setUp({ leaderElection: { identity: 'me' }, stopTimeout: 20 })
    const running = run()
    const { signal } = await call()
    stop()
    await expect(running).rejects.toThrow('Work was still under way 20ms after the stop began.')
    expect([signal.aborted, cluster.leases.at(-1).spec.holderIdentity]).toEqual([true, 'me'])
  })

  test('a stop timeout of 0 waits for nothing', async () => {
    const { run, stop, call } = await setUp({ stopTimeout: 0 })
    const running = run()
    const { signal } = await call()
    stop()
    await running
    expect(signal.aborted).toBe(true)
  })

  test.each([false, true])('a deposed leader aborts its handlers (rejoin: %s)', async (rejoin) => {
    const { cluster, manager, run, call } = await setUp({ leaderElection: { rejoin } })
    const running = run()
    const { signal } = await call()
    const lease = cluster.leases.at(-1)
    const taken = {
      metadata: { ...lease.metadata, resourceVersion: '99' },
      spec: { ...lease.spec, holderIdentity: 'other' },
    }
    const watch = await eventually(() => cluster.watches().find(({ path }) => path.endsWith('leases')))
    watch.stream(['MODIFIED', taken])
    await once(signal, 'abort')
    if (!rejoin) await expect(running).rejects.toThrow('Lost Lease work-shop-system/work-shop')
    expect(manager.status()).toMatchObject({ phase: rejoin ? 'running' : 'stopped', shards: [] })
  })

  test('a task that fails stops the manager with its error', async () => {
    const addToManager = (_context, { addTask }) => addTask(() => Promise.reject(new Error('no disk')))
    const { run } = await setUp({ addToManager, stopTimeout: 0 })
    await expect(run()).rejects.toThrow('no disk')
  })

  test('a signal that came before run stops it cleanly', async () => {
    const { run, stop, cluster } = await setUp()
    stop()
    await run()
    expect(cluster.calls).toEqual([])
  })

  test('a port that is taken is one clear error', async () => {
    const { port } = await listen(createServer())
    const { run } = await setUp({ healthAddress: '127.0.0.1:0', metricsAddress: `127.0.0.1:${port}` })
    await expect(run()).rejects.toThrow(/^Cannot serve metrics: .*EADDRINUSE/)
  })

  test("a host's registry serves one manager at a time, and is left as it was", async () => {
    const registry = new Registry()
    const { run, stop } = await setUp({ registry })
    await expect(setUp({ registry })).rejects.toThrow('Give each manager a registry of its own')
    stop()
    await run()
    expect(registry.getMetricsAsArray()).toEqual([])
  })
})

test.each([
  [{ leaderElection: { leaseDuration: 10_000 } }, 'The lease duration (10s) must be above the renew deadline (10s).'],
  [{ leaderElection: { retryPeriod: 9000 } }, 'The renew deadline (10s) must be above 1.2 retry periods (9s).'],
  [{ leaderElection: { retryPeriod: 0 } }, 'The retry period must be above 0'],
  [{ leaderElection: { shards: 0 } }, 'The number of shards is a whole number from 1 to 256, not 0.'],
  [{ leaderElection: { name: 'No Good' } }, '"No Good" cannot be the name of a Lease.'],
  [{ workers: 0 }, 'The number of workers'],
  [{ syncPeriod: -1 }, 'The sync period cannot be negative.'],
  [{ watchNamespaces: ['a/b'] }, '"a/b" cannot be a namespace.'],
  [{ healthAddress: '8081' }, '"8081" cannot be the health address.'],
  [{ caches: [{ kind: Secret, byName: true }] }, 'The cache of Secret is limited, but Work Shop reads no such kind.'],
  [{ caches: [{ kind: 'ConfigMap', byName: true }] }, 'worker takes its keys from that kind'],
  [{ caches: [{ kind: 'ConfigMap', metadataOnly: true }] }, 'worker needs whole objects'],
  [{ caches: [{ kind: 'ConfigMap', selector: { matchLabels: { 'a b': 'c' } } }] }, 'not a valid label key'],
])('options that cannot work are refused: %j', async (options, message) => {
  await expect(setUp(options)).rejects.toThrow(message)
})

describe('probes', () => {
  test('they answer as those of controller-runtime do', async () => {
    const { manager } = await setUp({
      addToManager(_context, { addReadyCheck }) {
        addReadyCheck('disk', () => {})
        addReadyCheck('bank', () => Promise.reject(new Error('closed today')))
      },
    })
    const get = await mount(manager.handlers.all)
    const answers = {
      '/healthz': [200, 'ok'],
      '/healthz/?verbose': [200, '[+]ping ok\nhealthz check passed\n'],
      '/readyz?exclude=caches': [
        500,
        '[-]bank failed: reason withheld\n[+]caches excluded: ok\n[+]disk ok\nhealthz check failed\n',
      ],
      '/readyz?exclude=caches&exclude=bank': [200, 'ok'],
      '/healthz?verbose&exclude=x': [
        200,
        '[+]ping ok\nwarn: some health checks cannot be excluded: no matches for "x"\nhealthz check passed\n',
      ],
      '/readyz/disk': [200, 'ok'],
      '/readyz/bank': [500, 'internal server error: closed today\n'],
      '/readyz/constructor': [404, '404 page not found\n'],
    }
    for (const [path, answer] of Object.entries(answers)) expect([...(await get(path))], path).toEqual(answer)
    expect(Object.fromEntries((await get('/readyz')).headers)).toMatchObject({
      'content-type': 'text/plain; charset=utf-8',
      'x-content-type-options': 'nosniff',
    })
    expect((await get('/readyzz'))[0]).toBe(404)
  })

  test('it is not ready before its start, while a watch fails, or once it is stopping', async () => {
    const { cluster, manager, run, stop, call } = await setUp()
    const get = await mount(manager.handlers.probes)
    const why = async () => (await get('/readyz/caches'))[1]
    expect(await why()).toContain('The manager is new')
    cluster.state.refusesLists = true
    run()
    await eventually(async () => (await why()).includes('Cannot watch ConfigMap: not for you'))
    cluster.state.refusesLists = false
    await call()
    expect(await why()).toBe('ok')
    stop()
    expect(await why()).toContain('The manager is stopping')
  })
})

test("webhooks are served over TLS and on the host's server, and count in readiness and metrics", async () => {
  const refuse = defineValidatingWebhook({
    name: 'no.example.dev',
    for: ConfigMap,
    operations: ['CREATE'],
    review: () => deny('Not today'),
  })
  const { folder: certDir } = scratchFolder()
  const { manager, run } = await setUp({
    operator: defineOperator({ name: 'guard', webhooks: [refuse] }),
    webhookServer: { host: '127.0.0.1', port: 0, certDir },
  })
  const get = await mount(manager.handlers.all)
  run()
  expect((await get('/readyz/webhook'))[0]).toBe(500)
  const flags = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt -subj /CN=a'
  execFileSync('openssl', [...flags.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: certDir,
    stdio: 'pipe',
  })
  await eventually(async () => (await get('/readyz'))[0] === 200)

  const dispatcher = new Agent({ connect: { ca: readFileSync(`${certDir}/tls.crt`) } })
  onTestFinished(() => dispatcher.destroy())
  const { port } = await listen(createServer(manager.handlers.webhooks))
  const kind = { group: '', version: 'v1', kind: 'ConfigMap' }
  const body = JSON.stringify({ request: { uid: 'u', kind, operation: 'CREATE', object: ITEM } })
  for (const origin of [`https://127.0.0.1:${manager.status().ports.webhook}`, `http://127.0.0.1:${port}`]) {
    const reply = await request(origin + refuse.path, {
      dispatcher,
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    })
    expect((await reply.body.json()).response).toMatchObject({ allowed: false, status: { message: 'Not today' } })
  }
  const [, metrics] = await get('/metrics')
  expect(metrics).toContain(`controller_runtime_webhook_requests_total{webhook="${refuse.path}",code="200"} 2`)
  expect(metrics).toMatch(/^certwatcher_read_certificate_total [1-9]/m)
})

test('metrics show the run under way, and then its result', async () => {
  const { manager, run, call } = await setUp({ workers: 3 })
  const get = await mount(manager.handlers.metrics)
  const sample = async (name) =>
    Number(
      (await get('/metrics'))[1]
        .split('\n')
        .find((line) => line.startsWith(name))
        .split(' ')[1],
    )
  run()
  const { finish } = await call()
  expect(await sample('controller_runtime_active_workers{')).toBe(1)
  expect(await sample('controller_runtime_max_concurrent_reconciles{')).toBe(3)
  await eventually(async () => (await sample('workqueue_longest_running_processor_seconds{')) > 0)
  finish(null)
  await eventually(() => sample('controller_runtime_reconcile_total{controller="worker",result="success"}'))
  expect(await sample('workqueue_adds_total{name="worker",controller="worker"}')).toBe(1)
  expect(await sample('workqueue_depth{name="worker",controller="worker",priority="-100"}')).toBe(0)
  expect(await sample('workqueue_unfinished_work_seconds{')).toBe(0)
  expect(await sample('reckon_effects_total{controller="worker",type="work",outcome="done"}')).toBe(1)
  const buckets = (await get('/metrics'))[1].matchAll(/reconcile_time_seconds_bucket{le="(.*?)"/g)
  expect([...buckets].map(([, bound]) => bound).join(' ')).toBe(
    '0.005 0.01 0.025 0.05 0.1 0.15 0.2 0.25 0.3 0.35 0.4 0.45 0.5 0.6 0.7 0.8 0.9 1 1.25 1.5 1.75 2 2.5 3 3.5 4 4.5 5 6 7 8 9 10 15 20 25 30 40 50 60 +Inf',
  )
})
