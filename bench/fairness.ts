/** Times `reckon run` from outside, while it lists 20,000 objects and writes to each. The server is a loopback stub. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { median, verdict } from './support/measure.js'

const [OBJECTS, WRITE_TIME, RENEW_EVERY, ASK_EVERY] = [20_000, 2, 100, 20]

const DISCOVERY: Record<string, object> = {
  '/api/v1': { name: 'configmaps', kind: 'ConfigMap', namespaced: true },
  '/apis/coordination.k8s.io/v1': { name: 'leases', kind: 'Lease', namespaced: true },
}

const DATA = Object.fromEntries(Array.from({ length: 20 }, (_, line) => [`line-${line}`, 'x'.repeat(60)]))

class Stub {
  readonly delays = { 'A fresh change to its write': [] as number[], 'A renewal is late by': [] as number[] }
  /** When each object of the list was written to. */
  readonly backlog: number[] = []
  private version = 1
  private watch?: ServerResponse
  private renewedAt?: number
  private readonly changedAt = new Map<string, number>()

  change(): void {
    // Until the replica leads, a change waits for the election and not for the queue.
    if (this.backlog.length === 0) return
    // One at a time, or on a slow machine they would be a backlog of their own.
    if (this.delays['A fresh change to its write'].length < this.changedAt.size) return
    const name = `fresh-${this.changedAt.size}`
    this.changedAt.set(name, performance.now())
    this.publish(name)
  }

  async serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { pathname, searchParams: query } = new URL(request.url ?? '', 'http://stub')
    const body = await text(request)
    const reply = (value: object) => response.end(JSON.stringify(value))
    if (pathname in DISCOVERY) return reply({ resources: [DISCOVERY[pathname]] })
    const isConfigMap = pathname.includes('/configmaps')
    if (query.has('watch')) {
      if (isConfigMap) this.watch = response
      return response.flushHeaders()
    }
    if (request.method === 'GET') return reply(this.page(query, isConfigMap ? OBJECTS : 0))
    return reply(isConfigMap ? await this.label(pathname.split('/').at(-1) ?? '') : this.renew(JSON.parse(body)))
  }

  private page(query: URLSearchParams, total: number): object {
    const first = Number(query.get('continue'))
    const end = Math.min(total, first + (Number(query.get('limit')) || total))
    const items = Array.from({ length: end - first }, (_, at) => configMap(`old-${first + at}`, 1))
    return { metadata: { resourceVersion: '1', continue: end < total ? String(end) : undefined }, items }
  }

  private async label(name: string): Promise<object> {
    const changedAt = this.changedAt.get(name)
    if (changedAt === undefined) this.backlog.push(performance.now())
    else this.delays['A fresh change to its write'].push(performance.now() - changedAt)
    await sleep(WRITE_TIME)
    return this.publish(name, { seen: 'yes' })
  }

  private renew(lease: { metadata: object }): object {
    const now = performance.now()
    if (this.renewedAt) this.delays['A renewal is late by'].push(Math.max(0, now - this.renewedAt - RENEW_EVERY))
    this.renewedAt = now
    return { ...lease, metadata: { ...lease.metadata, resourceVersion: String(++this.version) } }
  }

  private publish(name: string, labels?: object): object {
    const object = configMap(name, ++this.version, labels)
    this.watch?.write(`${JSON.stringify({ type: labels ? 'MODIFIED' : 'ADDED', object })}\n`)
    return object
  }
}

function configMap(name: string, version: number, labels?: object): object {
  const metadata = { namespace: 'default', name, uid: name, resourceVersion: String(version), labels }
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: DATA }
}

async function listen(server: ReturnType<typeof createServer>): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return (server.address() as AddressInfo).port
}

function report(label: string, delays: readonly number[], atMost: number): void {
  const sorted = delays.toSorted((one, other) => one - other)
  const [p50, p99] = [median(sorted), sorted[Math.floor(sorted.length * 0.99)] ?? Number.NaN]
  const spread = `p50 ${p50.toFixed(1)}, p99 ${p99.toFixed(1)}`
  verdict(`${label}, in ms, ${sorted.length} times: ${spread}, longest`, sorted.at(-1) ?? Number.NaN, { atMost })
}

export async function run(): Promise<void> {
  const stub = new Stub()
  const [server, spare] = [createServer((...call) => void stub.serve(...call)), createServer()]
  const [port, healthPort] = [await listen(server), await listen(spare)]
  spare.close()
  const folder = mkdtempSync(join(tmpdir(), 'reckon-fairness-'))
  const kubeconfig = {
    'current-context': 'stub',
    clusters: [{ name: 'stub', cluster: { server: `http://127.0.0.1:${port}` } }],
    users: [{ name: 'stub', user: {} }],
    contexts: [{ name: 'stub', context: { cluster: 'stub', user: 'stub' } }],
  }
  writeFileSync(join(folder, 'kubeconfig'), JSON.stringify(kubeconfig))
  const flags = [
    ['--operator', 'bench/support/labeller.ts', '--kubeconfig', join(folder, 'kubeconfig'), '--log-level', 'error'],
    ['--health-addr', `127.0.0.1:${healthPort}`, '--leader-elect', '--leader-elect-retry-period', `${RENEW_EVERY}ms`],
  ].flat()
  const child = spawn(process.execPath, ['dist/cli/main.js', 'run', ...flags], { stdio: 'inherit' })
  const changing = setInterval(() => stub.change(), ASK_EVERY)
  const probes: [listing: number[], working: number[]] = [[], []]
  try {
    while (stub.backlog.length < OBJECTS) {
      if (child.exitCode !== null) throw new Error(`The operator exited with ${child.exitCode}.`)
      const [start, phase] = [performance.now(), probes[stub.backlog.length === 0 ? 0 : 1]]
      const answer = await fetch(`http://127.0.0.1:${healthPort}/healthz`).then(
        (response) => response.text(),
        () => undefined,
      )
      if (answer) phase.push(performance.now() - start)
      await sleep(ASK_EVERY)
    }
  } finally {
    clearInterval(changing)
    child.kill('SIGKILL')
    server.closeAllConnections()
    server.close()
    rmSync(folder, { recursive: true })
  }
  console.log(
    `The backlog of 20,000 took ${(((stub.backlog.at(-1) ?? 0) - (stub.backlog[0] ?? 0)) / 1000).toFixed(1)} s.`,
  )
  // Half of the kubelet's default timeout for a probe.
  const delays = { 'A probe while it lists': probes[0], 'A probe during the backlog': probes[1], ...stub.delays }
  for (const [label, each] of Object.entries(delays)) report(label, each, 500)
}
