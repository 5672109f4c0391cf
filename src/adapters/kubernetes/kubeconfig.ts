/** Reads kubeconfig text. No message from here quotes a value, since any of them may be a credential. */
import { resolve, sep } from 'node:path'
import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import { parseYamlDocuments } from '../../util/yaml/manifests.js'
import type { Access, ClusterEntry, UserEntry } from './access.js'

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec'

/** kubectl reads `null` as it reads a missing field. */
const optional = <Codec extends t.Mixed>(codec: Codec) => t.union([codec, t.null, t.undefined])
const text = optional(t.string)
const texts = optional(t.array(t.string))

const Cluster = t.type({
  server: t.string,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': optional(t.boolean),
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': optional(t.boolean),
  extensions: optional(t.array(t.type({ name: t.string, extension: t.unknown }))),
})

const User = t.type({
  token: text,
  tokenFile: text,
  'token-file': text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': texts,
  'as-user-extra': optional(t.record(t.string, t.array(t.string))),
  'auth-provider': optional(t.type({ name: t.string })),
  exec: optional(
    t.type({
      command: t.string,
      args: texts,
      env: optional(t.array(t.type({ name: t.string, value: t.string }))),
    }),
  ),
})

const Context = t.type({ cluster: t.string, user: text })

/** Entries are checked only when chosen: a broken context that nobody uses stops nothing. */
const entries = optional(t.array(t.intersection([t.type({ name: t.string }), t.UnknownRecord])))
const Config = t.type({ 'current-context': text, clusters: entries, users: entries, contexts: entries })

export type Kubeconfig = {
  readonly config: t.TypeOf<typeof Config>
  /** The folder that its relative paths start from. */
  readonly folder: string
}

function decode<Value>(codec: t.Decoder<unknown, Value>, value: unknown, where: string): Value {
  const decoded = codec.decode(value)
  if (E.isRight(decoded)) return decoded.right
  const steps = decoded.left[0]?.context ?? []
  const isField = (at: number) => {
    const parent = steps[at - 1]?.type
    return parent instanceof t.InterfaceType || parent instanceof t.ArrayType
  }
  const path = steps.filter((_step, at) => isField(at)).map(({ key }) => key)
  throw new Error(`${path.length > 0 ? `${path.join('.')} in ` : ''}${where} is missing or has the wrong type`)
}

export function parseKubeconfig(content: string, folder: string): Kubeconfig {
  const documents = parseYamlDocuments(content, 'kubeconfig')
  if (E.isLeft(documents)) throw new Error(documents.left.replace(/^kubeconfig:(\d+)/, 'line $1'))
  const [document = {}, ...others] = documents.right
  if (others.length > 0) throw new Error('it holds several YAML documents; list separate files in KUBECONFIG instead')
  if (!t.UnknownRecord.is(document)) throw new Error('it is not a kubeconfig, which is a YAML or JSON map')
  return { config: decode(Config, document, 'the kubeconfig'), folder }
}

/** An entry, and how to resolve the paths in it. */
type Found<Entry> = { readonly entry: Entry; path(file: string | null | undefined): string | undefined }

/** As with kubectl, the first file to define a name wins. */
function find<Value>(
  files: readonly Kubeconfig[],
  section: 'cluster' | 'user' | 'context',
  name: string,
  codec: t.Decoder<unknown, Value>,
): Found<Value> {
  for (const { config, folder } of files) {
    const found = config[`${section}s`]?.find((each) => each.name === name)
    if (found === undefined) continue
    const entry = decode(codec, found[section] ?? {}, `${section} "${name}"`)
    return { entry, path: (file) => (file ? resolve(folder, file) : undefined) }
  }
  throw new Error(`it has no ${section} "${name}"`)
}

function chosenContext(files: readonly Kubeconfig[], requested: string | undefined): t.TypeOf<typeof Context> {
  const name = requested || files.map(({ config }) => config['current-context']).find(Boolean)
  if (!name) throw new Error('it sets no current-context, and no context was named')
  return find(files, 'context', name, Context).entry
}

const clusterEntry = ({ entry, path }: Found<t.TypeOf<typeof Cluster>>): ClusterEntry => ({
  server: entry.server.replace(/\/$/, ''),
  caData: entry['certificate-authority-data'] ?? undefined,
  caFile: path(entry['certificate-authority']),
  skipTLSVerify: entry['insecure-skip-tls-verify'] === true,
  tlsServerName: entry['tls-server-name'] ?? undefined,
  proxyUrl: entry['proxy-url'] ?? undefined,
  disableCompression: entry['disable-compression'] ?? undefined,
  execConfig: entry.extensions?.find(({ name }) => name === EXEC_EXTENSION)?.extension,
})

const userEntry = ({ entry: { exec, ...entry }, path }: Found<t.TypeOf<typeof User>>): UserEntry => ({
  token: entry.token ?? undefined,
  tokenFile: path(entry.tokenFile || entry['token-file']),
  certData: entry['client-certificate-data'] ?? undefined,
  certFile: path(entry['client-certificate']),
  keyData: entry['client-key-data'] ?? undefined,
  keyFile: path(entry['client-key']),
  username: entry.username ?? undefined,
  password: entry.password ?? undefined,
  exec: exec ? { ...exec, command: (exec.command.includes(sep) && path(exec.command)) || exec.command } : undefined,
  authProvider: entry['auth-provider'] ?? undefined,
  impersonateUser: entry.as ?? undefined,
  impersonateUid: entry['as-uid'] ?? undefined,
  impersonateGroups: entry['as-groups'] ?? undefined,
  impersonateExtra: entry['as-user-extra'] ?? undefined,
})

/** kubectl takes a server without a scheme for plain HTTP. That would drop any settings for TLS and any credentials. */
function withScheme(cluster: ClusterEntry, user: UserEntry): ClusterEntry {
  const { server, caData, caFile, skipTLSVerify, tlsServerName } = cluster
  const needsTls = [caData, caFile, skipTLSVerify, tlsServerName, ...Object.values(user)].some(Boolean)
  return server.includes('://') ? cluster : { ...cluster, server: `${needsTls ? 'https' : 'http'}://${server}` }
}

/** Reads no file and runs no plugin, so that the caller can first check whether the kubeconfig may use those. */
export function selectAccess(source: string, files: readonly Kubeconfig[], contextName?: string): Access {
  const context = chosenContext(files, contextName)
  const cluster = clusterEntry(find(files, 'cluster', context.cluster, Cluster))
  // As with kubectl, a context whose user is not defined has no credentials.
  const hasUser = files.some(({ config }) => config.users?.some(({ name }) => name === context.user))
  const user = context.user && hasUser ? userEntry(find(files, 'user', context.user, User)) : {}
  return { source, cluster: withScheme(cluster, user), user }
}
