/** Reads kubeconfig text. No message from here quotes a value, since any of them may be a credential. */
import { resolve, sep } from 'node:path'
import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import { CORE_SCHEMA, loadAll, mergeTag, YAMLException } from 'js-yaml'
import type { Access } from './access.js'

const MOST_ALIASES = 200

const EXEC_EXTENSION = 'client.authentication.k8s.io/exec'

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
  /** What its relative paths start from. */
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
  let documents: unknown[]
  try {
    documents = loadAll(content, { schema: CORE_SCHEMA.withTags(mergeTag), maxAliases: MOST_ALIASES })
  } catch (error) {
    const line = error instanceof YAMLException && error.mark ? ` at line ${error.mark.line + 1}` : ''
    const tooMany = error instanceof YAMLException && error.reason.includes('maxAliases')
    throw new Error(tooMany ? `it has over ${MOST_ALIASES} YAML aliases` : `it is not valid YAML in UTF-8${line}`)
  }
  const [document = {}, ...others] = documents.filter((each) => each !== null && each !== undefined)
  if (others.length > 0) throw new Error('it holds several YAML documents; list separate files in KUBECONFIG instead')
  if (!t.UnknownRecord.is(document)) throw new Error('it is not a kubeconfig, which is a YAML or JSON map')
  return { config: decode(Config, document, 'the kubeconfig'), folder }
}

/** As with kubectl, the first file to define a name wins. */
function find<Value>(
  files: readonly Kubeconfig[],
  section: 'cluster' | 'user' | 'context',
  name: string,
  codec: t.Decoder<unknown, Value>,
): { readonly entry: Value; readonly path: (file: string | null | undefined) => string | undefined } {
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

/** Touches no file and runs nothing, so that the result can be vetted first. */
export async function selectAccess(
  source: string,
  files: readonly Kubeconfig[],
  contextName?: string,
): Promise<Access> {
  const context = chosenContext(files, contextName)
  const server = find(files, 'cluster', context.cluster, Cluster)
  const login = context.user ? find(files, 'user', context.user, User) : undefined
  // The library's entry point takes most of a second to load; this module of it takes no time.
  const { newClusters, newUsers } = await import('@kubernetes/client-node/dist/config_types.js')
  const [parsed] = newClusters([{ name: 'chosen', cluster: server.entry }])
  const cluster = {
    server: server.entry.server,
    ...parsed,
    caFile: server.path(parsed?.caFile),
    disableCompression: server.entry['disable-compression'] ?? undefined,
    execConfig: server.entry.extensions?.find(({ name }) => name === EXEC_EXTENSION)?.extension,
  }
  if (login === undefined) return { source, cluster, user: {} }

  // The library would read `token-file` here and now, and does not know `tokenFile` or most of impersonation.
  const { 'token-file': otherTokenFile, exec, ...entry } = login.entry
  const user = {
    ...newUsers([{ name: 'chosen', user: entry }])[0],
    tokenFile: login.path(entry.tokenFile || otherTokenFile),
    certFile: login.path(entry['client-certificate']),
    keyFile: login.path(entry['client-key']),
    exec: exec
      ? { ...exec, command: (exec.command.includes(sep) && login.path(exec.command)) || exec.command }
      : undefined,
    impersonateUid: entry['as-uid'] ?? undefined,
    impersonateGroups: entry['as-groups'] ?? undefined,
    impersonateExtra: entry['as-user-extra'] ?? undefined,
  }
  return { source, cluster, user }
}
