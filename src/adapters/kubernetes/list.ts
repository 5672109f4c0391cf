import * as E from 'fp-ts/lib/Either.js'
import type { Scope, ServedResource } from '../../core/ports.js'
import { isJsonArray, isJsonObject, type Json } from '../../effects/json.js'
import type { RawObject } from '../../effects/reference.js'
import { scopePath, withQuery } from './calls.js'
import { type Outcome, textOf, unreachable } from './failures.js'
import type { Settings } from './options.js'
import type { Send } from './retries.js'
import { within } from './waits.js'

const MOST_RESTARTS = 2

export type Listing = { readonly items: readonly RawObject[]; readonly resourceVersion: string }

/** Plain JSON stays acceptable, for an aggregated API that cannot send metadata alone. */
export const acceptFor = (scope: Scope, form: 'PartialObjectMetadata' | 'PartialObjectMetadataList') =>
  scope.metadataOnly ? `application/json;as=${form};g=meta.k8s.io;v=v1,application/json` : undefined

export const hasMetadata = (value: Json | undefined): value is RawObject =>
  isJsonObject(value) && isJsonObject(value.metadata)

/** Items of a built-in list have no type, and metadata-only ones have the wrong one. Changes `object` in place. */
export function withType(object: RawObject, { apiVersion, kind, metadataOnly }: Scope): RawObject {
  if (metadataOnly) return { apiVersion, kind, metadata: object.metadata }
  return object.kind === undefined ? Object.assign(object, { apiVersion, kind }) : object
}

/** All pages of one consistent list. It names no version, since even `0` may be answered from the past. */
export async function listAll(
  send: Send,
  settings: Settings,
  resource: ServedResource,
  scope: Scope,
  signal: AbortSignal | undefined,
): Promise<Outcome<Listing>> {
  const base = scopePath(resource, scope)
  if (E.isLeft(base)) return base
  const accept = acceptFor(scope, 'PartialObjectMetadataList')
  let items: RawObject[] = []
  let limit = settings.pageItems
  let token: string | undefined
  let restarts = 0
  for (;;) {
    const path = withQuery(base.right, { limit, continue: token })
    const page = await send({ method: 'GET', path, accept }, within(settings.requestTimeout, signal))
    if (E.isLeft(page)) {
      if (page.left.trouble === 'oversized' && limit > 1) limit = Math.ceil(limit / 8)
      else if (page.left.code === 410 && token !== undefined && restarts++ < MOST_RESTARTS) {
        // The token in the 410 would go on from a later state, and so mix two lists.
        items = []
        token = undefined
      } else return page
      continue
    }
    const { metadata, items: sent } = page.right.body
    const found = sent === null ? [] : sent
    const next = textOf(metadata, 'continue')
    if (!isJsonArray(found) || !found.every(hasMetadata) || (next !== undefined && next === token)) {
      return E.left(unreachable(`The server's list of ${resource.plural} is malformed`))
    }
    for (const item of found) items.push(withType(item, scope))
    if (next === undefined) return E.right({ items, resourceVersion: textOf(metadata, 'resourceVersion') ?? '' })
    token = next
  }
}
