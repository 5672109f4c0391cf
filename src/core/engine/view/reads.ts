import { refOf } from '../../../effects/origin.js'
import type { Connection, KubeObject, ObjectRef, TypeRef } from '../../../effects/reference.js'
import type { Json } from '../../../util/json-types.js'
import type { Query } from '../../definitions/view.js'
import type { Kind } from '../../kinds/kind.js'
import type { LabelSelector } from '../../selectors.js'
import type { Entry } from '../cache/entry.js'
import type { Informer } from '../cache/informer.js'
import type { LoaderEntry } from '../cache/loader-cache.js'
import type { AnyPart } from '../cache/subscribers.js'
import type { NarrowedWatch } from '../cache-limits.js'

type OfKind = { readonly kind: Kind; readonly connection: Connection | undefined }

/** An informer that a read used. It is ready, or its kind is not served. */
export type OpenWatch = { readonly informer: Informer } & Pick<NarrowedWatch, 'declaredSelector'>

type OfObjects = OfKind & {
  readonly watches: readonly OpenWatch[]
  readonly entries: readonly Entry[]
  readonly part?: AnyPart
}

export type GetRecord = OfObjects & {
  readonly type: 'get'
  readonly ref: ObjectRef
  /** This is present when the record stands for one item of a list, as `confirmReads(item)` needs. */
  readonly query?: Query<KubeObject>
}

export type ListRecord = OfObjects & { readonly type: 'list'; readonly query: Query<KubeObject> }

export type LoadRecord = { readonly type: 'load'; readonly load: LoaderEntry; readonly value: unknown }

export type ServedRecord = OfKind & { readonly type: 'served'; readonly isAbsent: boolean }

/** A read and what it found, kept while the run's effects last so that it can be confirmed. */
export type ReadRecord =
  | GetRecord
  | ListRecord
  | LoadRecord
  | ServedRecord
  | { readonly type: 'derived'; readonly name: string; readonly reads: readonly ReadRecord[] }

/** One thing that a run asked of the view, as a step reports it. */
export type ReadSummary =
  /** Without a `resourceVersion`, the read found nothing. */
  | { readonly type: 'get'; readonly ref: ObjectRef; readonly resourceVersion?: string }
  | {
      readonly type: 'list'
      readonly kind: TypeRef
      readonly connection?: Connection
      readonly namespace?: string
      readonly selector?: LabelSelector
      readonly index?: readonly [name: string, key: string]
      readonly found: number
    }
  | { readonly type: 'served'; readonly kind: TypeRef; readonly connection?: Connection }
  | { readonly type: 'derived'; readonly name: string }
  | { readonly type: 'load'; readonly name: string; readonly key: Json }

export function summarise(read: ReadRecord): ReadSummary {
  if (read.type === 'derived') return { type: 'derived', name: read.name }
  if (read.type === 'load') return { type: 'load', name: read.load.loader.name, key: read.load.key }
  if (read.type === 'get') {
    const raw = read.entries[0]?.raw
    return {
      type: 'get',
      ref: raw ? refOf(raw, read.connection) : read.ref,
      resourceVersion: raw?.metadata.resourceVersion,
    }
  }
  const { connection } = read
  const kind = { apiVersion: read.kind.apiVersion, kind: read.kind.kind }
  if (read.type === 'served') return { type: 'served', kind, connection }
  const { namespace, selector, index } = read.query
  const found = read.entries.length
  return { type: 'list', kind, connection, namespace, selector, index: index && [index[0].name, index[1]], found }
}
