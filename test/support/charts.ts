/** Charts on loopback, behind TLS and a password. Also used by the benchmarks. */
import { type ChildProcess, execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { connect } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { create } from 'tar'
import { findProgram } from './binaries.js'
import { keyPair } from './certificates.js'
import { eventually, freePort, kill } from './control-plane.js'

export const LOGIN = { username: 'reader', password: 'chart-password' }
const BCRYPT_OF_PASSWORD = '$2b$04$abcdefghijklmnopqrstuubzmqp5EzLYg3GipgFEqG9XNQjgvcL7e'
export const BASIC = btoa(`${LOGIN.username}:${LOGIN.password}`)

/** Its upgrades hang in a hook for as long as a ConfigMap `stall` is there, since no Job runs on a bare API server. */
const siteChart = (version) => ({
  'Chart.yaml': `apiVersion: v2\nname: site\nversion: ${version}\nappVersion: "7.10"\nicon: https://example.com/site.png`,
  'values.yaml': 'greeting: hello\nport: 80',
  'crds/gadgets.yaml': JSON.stringify({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'gadgets.example.dev', labels: { version } },
    spec: {
      group: 'example.dev',
      scope: 'Namespaced',
      names: { kind: 'Gadget', plural: 'gadgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  }),
  'templates/all.yaml': `
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  labels:
data: { greeting: {{ .Values.greeting | quote }}, version: {{ .Chart.Version | quote }} }
---
apiVersion: v1
kind: Secret
metadata: { name: {{ .Release.Name }} }
stringData: { generated: {{ randAlphaNum 20 | quote }} }
---
apiVersion: v1
kind: Service
metadata: { name: {{ .Release.Name }} }
spec: { ports: [{ port: {{ .Values.port }} }] }
---
apiVersion: example.dev/v1
kind: Gadget
metadata: { name: {{ .Release.Name }} }`,
  'templates/hook.yaml': `{{ if lookup "v1" "ConfigMap" .Release.Namespace "stall" }}
apiVersion: batch/v1
kind: Job
metadata: { name: stall, annotations: { helm.sh/hook: pre-upgrade } }
spec: { template: { spec: { restartPolicy: Never, containers: [{ name: wait, image: none }] } } }
{{ end }}`,
})

const VERSIONS = ['1.0.0', '1.1.0']

/** An HTTP repository with two versions of the chart `site`, and a `helm` that notes how it is run. */
export async function serveCharts() {
  const folder = mkdtempSync(join(tmpdir(), 'reckon-charts-'))
  function write(name, content, mode?) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content, { mode })
    return join(folder, name)
  }
  const [pair, requests] = [keyPair('charts'), [] as string[]]
  const caFile = write('ca.crt', pair.cert)
  for (const version of VERSIONS) {
    for (const [name, text] of Object.entries(siteChart(version))) write(`site/${name}`, text)
    create({ sync: true, gzip: true, cwd: folder, file: join(folder, `site-${version}.tgz`) }, ['site'])
  }
  const site = VERSIONS.map((version) => ({ apiVersion: 'v2', name: 'site', version, urls: [`site-${version}.tgz`] }))
  write('index.yaml', JSON.stringify({ apiVersion: 'v1', entries: { site } }))
  const server = createServer(pair, ({ url, headers }, response) => {
    requests.push(url)
    if (headers.authorization !== `Basic ${BASIC}`) response.writeHead(401).end()
    else response.end(readFileSync(join(folder, url)))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  const program = findProgram('helm')
  const log = write('runs', '')
  const helm = async (...args) =>
    (await promisify(execFile)(program, args, { env: { HOME: folder }, cwd: folder })).stdout
  let registry: ChildProcess | undefined

  return {
    url: `https://127.0.0.1:${server.address().port}`,
    caFile,
    requests,
    helm,
    notingHelm: write('bin/helm', `#!/bin/sh\necho "$$ $*" >>'${log}'\nexec '${program}' "$@"\n`, 0o755),
    runs: () =>
      readFileSync(log, 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => ({ pid: Number.parseInt(line, 10), command: line.split(' ')[1], line })),
    /** The Secrets `login` and `ca`. */
    secretsIn: (namespace) =>
      Object.entries({ login: LOGIN, ca: { 'ca.crt': pair.cert } }).map(([name, stringData]) => ({
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { namespace, name },
        stringData,
      })),

    /** Starts docker-registry with the first version in it, and gives its host and a Docker configuration for it. */
    async startRegistry() {
      const port = await freePort()
      const host = `127.0.0.1:${port}`
      const settings = {
        version: '0.1',
        storage: { inmemory: {} },
        http: { addr: host, tls: { certificate: caFile, key: write('tls.key', pair.key) } },
        auth: { htpasswd: { realm: 'charts', path: write('htpasswd', `${LOGIN.username}:${BCRYPT_OF_PASSWORD}\n`) } },
      }
      const flags = ['serve', write('registry.yaml', JSON.stringify(settings))]
      registry = spawn(findProgram('docker-registry'), flags, { stdio: 'ignore', env: {} })
      await eventually(async () => {
        const socket = connect(port, '127.0.0.1')
        return (await once(socket, 'connect')) && socket.destroy()
      })
      const config = JSON.stringify({ auths: { [host]: { auth: BASIC } } })
      const access = [`--ca-file=${caFile}`, `--registry-config=${write('docker.json', config)}`]
      await helm('push', 'site-1.0.0.tgz', `oci://${host}/charts`, ...access)
      return { host, config }
    },

    async stop() {
      server.close()
      server.closeAllConnections()
      await kill(registry)
      rmSync(folder, { recursive: true })
    },
  }
}
