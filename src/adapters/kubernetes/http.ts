/** One attempt at one HTTP request. */

import * as E from 'fp-ts/lib/Either.js'
import type { Dispatcher } from 'undici'
import type { ApiSuccess } from '../../core/ports.js'
import { messageOf } from '../../core/thrown.js'
import type { Access, UserEntry } from './access.js'
import { parseObject } from './answers.js'
import { Authenticator, type Grant, sameCertificates } from './credentials.js'
import { type Failure, NOT_LEADER, type Outcome, statusFailure, unreachable, withoutSecretData } from './failures.js'
import { kubeconfigOf } from './lent-kubeconfig.js'
import type { Settings } from './options.js'
import { openSockets, type Sockets } from './sockets.js'
import { type Bounds, Waits } from './waits.js'

export type Call = {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE'
  readonly path: string
  readonly accept?: string
  readonly body?: { readonly type: string; readonly text: string }
  readonly writesSecret?: boolean
  readonly mayWrite?: () => boolean
  /** Called as each attempt is written to its connection. */
  readonly onSent?: () => void
  /** Shown the first piece of a successful answer, while the rest is on its way. */
  readonly onHead?: (chunk: Buffer) => void
  /** Takes a successful answer piece by piece, in place of the reply's body. */
  readonly stream?: {
    opened(): void
    /** A failure ends the request with it. */
    received(chunk: Buffer): Failure | undefined
  }
}

/** `broken` is a connection that failed, as against one that we gave up on. */
export type HttpFailure = Failure & { readonly trouble?: 'broken' | 'oversized' }

type Answer = E.Either<HttpFailure, ApiSuccess>

/** Node writes header text as Latin-1, and the server reads it as UTF-8. */
const headerText = (text: string): string => Buffer.from(text).toString('latin1')

function impersonationHeaders(user: UserEntry): string[] {
  const repeat = (name: string, values: readonly (string | undefined)[] = []) =>
    values.flatMap((value) => (value ? [`impersonate-${name}`, headerText(value)] : []))
  return [
    ...repeat('user', [user.impersonateUser]),
    ...repeat('uid', [user.impersonateUid]),
    ...repeat('group', user.impersonateGroups),
    ...Object.entries(user.impersonateExtra ?? {}).flatMap(([key, values]) =>
      repeat(`extra-${encodeURIComponent(key)}`, values),
    ),
  ]
}

const isSuccess = (code: number): boolean => code >= 200 && code < 300

export class Http {
  readonly waits = new Waits()
  readonly settings: Settings
  readonly origin: string
  readonly #access: Access
  readonly #sockets: Sockets
  readonly #authenticator: Authenticator
  readonly #headers: readonly string[]

  static async open(access: Access, settings: Settings): Promise<Http> {
    return new Http(access, settings, await Authenticator.open(access, settings), await openSockets(access.cluster))
  }

  private constructor(access: Access, settings: Settings, authenticator: Authenticator, sockets: Sockets) {
    this.settings = settings
    this.origin = sockets.origin
    this.#access = access
    this.#sockets = sockets
    this.#authenticator = authenticator
    this.#headers = ['user-agent', headerText(settings.userAgent), ...impersonationHeaders(access.user)]
  }

  /** A 401 means that nothing was done, so the call goes once more if renewing gives other credentials. */
  async send(call: Call, bounds: Bounds): Promise<Answer> {
    const grant = await this.#grant(bounds)
    if (E.isLeft(grant)) return grant
    const answer = await this.#exchange(call, grant.right, bounds)
    if (E.isRight(answer) || answer.left.code !== 401) return answer

    this.#authenticator.refused(grant.right)
    const next = await this.#grant(bounds)
    if (E.isLeft(next)) return next
    const same = next.right.authorization === grant.right.authorization && sameCertificates(next.right, grant.right)
    return same ? answer : this.#exchange(call, next.right, bounds)
  }

  async kubeconfig(bounds: Bounds): Promise<Outcome<string>> {
    return E.map((grant: Grant) => kubeconfigOf(this.#access, grant))(await this.#grant(bounds))
  }

  async close(): Promise<void> {
    this.waits.close()
    this.#authenticator.close()
    await this.#sockets.close()
  }

  #grant(bounds: Bounds): Outcome<Grant> | Promise<Outcome<Grant>> {
    const current = this.#authenticator.current()
    if (current !== undefined) return E.right(current)
    return this.waits.run(`the source of credentials for ${this.origin}`, bounds, (settle) => {
      void this.#authenticator.renew().then(settle)
      return undefined
    })
  }

  #optionsOf({ method, path, accept = 'application/json', body }: Call, grant: Grant): Dispatcher.DispatchOptions {
    const headers = [...this.#headers, 'accept', accept]
    if (grant.authorization !== undefined) headers.push('authorization', grant.authorization)
    if (body !== undefined) headers.push('content-type', body.type)
    // Without `reset: false`, undici closes the connection after a DELETE that has a body.
    return { origin: this.origin, path: this.#sockets.prefix + path, method, headers, body: body?.text, reset: false }
  }

  #exchange(call: Call, grant: Grant, bounds: Bounds): Promise<Answer> {
    return this.waits.run(this.origin, bounds, (settle) => {
      const exchange = new Exchange(call, this.#sockets, this.settings, settle)
      try {
        this.#sockets.poolFor(grant).dispatch(this.#optionsOf(call, grant), exchange)
      } catch (error) {
        exchange.abandon(unreachable(`Cannot reach ${this.origin}: ${messageOf(error)}`))
      }
      return () => exchange.abandon()
    })
  }
}

/** undici's lowest interface, which spares a stream and an AbortController for each request. */
class Exchange implements Dispatcher.DispatchHandler {
  readonly #call: Call
  readonly #sockets: Sockets
  readonly #settings: Settings
  readonly #settle: (answer: Answer) => void
  readonly #chunks: Buffer[] = []
  readonly #began = performance.now()
  #controller: Dispatcher.DispatchController | undefined
  #over = false
  #sampled = false
  #code = 0
  #bytes = 0
  #retryAfter: string | undefined

  constructor(call: Call, sockets: Sockets, settings: Settings, settle: (answer: Answer) => void) {
    this.#call = call
    this.#sockets = sockets
    this.#settings = settings
    this.#settle = settle
  }

  abandon(failure?: HttpFailure): void {
    this.#finish(failure && E.left(failure))
    this.#controller?.abort(new Error('Abandoned'))
  }

  /** undici calls this with the connection made and no byte written: the last moment to hold a write back. */
  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller
    if (this.#over) this.abandon()
    else if (this.#call.mayWrite?.() === false) {
      this.#sampled = true
      this.abandon(NOT_LEADER)
    } else this.#call.onSent?.()
  }

  onResponseStart(_controller: unknown, code: number, headers: Record<string, string | string[] | undefined>): void {
    this.#code = code
    this.#retryAfter = headers['retry-after']?.toString()
    if (this.#call.stream === undefined || !isSuccess(code)) return
    this.#sample()
    this.#call.stream.opened()
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    if (this.#over) return
    const { stream } = this.#call
    const failure = stream !== undefined && isSuccess(this.#code) ? stream.received(chunk) : this.#keep(chunk)
    if (failure !== undefined) this.abandon(failure)
  }

  onResponseEnd(): void {
    this.#finish(this.#answer())
  }

  onResponseError(_controller: unknown, error: Error): void {
    const failure = unreachable(`Cannot reach ${this.#sockets.origin}: ${messageOf(error)}`)
    this.#finish(E.left(this.#controller === undefined ? failure : { ...failure, trouble: 'broken' }))
  }

  #keep(chunk: Buffer): HttpFailure | undefined {
    const { responseBytes } = this.#settings
    if (this.#chunks.push(chunk) === 1 && isSuccess(this.#code)) this.#call.onHead?.(chunk)
    this.#bytes += chunk.length
    if (this.#bytes <= responseBytes) return undefined
    return {
      ...unreachable(`An answer from ${this.#sockets.origin} is over ${responseBytes} bytes`),
      trouble: 'oversized',
    }
  }

  #answer(): Answer {
    const code = this.#code
    if (this.#call.stream !== undefined && isSuccess(code)) return E.right({ code, body: {} })
    const body = parseObject(Buffer.concat(this.#chunks, this.#bytes).toString())
    if (!isSuccess(code)) {
      const failure = statusFailure(code, body, this.#retryAfter)
      return E.left(this.#call.writesSecret ? withoutSecretData(failure) : failure)
    }
    if (body !== undefined) return E.right({ code, body })
    return E.left(unreachable(`${this.#sockets.origin} answered ${code} with something other than a JSON object`))
  }

  #finish(answer: Answer | undefined): void {
    if (this.#over) return
    this.#over = true
    if (answer !== undefined) this.#settle(answer)
    this.#sample()
  }

  #sample(): void {
    if (this.#sampled) return
    this.#sampled = true
    const seconds = (performance.now() - this.#began) / 1000
    try {
      this.#settings.onRequest?.({ method: this.#call.method, host: this.#sockets.host, code: this.#code, seconds })
    } catch {
      // A broken metric must not change the outcome of a request.
    }
  }
}
