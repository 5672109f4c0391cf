/** A real etcd and kube-apiserver on loopback, with a kubeconfig of their own. Also used by the benchmarks. */
import { type ChildProcess, execFile, spawn } from 'node:child_process'
import { generateKeyPairSync } from 'node:crypto'
import { once } from 'node:events'
import { closeSync, cpSync, mkdtempSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { Agent, request } from 'undici'
import { findProgram } from './binaries.js'

const ADMIN_TOKEN = 'admin-token'

const AGGREGATED_DISCOVERY = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList'

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await new Promise((resolve) => server.close(resolve))
  return port
}

/** Polls until `probe` gives something truthy without throwing. Real servers have no clock to advance. */
export async function eventually<Value>(probe: () => Value | Promise<Value>, timeout = 60_000) {
  const deadline = Date.now() + timeout
  for (;;) {
    try {
      const value = await probe()
      if (value) return value
      throw new Error(`Still false after ${timeout} ms: ${probe}`)
    } catch (error) {
      if (Date.now() > deadline) throw error
    }
    await sleep(50)
  }
}

export async function kill(child: ChildProcess | undefined, signal: NodeJS.Signals = 'SIGKILL') {
  if (child === undefined || child.exitCode !== null || child.signalCode !== null) return
  const exited = once(child, 'exit')
  child.kill(signal)
  await exited
}

export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>

export type ControlPlaneOptions = {
  /** Also runs the garbage collector and the namespace controller. */
  controllerManager?: boolean
  /** Records every write, for `writes()`. */
  audit?: boolean
  apiServerFlags?: string[]
}

export async function startControlPlane(options: ControlPlaneOptions = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-cluster-'))
  const [etcdPort, peerPort, port] = await Promise.all([freePort(), freePort(), freePort()])
  const url = `https://127.0.0.1:${port}`
  const etcdUrl = `http://127.0.0.1:${etcdPort}`
  const caFile = join(folder, 'certs', 'apiserver.crt')
  const children: ChildProcess[] = []
  const killAll = () => {
    for (const child of children) child.kill('SIGKILL')
  }
  process.once('exit', killAll)

  function write(name: string, content: string) {
    writeFileSync(join(folder, name), content)
    return join(folder, name)
  }

  /** Starts one of the control plane's programs, to be ended by `stop()`. */
  function launch(program: string, flags: string[]) {
    const log = openSync(join(folder, `${program}.log`), 'a')
    const child = spawn(findProgram(program) ?? program, flags, { cwd: folder, stdio: ['ignore', log, log] })
    closeSync(log)
    children.push(child)
    return child
  }

  function kubeconfigFor(name: string, user: object, server = url) {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'test',
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority': caFile } }],
      users: [{ name, user }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: name } }],
    }
    return write(`${name}.kubeconfig`, JSON.stringify(config))
  }

  const kubeconfig = kubeconfigFor('admin', { token: ADMIN_TOKEN })
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 })
  write('sa.key', privateKey.export({ type: 'pkcs1', format: 'pem' }).toString())
  write('tokens.csv', `${ADMIN_TOKEN},admin,1,system:masters\n`)
  write(
    'audit.json',
    JSON.stringify({
      apiVersion: 'audit.k8s.io/v1',
      kind: 'Policy',
      omitStages: ['RequestReceived'],
      rules: [
        { level: 'None', users: ['system:apiserver'] },
        { level: 'Metadata', verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
      ],
    }),
  )

  let dispatcher: Agent | undefined

  /** One request as the administrator, by a route that shares no code with the product. */
  async function api(method: string, path: string, body?: unknown, contentType = 'application/json', accept?: string) {
    dispatcher ??= new Agent({ connect: { ca: readFileSync(caFile) } })
    const response = await request(url + path, {
      dispatcher,
      method,
      reset: false,
      headers: { authorization: `Bearer ${ADMIN_TOKEN}`, 'content-type': contentType, 'user-agent': 'test', accept },
      body: body === undefined ? undefined : JSON.stringify(body),
    })
    const text = await response.body.text()
    return { code: response.statusCode, body: text.startsWith('{') ? JSON.parse(text) : text }
  }

  async function kubectl(args: string[], input?: string) {
    const flags = ['--kubeconfig', kubeconfig, '--cache-dir', join(folder, 'kubectl')]
    const running = promisify(execFile)(findProgram('kubectl') ?? 'kubectl', [...flags, ...args], {
      maxBuffer: 2 ** 30,
    })
    running.child.stdin?.end(input)
    return (await running).stdout
  }

  /**
   * Waits until discovery lists every CRD. `kubectl wait` fails on one that has no conditions yet. kubectl reads the
   * aggregated document and Reckon that of each version, and the server fills the two at different times.
   */
  async function crdsServed() {
    const { body } = await api('GET', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions')
    const wanted = body.items
      .filter(({ metadata }) => metadata.deletionTimestamp === undefined)
      .flatMap(({ spec: { group, versions, names } }) =>
        versions.filter(({ served }) => served).map(({ name }) => ({ group, version: name, plural: names.plural })),
      )
    for (const { group, version, plural } of wanted) {
      await eventually(async () =>
        (await api('GET', `/apis/${group}/${version}`)).body.resources.some(({ name }) => name === plural),
      )
    }
    await eventually(async () => {
      const { items } = (await api('GET', '/apis', undefined, undefined, AGGREGATED_DISCOVERY)).body
      return wanted.every(({ group, version, plural }) =>
        items
          .find(({ metadata }) => metadata.name === group)
          .versions.find((each) => each.version === version)
          .resources.some(({ resource }) => resource === plural),
      )
    })
  }

  let apiServer: ChildProcess | undefined
  async function startApiServer() {
    apiServer = launch('kube-apiserver', [
      `--etcd-servers=${etcdUrl}`,
      '--cert-dir=certs',
      `--secure-port=${port}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      '--token-auth-file=tokens.csv',
      '--authorization-mode=RBAC',
      '--service-cluster-ip-range=10.0.0.0/16',
      '--service-account-issuer=https://localhost',
      '--service-account-key-file=sa.key',
      '--service-account-signing-key-file=sa.key',
      '--disable-admission-plugins=ServiceAccount',
      ...(options.audit ? ['--audit-policy-file=audit.json', '--audit-log-path=audit.log'] : []),
      ...(options.apiServerFlags ?? []),
    ])
    await eventually(async () => {
      // Until the server is up its certificate may be half written, so none is kept.
      await dispatcher?.destroy()
      dispatcher = undefined
      return (await api('GET', '/readyz')).code === 200 && (await api('GET', '/api/v1/namespaces/default')).code === 200
    }, 120_000)
  }

  async function stop() {
    await dispatcher?.destroy()
    await Promise.all(children.map((child) => kill(child)))
    process.off('exit', killAll)
    rmSync(folder, { recursive: true, force: true })
  }

  const launchEtcd = () =>
    launch('etcd', [
      '--data-dir=etcd',
      '--unsafe-no-fsync',
      `--listen-client-urls=${etcdUrl}`,
      `--advertise-client-urls=${etcdUrl}`,
      `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
    ])
  let etcd = launchEtcd()

  /** Copies etcd's files, and gives the function that puts the copy back and starts both servers on it. */
  async function backUp() {
    const [data, copy] = [join(folder, 'etcd'), mkdtempSync(join(folder, 'backup-'))]
    // Paused, so that the copy is what a crash would have left.
    etcd.kill('SIGSTOP')
    await sleep(100)
    cpSync(data, copy, { recursive: true })
    etcd.kill('SIGCONT')
    return async () => {
      await Promise.all([kill(apiServer), kill(etcd)])
      rmSync(data, { recursive: true })
      renameSync(copy, data)
      etcd = launchEtcd()
      await startApiServer()
    }
  }

  await startApiServer().catch(async (cause) => {
    const log = readFileSync(join(folder, 'kube-apiserver.log'), 'utf8').slice(-2000)
    await stop()
    throw new Error(`kube-apiserver did not start:\n${log}`, { cause })
  })
  if (options.controllerManager) {
    launch('kube-controller-manager', [
      `--kubeconfig=${kubeconfig}`,
      '--secure-port=0',
      '--leader-elect=false',
      '--kube-api-qps=10000',
      '--kube-api-burst=10000',
      '--controllers=garbage-collector-controller,namespace-controller',
    ])
  }

  return {
    url,
    etcdUrl,
    folder,
    caFile,
    kubeconfig,
    kubeconfigFor,
    api,
    kubectl,
    crdsServed,
    launch,
    stop,
    startApiServer,
    backUp,
    killApiServer: () => kill(apiServer),
    /** The audit log's entries so far, oldest first. */
    writes: () =>
      readFileSync(join(folder, 'audit.log'), 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
  }
}
