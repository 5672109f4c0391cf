import * as E from 'fp-ts/lib/Either.js'
import type { Scope, ServedResource } from '../../core/ports.js'
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../effects/json.js'
import type { RawObject } from '../../effects/reference.js'
import { scopePath, withQuery } from './calls.js'
import { type Outcome, textOf, unreachable } from './failures.js'
import type { Settings } from './options.js'
import type { Send } from './retries.js'
import { shared } from './sharing.js'
import { within } from './waits.js'

const MOST_RESTARTS = 2

export type Listing = { readonly items: readonly RawObject[]; readonly resourceVersion: string }

/** Plain JSON stays acceptable, for an aggregated API that cannot send metadata alone. */
export const acceptFor = (scope: Scope, form: 'PartialObjectMetadata' | 'PartialObjectMetadataList') =>
  scope.metadataOnly ? `application/json;as=${form};g=meta.k8s.io;v=v1,application/json` : undefined

export const hasMetadata = (value: Json | undefined): value is RawObject =>
  isJsonObject(value) && isJsonObject(value.metadata)

/** What the server sent, fit to keep. Items of a built-in list have no type, and metadata-only ones the wrong one. */
export function objectOf(sent: RawObject, { apiVersion, kind, metadataOnly }: Scope): RawObject {
  if (metadataOnly) return shared({ apiVersion, kind, metadata: sent.metadata })
  return shared(sent.kind === undefined ? ({ apiVersion, kind, ...(sent as JsonObject) } as RawObject) : sent)
}

type ListOptions = {
  readonly signal?: AbortSignal
  /** Told of each page but the last. */
  onPage?(items: readonly RawObject[]): void
}

/**
 * All pages of one consistent list, frozen. It names no version, since even `0` may be answered from the past. The
 * server works on each page while we work on the one before.
 */
export async function listAll(
  send: Send,
  settings: Settings,
  resource: ServedResource,
  scope: Scope,
  { signal, onPage }: ListOptions,
): Promise<Outcome<Listing>> {
  const base = scopePath(resource, scope)
  if (E.isLeft(base)) return base
  const accept = acceptFor(scope, 'PartialObjectMetadataList')
  let items: RawObject[] = []
  let limit = settings.pageItems
  let token: string | undefined
  let restarts = 0
  const ask = (onSent?: () => void) => {
    const path = withQuery(base.right, { limit, continue: token })
    return send({ method: 'GET', path, accept, onSent }, within(settings.requestTimeout, signal))
  }
  for (let asked = ask(); ; ) {
    const page = await asked
    if (E.isLeft(page)) {
      if (page.left.trouble === 'oversized' && limit > 1) limit = Math.ceil(limit / 8)
      else if (page.left.code === 410 && token !== undefined && restarts++ < MOST_RESTARTS) {
        // The token in the 410 would go on from a later state, and so mix two lists.
        items = []
        token = undefined
      } else return page
      asked = ask()
      continue
    }
    const { metadata, items: sent } = page.right.body
    const found = sent === null ? [] : sent
    const next = textOf(metadata, 'continue')
    if (!isJsonArray(found) || !found.every(hasMetadata) || (next !== undefined && next === token)) {
      return E.left(unreachable(`The server's list of ${resource.plural} is malformed`))
    }
    token = next
    if (token !== undefined) {
      // A request needs a few turns of the event loop to leave, so the work on this page must wait for that.
      await new Promise<unknown>((resolve) => {
        asked = ask(() => resolve(undefined))
        asked.then(resolve, resolve)
      })
    }
    const start = items.length
    for (const item of found) items.push(objectOf(item, scope))
    if (token === undefined) return E.right({ items, resourceVersion: textOf(metadata, 'resourceVersion') ?? '' })
    onPage?.(items.slice(start))
  }
}
