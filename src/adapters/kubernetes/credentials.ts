import { X509Certificate } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import type { RequestOptions } from 'node:https'
import { createSecureContext } from 'node:tls'
import * as E from 'fp-ts/lib/Either.js'
import { messageOf } from '../../core/thrown.js'
import type { Access, KubeConfigLike, UserEntry } from './access.js'
import { runPlugin } from './exec-plugin.js'
import { type Outcome, unreachable, withErrorPrefix } from './failures.js'
import type { Settings } from './options.js'

export type Certificates = { readonly ca?: string; readonly cert?: string; readonly key?: string }

/** What requests authenticate with. They are resolved once, and used until they expire or the server refuses them. */
export type ResolvedCredentials = Certificates & {
  readonly authorization?: string
  /** On the clock of `Date.now()`. */
  readonly expiresAt: number
}

export const sameCertificates = (left: Certificates, right: Certificates): boolean =>
  left.ca === right.ca && left.cert === right.cert && left.key === right.key

const tokenFileOf = (user: UserEntry): string | undefined => user.tokenFile || user.authProvider?.config?.tokenFile

const basic = (pair: string): string => `Basic ${Buffer.from(pair).toString('base64')}`

async function readPem(field: string, data: string | undefined, file: string | undefined): Promise<string | undefined> {
  if (data) return Buffer.from(data, 'base64').toString()
  return file ? withErrorPrefix(field, () => readFile(file, 'utf8')) : undefined
}

async function checkCertificates({ ca, cert, key }: Certificates): Promise<void> {
  if (ca !== undefined)
    await withErrorPrefix('certificate-authority is no PEM certificate', async () => new X509Certificate(ca))
  if ((cert === undefined) !== (key === undefined)) throw new Error('client-certificate and client-key go together')
  if (cert === undefined) return
  await withErrorPrefix('client-certificate and client-key are no PEM pair', async () =>
    createSecureContext({ cert, key }),
  )
}

async function readTokenFile(file: string): Promise<string> {
  const token = (await withErrorPrefix('tokenFile', () => readFile(file, 'utf8'))).trim()
  if (!token) throw new Error(`tokenFile ${file} is empty`)
  return token
}

async function readAuthorization(user: UserEntry): Promise<string | undefined> {
  const [file, given] = [tokenFileOf(user), user.token?.trim()]
  // As in client-go, the file wins over the token if it can be read.
  const token = file ? await readTokenFile(file).catch((error) => given || Promise.reject(error)) : given
  if (token) return `Bearer ${token}`
  return user.username ? basic(`${user.username}:${user.password ?? ''}`) : undefined
}

/** What the kubeconfig and its files hold, with no plugin run and no provider asked. */
async function readStored({ cluster, user }: Access, settings: Settings): Promise<ResolvedCredentials> {
  const certificates = {
    ca: await readPem('certificate-authority', cluster.caData, cluster.caFile),
    cert: await readPem('client-certificate', user.certData, user.certFile),
    key: await readPem('client-key', user.keyData, user.keyFile),
  }
  await checkCertificates(certificates)
  const authorization = await readAuthorization(user)
  return { ...certificates, authorization, expiresAt: Date.now() + settings.credentialRefresh }
}

async function loadLibrary({ cluster, user }: Access): Promise<KubeConfigLike> {
  const { KubeConfig } = await import('@kubernetes/client-node')
  const library = new KubeConfig()
  library.loadFromClusterAndUser({ skipTLSVerify: false, ...cluster, name: 'cluster' }, { ...user, name: 'user' })
  return library
}

async function askLibrary(library: KubeConfigLike, stored: ResolvedCredentials): Promise<ResolvedCredentials> {
  const options: RequestOptions & { headers: Record<string, string> } = { headers: {} }
  await library.applyToHTTPSOptions(options)
  return {
    ...stored,
    authorization: options.headers.Authorization ?? options.headers.authorization ?? stored.authorization,
    cert: options.cert?.toString() ?? stored.cert,
    key: options.key?.toString() ?? stored.key,
  }
}

export class Authenticator {
  readonly #access: Access
  readonly #settings: Settings
  readonly #closing = new AbortController()
  #library: KubeConfigLike | undefined
  #stored: ResolvedCredentials
  #credentials: ResolvedCredentials | undefined
  #renewal: Promise<Outcome<ResolvedCredentials>> | undefined

  /** Rejects if a file that the kubeconfig names is missing or malformed. */
  static async open(access: Access, settings: Settings): Promise<Authenticator> {
    return new Authenticator(access, settings, await readStored(access, settings))
  }

  private constructor(access: Access, settings: Settings, stored: ResolvedCredentials) {
    this.#access = access
    this.#settings = settings
    this.#library = access.library
    this.#stored = stored
  }

  /** The current credentials, unless they have expired or were refused. */
  current(): ResolvedCredentials | undefined {
    return this.#credentials !== undefined && Date.now() < this.#credentials.expiresAt ? this.#credentials : undefined
  }

  /** Callers that arrive while a renewal is under way share its result. */
  renew(): Promise<Outcome<ResolvedCredentials>> {
    this.#renewal ??= this.#obtain()
      .then(
        (credentials) => {
          this.#credentials = credentials
          return E.right(credentials)
        },
        (error) => E.left(unreachable(`${this.#access.source}: ${messageOf(error)}`)),
      )
      .finally(() => {
        this.#renewal = undefined
      })
    return this.#renewal
  }

  /** Drops credentials that got a 401. The 401 may arrive after a renewal, and must not drop the newer ones. */
  refused(credentials: ResolvedCredentials): void {
    if (this.#credentials === credentials) this.#credentials = undefined
  }

  close(): void {
    this.#closing.abort()
  }

  async #obtain(): Promise<ResolvedCredentials> {
    const { cluster, user } = this.#access
    // A file may be unreadable in the middle of its rotation. What it last held still works, so that is used again.
    const stored = await readStored(this.#access, this.#settings).catch(() => ({
      ...this.#stored,
      expiresAt: Date.now() + this.#settings.firstBackoff,
    }))
    this.#stored = stored
    if (tokenFileOf(user)) return stored
    if (user.exec && stored.authorization === undefined && stored.cert === undefined) {
      const run = { cluster, ca: stored.ca, timeout: this.#settings.pluginTimeout, signal: this.#closing.signal }
      const { token, cert, key, expiresAt } = await runPlugin(user.exec, run)
      await checkCertificates({ cert, key })
      return { ca: stored.ca, cert, key, authorization: token && `Bearer ${token}`, expiresAt }
    }
    if (user.authProvider) this.#library ??= await loadLibrary(this.#access)
    return this.#library === undefined ? stored : askLibrary(this.#library, stored)
  }
}
