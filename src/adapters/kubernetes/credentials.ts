import { X509Certificate } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import type { RequestOptions } from 'node:https'
import { createSecureContext } from 'node:tls'
import * as E from 'fp-ts/lib/Either.js'
import { messageOf } from '../../core/thrown.js'
import type { Access, KubeConfigLike, UserEntry } from './access.js'
import { runPlugin } from './exec-plugin.js'
import { blaming, type Outcome, unreachable } from './failures.js'
import type { Settings } from './options.js'

export type Certificates = { readonly ca?: string; readonly cert?: string; readonly key?: string }

/** What requests present, worked out once and used until it expires or the server refuses it. */
export type Grant = Certificates & {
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
  return file ? blaming(field, () => readFile(file, 'utf8')) : undefined
}

async function checkCertificates({ ca, cert, key }: Certificates): Promise<void> {
  if (ca !== undefined)
    await blaming('certificate-authority is no PEM certificate', async () => new X509Certificate(ca))
  if ((cert === undefined) !== (key === undefined)) throw new Error('client-certificate and client-key go together')
  if (cert === undefined) return
  await blaming('client-certificate and client-key are no PEM pair', async () => createSecureContext({ cert, key }))
}

async function readAuthorization(user: UserEntry): Promise<string | undefined> {
  const file = tokenFileOf(user)
  const token = (file ? await blaming('tokenFile', () => readFile(file, 'utf8')) : user.token)?.trim()
  if (file && !token) throw new Error(`tokenFile ${file} is empty`)
  if (token) return `Bearer ${token}`
  return user.username ? basic(`${user.username}:${user.password ?? ''}`) : undefined
}

/** What the kubeconfig and its files hold, with no plugin run and no provider asked. */
async function readStored({ cluster, user }: Access, settings: Settings): Promise<Grant> {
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

async function askLibrary(library: KubeConfigLike, stored: Grant): Promise<Grant> {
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
  #stored: Grant
  #grant: Grant | undefined
  #renewal: Promise<Outcome<Grant>> | undefined

  /** Rejects if a file that the kubeconfig names is missing or malformed. */
  static async open(access: Access, settings: Settings): Promise<Authenticator> {
    return new Authenticator(access, settings, await readStored(access, settings))
  }

  private constructor(access: Access, settings: Settings, stored: Grant) {
    this.#access = access
    this.#settings = settings
    this.#library = access.library
    this.#stored = stored
  }

  /** The grant in force, if there is one. */
  current(): Grant | undefined {
    return this.#grant !== undefined && Date.now() < this.#grant.expiresAt ? this.#grant : undefined
  }

  /** All who ask meanwhile share one renewal. */
  renew(): Promise<Outcome<Grant>> {
    this.#renewal ??= this.#obtain()
      .then(
        (grant) => {
          this.#grant = grant
          return E.right(grant)
        },
        (error) => E.left(unreachable(`${this.#access.source}: ${messageOf(error)}`)),
      )
      .finally(() => {
        this.#renewal = undefined
      })
    return this.#renewal
  }

  /** A late 401 for an older grant leaves its successor alone. */
  refused(grant: Grant): void {
    if (this.#grant === grant) this.#grant = undefined
  }

  close(): void {
    this.#closing.abort()
  }

  async #obtain(): Promise<Grant> {
    const { cluster, user } = this.#access
    // A file may be caught halfway through its rotation, while what it held still works.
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
