import type { Cause, EffectResult, ReadSummary } from '../core/engine/index.js'
import type { Path } from '../effects/change.js'
import type { Propagation } from '../effects/effect.js'
import type { KubeObject, ObjectRef, RawObject } from '../effects/reference.js'
import type { Json } from '../util/json.js'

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

/** The objects that a plan starts from, and what happens to them. */
export type PlanOptions = {
  readonly objects: readonly KubeObject[]
  /** Where each object comes from, in the same order, such as `shop.yaml:12`. Errors and warnings name it. */
  readonly places?: readonly string[]
  /** Kinds of which the cluster really has no object, so that their absence from `objects` is no omission. */
  readonly emptyKinds?: readonly string[]
  /** Milliseconds since 1970. */
  readonly now: number
  /** Made once the operator has settled at `now`. */
  readonly deletions?: readonly Deletion[]
  /** Milliseconds by which the clock then moves. */
  readonly advance?: number
  readonly showSecrets?: boolean
  /** Called after each fetch, step and server dry run, so keep it quick. */
  onProgress?(progress: PlanProgress): void
}

/** `objects` are applied over what the clusters hold, and `now` is by default the present. */
export type LivePlanOptions = Partial<PlanOptions> & {
  /** Also submits the writes that can be judged now to the real server, with `dryRun=All`. */
  readonly serverDryRun?: boolean
  /** As the manager's option: the operator sees only these namespaces. */
  readonly watchNamespaces?: readonly string[]
}

/** Objects fetched, steps taken, writes submitted as dry runs, and where the clock stands. */
export type PlanProgress = {
  readonly fetched: number
  readonly steps: number
  readonly judged: number
  readonly at: number
}

/** Without `before` the field is new, and without `after` it is gone. */
export type FieldChange = { readonly path: Path; readonly before?: Json; readonly after?: Json }

/** What one entry of the timeline does to one object. */
export type ObjectChange = {
  /** `terminating`: deleted, but held by a finalizer. */
  readonly type: 'created' | 'changed' | 'terminating' | 'deleted'
  readonly ref: ObjectRef
  /** Leaves out what the server assigns, such as the uid. */
  readonly fields: readonly FieldChange[]
}

/**
 * `entry` is the position in the timeline of the entry that made the change, or that set the timer or the retry. There
 * is none for what was there when the plan began.
 */
export type PlanCause =
  | (Exclude<Cause, { readonly type: 'derived' }> & { readonly entry?: number })
  | { readonly type: 'derived'; readonly name: string; readonly causes: readonly PlanCause[] }

/** For a `get`, `entry` is the position in the timeline of the last change to that object, if the plan made one. */
export type PlanRead = ReadSummary & { readonly entry?: number }

/** An effect of a step, with its outcome. */
export type PlanResult = EffectResult & {
  /** A user-defined effect with no simulated handler, and so `withheld`. The plan went on as if it had succeeded and changed nothing. */
  readonly notSimulated?: true
}

/** A write that the real server refused as a dry run. The plan went on as if it had been accepted. */
export type ServerRefusal = {
  readonly target: ObjectRef
  readonly verb: 'create' | 'update' | 'patch' | 'delete' | 'evict'
  readonly code: number
  readonly reason: string
  readonly message: string
}

/** An object that Kubernetes' own controllers create, change or delete in answer to an entry, such as a Pod. */
export type FollowUp = Pick<ObjectChange, 'type' | 'ref'>

/** One run of a reconciler that did something or failed. */
export type PlanStep = {
  readonly type: 'step'
  readonly at: number
  readonly controller: string
  readonly key: ObjectRef
  /** What woke it: the first few. */
  readonly causes: readonly PlanCause[]
  readonly reads: readonly PlanRead[]
  /** The effects that were reached, less the writes that changed nothing. */
  readonly results: readonly PlanResult[]
  readonly changes: readonly ObjectChange[]
  readonly followUps?: readonly FollowUp[]
  readonly serverRefusals?: readonly ServerRefusal[]
  readonly failure?: string
  /** The key's next runs, which failed in the same way and changed nothing. */
  readonly repeats?: { readonly count: number; readonly until: number }
}

/** One of the plan's `deletions` that the server or a webhook refused. */
export type RefusedDeletion = {
  readonly type: 'refusal'
  readonly at: number
  readonly target: ObjectRef
  readonly message: string
}

/** By a file laid over a live cluster, a deletion that was asked for, or one of the cluster's own controllers. */
export type PlanChange = {
  readonly type: 'change'
  readonly at: number
  /** `file`, `admin` for a deletion, or the name of the cluster's controller. */
  readonly actor: string
  readonly change: ObjectChange
  readonly followUps?: readonly FollowUp[]
  /** The position in the timeline of what the cluster's controller answered, such as the deletion of an owner. */
  readonly entry?: number
  readonly serverRefusals?: readonly ServerRefusal[]
}

/** All that Kubernetes' own controllers do for one object without a cause in the plan, such as the runs of a CronJob. */
export type UnpromptedWork = {
  readonly type: 'unprompted'
  /** When it begins. */
  readonly at: number
  readonly actor: string
  readonly subject: ObjectRef
  readonly followUps?: readonly FollowUp[]
}

/** An entry of a plan's timeline. */
export type PlanEntry = PlanStep | PlanChange | RefusedDeletion | UnpromptedWork

/** Something that the plan could not know, and so a way in which the real run may differ. */
export type Unknown = {
  /**
   * `unreadable`: a read was forbidden or got no answer. `unfetched`: objects that a deletion may reach were not read.
   * `notSimulated`: an effect has no simulated handler. `notJudged`: writes that a server dry run left out.
   * `notModelled`: a part of the real cluster, such as its admission webhooks, does not run in the plan.
   */
  readonly type: 'unreadable' | 'unfetched' | 'notSimulated' | 'notJudged' | 'notModelled'
  /** A whole sentence. It holds no values of objects. */
  readonly message: string
  /** Set if `disruptions` may be incomplete on this account. */
  readonly mayHideDisruptions?: boolean
}

/** Writes, by what the real server made of them as dry runs. */
export type ServerVerdicts = { readonly accepted: number; readonly refused: number; readonly notJudged: number }

/** A key that is still running or still failing when the plan ends. */
export type UnsettledKey = {
  readonly controller: string
  readonly key: ObjectRef
  /** Where the key's object was given, if it was. */
  readonly place?: string
  readonly state: 'restless' | 'failing'
  readonly reason: string
  /** If the reconciler threw, the calls that led there, innermost first. */
  readonly frames?: readonly string[]
}

/** A failure that an object reports when the plan ends, by its controller's `problems`. */
export type ObjectProblem = { readonly controller: string; readonly key: ObjectRef; readonly message: string }

/** Objects, each counted once however often it is written. One that comes and goes counts twice, and a follow-up not at all. */
export type PlanCounts = {
  readonly created: number
  readonly changed: number
  readonly deleted: number
  /** User-defined effects that were reached, simulated or not. */
  readonly otherEffects: number
}

/** The Pods or claims of one workload that are disrupted in one way, for one cause. */
export type Disruption = {
  /** `stop`: the Pods are not replaced. `data-loss`: the claims or the volume are deleted. */
  readonly type: 'restart' | 'eviction' | 'stop' | 'data-loss'
  /** Left out for an object that belongs to no workload. */
  readonly workload?: ObjectRef
  /** In the order in which they are disrupted. */
  readonly objects: readonly ObjectRef[]
  /** `deleted`: the operator or the user deleted the object itself. */
  readonly reason:
    | 'rollout'
    | 'image-changed'
    | 'scale-down'
    | 'suspended'
    | 'eviction'
    | 'deleted'
    | 'owner-gone'
    | 'namespace-deleted'
    | 'node-gone'
  /** The paths of the fields whose change causes it, such as `spec.template.spec.containers[0].image`. */
  readonly fields: readonly string[]
  /** The position in the timeline of the entry that begins it. */
  readonly entry: number
  /** Set if the plan ends before it, because the workload waits for Pods that are not ready. */
  readonly waiting?: boolean
}

export type Plan = {
  readonly settled: boolean
  readonly unsettled: readonly UnsettledKey[]
  readonly problems: readonly ObjectProblem[]
  /** Where the clock stopped. */
  readonly until: number
  readonly timeline: readonly PlanEntry[]
  readonly counts: PlanCounts
  /** What was given and what the plan made, as they end up. They can be the objects of the next plan. */
  readonly objects: readonly RawObject[]
  readonly warnings: readonly string[]
  readonly unknowns: readonly Unknown[]
  readonly disruptions: readonly Disruption[]
  /** Only with `serverDryRun`. The refusals themselves are on the timeline's entries. */
  readonly serverDryRun?: ServerVerdicts
}
