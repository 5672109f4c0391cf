import { refOf } from '../../../effects/origin.js'
import type { Connection, KubeObject, ObjectRef } from '../../../effects/reference.js'
import type { Query } from '../../definitions/view.js'
import type { Kind } from '../../kinds/kind.js'
import type { NarrowedWatch } from '../limits.js'
import type { ReadSummary } from '../step.js'
import type { AnyPart } from './dependents.js'
import type { Entry } from './entry.js'
import type { Load } from './loads.js'
import type { Source } from './source.js'

type OfKind = { readonly kind: Kind; readonly connection: Connection | undefined }

/** A watch that a read used. It is ready, or its kind is not served. */
export type OpenWatch = { readonly source: Source } & Pick<NarrowedWatch, 'declaredSelector'>

type OfObjects = OfKind & {
  readonly watches: readonly OpenWatch[]
  readonly entries: readonly Entry[]
  readonly part?: AnyPart
}

export type GetRecord = OfObjects & {
  readonly type: 'get'
  readonly ref: ObjectRef
  /** Set when it stands for one item of a list. */
  readonly query?: Query<KubeObject>
}

export type ListRecord = OfObjects & { readonly type: 'list'; readonly query: Query<KubeObject> }

export type LoadRecord = { readonly type: 'load'; readonly load: Load; readonly value: unknown }

/** A read and what it found, kept while the run's effects last so that it can be confirmed. */
export type ReadRecord =
  | GetRecord
  | ListRecord
  | LoadRecord
  | (OfKind & { readonly type: 'served' })
  | { readonly type: 'derived'; readonly name: string; readonly reads: readonly ReadRecord[] }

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
