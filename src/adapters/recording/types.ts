import type { EffectFailure } from '../../core/definitions/controller.js'
import type { ReadFailure } from '../../core/definitions/view.js'
import type { CacheLimits } from '../../core/engine/limits.js'
import type { Question } from '../../core/engine/observe/trace.js'
import type { Scope, ServedResource } from '../../core/ports.js'
import type { Effect } from '../../effects/effect.js'
import type { Json } from '../../effects/json.js'
import type { Connection, ObjectRef, RawObject } from '../../effects/reference.js'

export type RecordedAnswer = Question & { readonly found: readonly RawObject[] }

/** With a `failure` the watch was failing, and with neither that nor a `resource` its kind was not served. */
export type RecordedWatch = {
  readonly connection?: Connection
  readonly scope: Scope
  readonly resource?: ServedResource
  readonly failure?: ReadFailure
  readonly answers: readonly RecordedAnswer[]
}

export type RecordedLoad = {
  readonly loader: string
  readonly key: Json
  readonly value?: Json
  readonly failure?: ReadFailure
}

/** The inputs of one computation of a derived value. Without `previous` it was the first. */
export type RecordedDerivation = {
  readonly name: string
  readonly reads: RecordedReads
  readonly previous?: RecordedDerivation | 'unknown'
}

export type RecordedReads = {
  readonly watches?: readonly RecordedWatch[]
  readonly loads?: readonly RecordedLoad[]
  readonly derived?: readonly RecordedDerivation[]
  /** Kinds, by id, whose reads failed because a write to one had an unknown outcome. */
  readonly distrusted?: readonly (ReadFailure & { readonly kind: string })[]
}

/** What a reconciler came to. With an `error` it threw, or a failed read held it back. */
export type Decision = { readonly effects: readonly Effect[]; readonly error?: string }

export type RunInputs = {
  readonly controller: string
  readonly key: ObjectRef
  /** The `now` that the reconciler was given. */
  readonly at: number
  readonly failures?: readonly EffectFailure[]
  /** The note that an earlier run had left for this one. */
  readonly remembered?: Json
  readonly reads?: RecordedReads
  /** Those that the operator ran with. */
  readonly limits?: CacheLimits
  /** Why the reads and values were left out. */
  readonly omitted?: 'secret' | 'size'
}

export type RecordedRun = RunInputs &
  Decision & {
    readonly line: number
    /** The names of the clusters that the operator had besides the home one. */
    readonly clusters: readonly string[]
  }

export type NotReplayable = {
  readonly type: 'notReplayable'
  readonly reason: 'redacted' | 'tooLarge' | 'unknownController' | 'unrecordedRead'
  readonly message: string
}

export type Replayed =
  | { readonly type: 'same' }
  | { readonly type: 'different'; readonly recorded: Decision; readonly today: Decision }
  | NotReplayable
