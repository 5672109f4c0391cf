import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { findProgram } from '../test/support/binaries.js'
import { type ControlPlane, eventually, startControlPlane } from '../test/support/control-plane.js'
import { alternate, compare } from './support/compare.js'

const [OBJECTS, NAMESPACES, RUNS] = [10_000, 20, 7]

const RECKON = 'dist/cli/main.js'

function deployment(number: number) {
  const labels = { app: `app-${number}` }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'app:1' }] } }
  return { metadata: { name: labels.app, labels }, spec: { replicas: 1, selector: { matchLabels: labels }, template } }
}

async function create(cluster: ControlPlane, path: string, object: object): Promise<void> {
  const { code, body } = await cluster.api('POST', path, object)
  if (code !== 201) throw new Error(`${path}: ${body.message}`)
}

async function fill(cluster: ControlPlane): Promise<void> {
  const crds = execFileSync(process.execPath, [RECKON, 'manifests', '--policy', 'usage', '--only', 'crds'])
  await cluster.kubectl(['apply', '-f', '-'], String(crds))
  await eventually(() => cluster.kubectl(['apply', '-f', 'examples/usage/config.yaml']))
  const fillNamespace = async (_: unknown, team: number) => {
    const labels = { 'billing.example/metered': 'true', 'billing.example/team': `team-${team}` }
    await create(cluster, '/api/v1/namespaces', { metadata: { name: `team-${team}`, labels } })
    for (let number = team; number < OBJECTS; number += NAMESPACES)
      await create(cluster, `/apis/apps/v1/namespaces/team-${team}/deployments`, deployment(number))
  }
  await Promise.all(Array.from({ length: NAMESPACES }, fillNamespace))
}

/** From the start of the process to its end, with its whole output read. */
async function timeOf(program: string, args: string[], ending: RegExp) {
  const start = performance.now()
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore'] })
  let tail = ''
  child.stdout.on('data', (chunk: Buffer) => {
    tail = tail.slice(-200) + chunk.subarray(-200)
  })
  const [code] = await once(child, 'close')
  if (code !== 0 || !ending.test(tail)) throw new Error(`${args.join(' ')} exited with ${code} after: ${tail}`)
  return { seconds: (performance.now() - start) / 1000 }
}

export async function run(): Promise<void> {
  const cluster = await startControlPlane()
  try {
    await fill(cluster)
    const kubeconfig = ['--kubeconfig', cluster.kubeconfig]
    const get = [
      'get',
      'deployments',
      '-A',
      '-o',
      'json',
      '--cache-dir',
      join(cluster.folder, 'kubectl'),
      ...kubeconfig,
    ]
    const plan = [RECKON, 'plan', '--live', '--policy', 'usage', ...kubeconfig]
    const results = await alternate(RUNS, {
      Reckon: () => timeOf(process.execPath, plan, new RegExp(`Plan: ${OBJECTS} to create`)),
      kubectl: () => timeOf(findProgram('kubectl') ?? 'kubectl', get, /"kind": "List"/),
    })
    compare(results, 'kubectl', 'seconds', 'Seconds to plan the metering of 10,000 Deployments, or to get them', {
      atMost: 1,
    })
  } finally {
    await cluster.stop()
  }
}
