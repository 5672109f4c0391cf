import * as E from 'fp-ts/lib/Either.js'
import type {
  ApiFailure,
  ApiReply,
  ApiRequest,
  ApiSuccess,
  Scope,
  ServedResource,
  WatchEvent,
} from '../../core/ports.js'
import { type KindRequest, typeOfRequest } from '../../core/ports.js'
import type { TypeRef } from '../../effects/reference.js'
import type { Access, Credentials } from './access.js'
import { objectCall } from './calls.js'
import { Discovery } from './discovery.js'
import { blaming, isUnknownPath, type Outcome, publicFailure, unsendable } from './failures.js'
import { Http } from './http.js'
import { listAll } from './list.js'
import { locateAccess } from './locate.js'
import { type ClientOptions, type Settings, settingsOf } from './options.js'
import { senders } from './retries.js'
import { type Bounds, within } from './waits.js'
import { startWatch } from './watch.js'

export type RequestOptions = {
  readonly signal?: AbortSignal
  /** Asked just before each attempt at a write goes out. False gives a `NotLeader` failure, with nothing sent. */
  readonly mayWrite?: () => boolean
}

export interface ClusterClient {
  /** Never rejects. */
  request(request: ApiRequest, options?: RequestOptions): Promise<ApiReply>
  /** Retries for ever, until the function that it returns is called. The listener is never called before it returns. */
  watch(scope: Scope, listener: (event: WatchEvent) => void): () => void
  /** The text of a kubeconfig with the credentials in force. Never rejects. */
  kubeconfig(): Promise<E.Either<ApiFailure, string>>
  /** Stops watches, timers and sockets, and fails the requests under way. */
  close(): Promise<void>
}

const isLease = ({ apiVersion, kind }: TypeRef): boolean =>
  kind === 'Lease' && apiVersion.startsWith('coordination.k8s.io/')

const NO_SUCH_PATH = /^(the server could not find the requested resource|The server answered 404)/

/** Whether the server, or a proxy, does not know a path that discovery lists. That happens while a CRD changes. */
function contradicts({ code, message }: ApiFailure, { subresources }: ServedResource, request: KindRequest): boolean {
  const subresource = 'subresource' in request ? request.subresource : undefined
  return code === 404 && NO_SUCH_PATH.test(message) && (!subresource || subresources.includes(subresource))
}

/** Not a 404, which would be taken to mean that the object does not exist. */
const notAnswering = ({ apiVersion, kind }: TypeRef): ApiFailure => ({
  code: 503,
  reason: 'ServiceUnavailable',
  message: `Discovery lists ${kind} in ${apiVersion}, but the server does not know its path`,
})

/** Rejects with one message if the credentials cannot be read. Sends nothing and runs no plugin. */
export async function connect(credentials: Credentials, options: ClientOptions = {}): Promise<ClusterClient> {
  const settings = settingsOf(options)
  return openClient(await locateAccess(credentials), settings)
}

export async function openClient(access: Access, settings: Settings): Promise<ClusterClient> {
  const http = await blaming(access.source, () => Http.open(access, settings))
  const { limited, unlimited } = senders(http)
  const discovery = new Discovery(http, unlimited)

  async function perform(
    resource: ServedResource,
    request: KindRequest,
    bounds: Bounds,
    mayWrite: RequestOptions['mayWrite'],
  ): Promise<Outcome<ApiSuccess>> {
    const send = isLease(resource) ? unlimited : limited
    if (request.verb !== 'list') {
      const call = objectCall(resource, request, mayWrite)
      return E.isLeft(call) ? call : send(call.right, bounds)
    }
    const listing = await listAll(send, settings, resource, request.scope, { signal: bounds.signal })
    if (E.isLeft(listing)) return listing
    const { items, resourceVersion } = listing.right
    return E.right({ code: 200, body: { metadata: { resourceVersion }, items } })
  }

  async function answer(request: ApiRequest, { signal, mayWrite }: RequestOptions): Promise<Outcome<ApiSuccess>> {
    const bounds = within(settings.requestTimeout, signal)
    if (request.verb === 'discover') {
      const resources = await discovery.group(request.group, bounds)
      return E.isLeft(resources) ? resources : E.right({ code: 200, body: { resources: resources.right } })
    }
    const known = await discovery.resolve(typeOfRequest(request), bounds)
    if (E.isLeft(known)) return known
    const reply = await perform(known.right, request, bounds, mayWrite)
    if (E.isRight(reply) || !isUnknownPath(reply.left)) return reply

    // The kind may have been removed since discovery, or installed again at another path.
    const fresh = await discovery.refresh(known.right, bounds)
    if (E.isLeft(fresh)) return fresh
    const moved = fresh.right.plural !== known.right.plural || fresh.right.namespaced !== known.right.namespaced
    const last = moved ? await perform(fresh.right, request, bounds, mayWrite) : reply
    return E.isLeft(last) && contradicts(last.left, fresh.right, request) ? E.left(notAnswering(fresh.right)) : last
  }

  return {
    request: (request, options = {}) =>
      answer(request, options).then(E.mapLeft(publicFailure), (error) => E.left(unsendable(error))),
    watch: (scope, listener) => startWatch({ http, discovery, send: unlimited }, scope, listener),
    kubeconfig: () => http.kubeconfig(within(settings.requestTimeout)),
    close: () => http.close(),
  }
}
