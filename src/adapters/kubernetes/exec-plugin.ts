/**
 * Runs a credential plugin. The runner in @kubernetes/client-node sets no KUBERNETES_EXEC_INFO, cannot be told of a
 * 401, and never ends a plugin that hangs.
 */

import { type ExecFileException, execFile } from 'node:child_process'
import * as E from 'fp-ts/lib/Either.js'
import { fieldOf, type Json } from '../../util/json.js'
import { parseYaml } from '../../util/yaml/manifests.js'
import type { ClusterEntry, ExecEntry } from './access.js'
import { textOf } from './response-fields.js'

export type PluginCredential = {
  readonly token?: string
  readonly cert?: string
  readonly key?: string
  /** On the clock of `Date.now()`. */
  readonly expiresAt: number
}

type Run = {
  readonly cluster: ClusterEntry
  readonly ca: string | undefined
  readonly timeout: number
  readonly signal: AbortSignal
}

function environmentOf(plugin: ExecEntry, { cluster, ca }: Run): NodeJS.ProcessEnv {
  const clusterInfo = {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster.proxyUrl,
    'disable-compression': cluster.disableCompression,
    config: cluster.execConfig,
  }
  const info = {
    apiVersion: plugin.apiVersion ?? 'client.authentication.k8s.io/v1',
    kind: 'ExecCredential',
    spec: { interactive: false, cluster: plugin.provideClusterInfo ? clusterInfo : undefined },
  }
  const own = Object.fromEntries(plugin.env?.map(({ name, value }) => [name, value]) ?? [])
  return { ...process.env, ...own, KUBERNETES_EXEC_INFO: JSON.stringify(info) }
}

/** Node's own message is left out: it quotes the arguments, which may hold a client secret. */
function describeExit(plugin: ExecEntry, error: ExecFileException, stderr: string): string {
  if (error.code === 'ENOENT') return `was not found${plugin.installHint ? `. ${plugin.installHint.trim()}` : ''}`
  if (error.killed) return 'did not finish in time'
  const said = stderr.trim().slice(-500)
  return `failed (${error.code ?? error.signal})${said && `: ${said}`}`
}

export async function runPlugin(plugin: ExecEntry, run: Run): Promise<PluginCredential> {
  const problem = (what: string) => new Error(`the credential plugin ${plugin.command} ${what}`)
  const output = await new Promise<string>((resolve, reject) => {
    const { timeout, signal } = run
    const options = { env: environmentOf(plugin, run), timeout, signal, killSignal: 'SIGKILL' as const }
    const child = execFile(plugin.command, plugin.args ?? [], options, (error, stdout, stderr) =>
      error ? reject(problem(describeExit(plugin, error, stderr))) : resolve(stdout),
    )
    child.stdin?.end()
    // A plugin may leave an agent running that has inherited its stderr, which would then never close.
    child.once('exit', (code) => code === 0 && child.stderr?.destroy())
  })
  const status = fieldOf(E.getOrElse((): Json => null)(parseYaml(output, plugin.command)), 'status')
  const token = textOf(status, 'token')
  const cert = textOf(status, 'clientCertificateData')
  const key = textOf(status, 'clientKeyData')
  if (!token && !(cert && key)) throw problem('printed no ExecCredential with a token or a certificate and key')
  const expiresAt = Date.parse(textOf(status, 'expirationTimestamp') ?? '') || Number.POSITIVE_INFINITY
  return { token, cert, key, expiresAt }
}
