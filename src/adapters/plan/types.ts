import type { Cause, EffectResult } from '../../core/engine/step.js'
import type { Path } from '../../effects/change.js'
import type { Propagation } from '../../effects/effect.js'
import type { Json } from '../../effects/json.js'
import type { KubeObject, ObjectRef, RawObject } from '../../effects/reference.js'

export type Deletion = {
  /** As kubectl spells it: `Deployment`, `deployments`, `deploy`, `deployments.apps` or `deployments.v1.apps`. */
  readonly kind: string
  readonly name: string
  /** By default `default`. */
  readonly namespace?: string
  /** By default the home cluster, or else the one cluster that has the object. */
  readonly cluster?: string
  readonly propagation?: Propagation
}

export type PlanOptions = {
  readonly objects: readonly KubeObject[]
  /** Where each object comes from, in the same order, such as `shop.yaml:12`. Errors and warnings name it. */
  readonly places?: readonly string[]
  /** Milliseconds since 1970. */
  readonly now: number
  /** Made once the operator has settled at `now`. */
  readonly deletions?: readonly Deletion[]
  /** Milliseconds by which the clock then moves. */
  readonly advance?: number
  readonly showSecrets?: boolean
}

/** Without `before` the field is new, and without `after` it is gone. */
export type FieldChange = { readonly path: Path; readonly before?: Json; readonly after?: Json }

export type ObjectChange = {
  /** `terminating`: deleted, but held by a finalizer. */
  readonly type: 'created' | 'changed' | 'terminating' | 'deleted'
  readonly ref: ObjectRef
  /** Leaves out what the server assigns, such as the uid. */
  readonly fields: readonly FieldChange[]
}

export type PlanStep = {
  readonly type: 'step'
  readonly at: number
  readonly controller: string
  readonly key: ObjectRef
  readonly causes: readonly Cause[]
  /** The effects that were reached, less the writes that changed nothing. */
  readonly results: readonly EffectResult[]
  readonly changes: readonly ObjectChange[]
  readonly failure?: string
  /** The key's next runs, which failed in the same way and changed nothing. */
  readonly repeats?: { readonly count: number; readonly until: number }
}

export type RefusedDeletion = {
  readonly type: 'refusal'
  readonly at: number
  readonly target: ObjectRef
  readonly message: string
}

export type PlanEntry =
  | PlanStep
  /** By a deletion that was asked for, or by one of the cluster's own controllers. */
  | { readonly type: 'change'; readonly at: number; readonly actor: string; readonly change: ObjectChange }
  | RefusedDeletion

export type UnsettledKey = {
  readonly controller: string
  readonly key: ObjectRef
  /** Where the key's object was given, if it was. */
  readonly place?: string
  readonly state: 'restless' | 'failing'
  readonly reason: string
}

/** Objects, each counted once however often it is written. One that is created and then deleted counts as both. */
export type PlanCounts = {
  readonly created: number
  readonly changed: number
  readonly deleted: number
  /** User-defined effects that were carried out. */
  readonly otherEffects: number
}

export type Plan = {
  readonly settled: boolean
  readonly unsettled: readonly UnsettledKey[]
  /** Where the clock stopped. */
  readonly until: number
  readonly timeline: readonly PlanEntry[]
  readonly counts: PlanCounts
  /** What was given and what the plan made, as they end up. They can be the objects of the next plan. */
  readonly objects: readonly RawObject[]
  readonly warnings: readonly string[]
}
