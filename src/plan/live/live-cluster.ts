import type { Operator } from '../../core/definitions/operator.js'
import type { Connection } from '../../effects/reference.js'
import type { Unknown } from '../types.js'
import type { FetchedObjects } from './fetched.js'
import type { Reader } from './reader.js'

/** A real cluster as one connection reaches it, and the simulated one that stands for it. */
export type LiveCluster = {
  readonly operator: Operator
  readonly reader: Reader
  readonly connection: Connection | undefined
  readonly fetched: FetchedObjects
  note(type: Unknown['type'], message: string, mayHideDisruptions?: boolean): void
  /** Called after each fetch. */
  onFetched(): void
}
