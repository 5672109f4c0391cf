import type { Json } from '../../../effects/json.js'
import type { Connection, KubeObject, RawObject } from '../../../effects/reference.js'
import type { Query } from '../../definitions/view.js'
import type { Scope, ServedResource } from '../../ports.js'
import type { LabelSelector } from '../../selectors.js'
import type { CallResult } from '../protocol.js'
import type { Failure } from './cell.js'
import type { Entry } from './entry.js'
import type { Load } from './loads.js'
import type { Source, SourceState } from './source.js'

/** With a name it is a `get`, and otherwise a `list`. */
export type Question = {
  readonly namespace?: string
  readonly name?: string
  readonly selector?: LabelSelector
  readonly index?: readonly [name: string, key: string]
}

export const questionOf = ({ namespace, selector, index }: Query<KubeObject>): Question => ({
  namespace,
  selector,
  index: index && [index[0].name, index[1]],
})

export type WatchTrace = {
  readonly connection?: Connection
  readonly scope: Scope
  readonly state: SourceState
  readonly resource?: ServedResource
  readonly answers: (Question & { readonly found: readonly RawObject[] })[]
}

export type LoadTrace = { readonly loader: string; readonly key: Json; readonly answer?: CallResult }

/** One computation of a derived value. The value itself may hold functions, so only its inputs can be stored. */
export type DerivedTrace = {
  readonly name: string
  readonly reads: Trace
  /** The computation before it, if there was one. */
  previous?: DerivedTrace | 'unknown'
}

/** All that a pure function was shown, in wire form: enough to run it again. Kept only with the `traces` setting. */
export class Trace {
  readonly watches = new Map<number, WatchTrace>()
  readonly loads: LoadTrace[] = []
  readonly derived = new Set<DerivedTrace>()

  constructor(readonly distrusted?: ReadonlyMap<string, Failure>) {}

  opened({ id, connection, scope, state, resource }: Source): void {
    if (!this.watches.has(id)) this.watches.set(id, { connection, scope, state, resource, answers: [] })
  }

  found({ id, resource }: Source, { namespace, ...question }: Question, entries: readonly Entry[]): void {
    const place = resource?.namespaced && namespace ? { namespace } : {}
    this.watches.get(id)?.answers.push({ ...place, ...question, found: entries.map(({ raw }) => raw) })
  }

  loaded({ loader, key, answer }: Load): void {
    this.loads.push({ loader: loader.name, key, answer })
  }
}

/** Each computation holds on to the objects that it read, so only this many are remembered. */
const MOST_COMPUTATIONS = 100

export function forgetOldComputations(latest: DerivedTrace): void {
  let oldest = latest
  for (let count = 1; count < MOST_COMPUTATIONS && typeof oldest.previous === 'object'; count++)
    oldest = oldest.previous
  oldest.previous &&= 'unknown'
}
