/** Downloads each chart once, for all the clusters that get it. Credentials reach Helm in files. */

import { mkdir, readdir, readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { LRUCache } from 'lru-cache'
import { MINUTE, SECOND } from '../../core/codecs/duration.js'
import { digestOf } from '../../core/recipes/metadata.js'
import { HandlerError, messageOf } from '../../core/thrown.js'
import { MEBIBYTE } from '../../core/yaml/limits.js'
import type { Chart } from '../../policies/addons/features/helm/declarations.js'
import { type Access, basicAuth, hostOf } from './credentials.js'
import type { Helm, Workspace } from './program.js'

const LARGEST_CHART = 20 * MEBIBYTE
const ALL_CHARTS = 128 * MEBIBYTE
/** A range is looked up again after this, and a failure after the shorter time. */
const RANGE_LIFETIME = 10 * MINUTE
const FAILURE_LIFETIME = 5 * SECOND
const EXACT_VERSION = /^v?\d+\.\d+\.\d+([-+][-+\w.]+)?$/

async function fromRegistry({ write }: Workspace, chart: Chart, { login }: Access): Promise<string[]> {
  const host = hostOf(chart.repository)
  const entry = login && { auth: basicAuth(login), identitytoken: login.identityToken }
  const auths = entry ? { [host === 'docker.io' ? 'https://index.docker.io/v1/' : host]: entry } : {}
  await write('registry.json', JSON.stringify({ auths }))
  return [...(chart.plainHttp ? ['--plain-http'] : []), '--', `${chart.repository}/${chart.name}`]
}

async function fromRepository(
  { write, run }: Workspace,
  chart: Chart,
  { login }: Access,
  caFile?: string,
): Promise<string[]> {
  const { username, password } = login ?? {}
  const entry = {
    name: 'charts',
    url: chart.repository,
    username,
    password,
    caFile,
    insecure_skip_tls_verify: chart.insecure,
    pass_credentials_all: chart.passCredentials,
  }
  await write('repositories.json', JSON.stringify({ repositories: [entry] }))
  await run(['repo', 'update'], { explainsOnStdout: true })
  return ['--', `charts/${chart.name}`]
}

async function pull(workspace: Workspace, chart: Chart, access: Access): Promise<Uint8Array> {
  const caFile = access.ca === undefined ? undefined : await workspace.write('ca.crt', access.ca)
  const source = await (chart.repository.startsWith('oci://') ? fromRegistry : fromRepository)(
    workspace,
    chart,
    access,
    caFile,
  )
  const destination = join(workspace.folder, 'pulled')
  await mkdir(destination)
  const trust = [...(caFile ? [`--ca-file=${caFile}`] : []), ...(chart.insecure ? ['--insecure-skip-tls-verify'] : [])]
  const keyring =
    access.keyring === undefined
      ? undefined
      : await workspace.write('keyring.gpg', Buffer.from(access.keyring, 'base64'))
  const proof = keyring ? ['--verify', `--keyring=${keyring}`] : []
  await workspace.run([
    'pull',
    `--version=${chart.version}`,
    `--destination=${destination}`,
    ...trust,
    ...proof,
    ...source,
  ])
  const name = (await readdir(destination)).find((each) => !each.endsWith('.prov')) ?? ''
  const file = join(destination, name)
  if ((await stat(file)).size > LARGEST_CHART) throw new Error(`It is larger than ${LARGEST_CHART / MEBIBYTE} MiB.`)
  return readFile(file)
}

/** A server may echo what it was sent. */
function explain(error: unknown, { repository, name, version, keyring }: Chart, { login }: Access): HandlerError {
  if (error instanceof HandlerError && error.reason === 'ProgramMissing') return error
  const secrets = login ? [basicAuth(login), login.password, login.identityToken] : []
  const said = secrets.reduce<string>(
    (text, secret) => (secret ? text.replaceAll(secret, '(redacted)') : text),
    messageOf(error),
  )
  return new HandlerError(
    'ChartUnavailable',
    `${name} ${version} cannot be fetched${keyring ? ' with verified provenance' : ''} from ${repository}: ${said}`,
  )
}

export type Charts = (chart: Chart, access: Access, stopping: AbortSignal) => Promise<Uint8Array>

export function chartCache(helm: Helm): Charts {
  const downloads = new LRUCache<string, Promise<Uint8Array>>({ maxSize: ALL_CHARTS })
  return (chart, access, stopping) => {
    // What the credentials are is part of the key, so that nobody gets a chart that their own would not fetch.
    const key = digestOf({ ...chart, credentials: access.login, ca: access.ca, keyring: access.keyring })
    const known = downloads.get(key)
    if (known) return known
    const download = helm
      .inWorkspace(stopping, (workspace) => pull(workspace, chart, access))
      .catch((error) => Promise.reject(explain(error, chart, access)))
    downloads.set(key, download, { size: 1024 })
    const ttl = EXACT_VERSION.test(chart.version) ? 0 : RANGE_LIFETIME
    download.then(
      (archive) => downloads.set(key, Promise.resolve(archive), { size: archive.length + 1024, ttl }),
      () => downloads.set(key, download, { size: 1024, ttl: FAILURE_LIFETIME }),
    )
    return download
  }
}
