import { isEqual } from '../util/equality.js'
import type { Json } from '../util/json.js'
import { describeChange, startsWith } from './change.js'
import { noteOnValues, targetOf } from './copies.js'
import { changesBetween, type Draft, type Exactly, type Recipe, runRecipe } from './draft.js'
import { type Effect, guardOf, type PatchEffect, type Propagation, type ReadName } from './effect.js'
import { RuleError, refuseAsync, refuseUnknownOptions } from './mistakes.js'
import { rawOf, refOf } from './origin.js'
import {
  type Connection,
  describeRef,
  isPod,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
  type RawObject,
  type TypeRef,
} from './reference.js'
import type { Named, Writing } from './writing.js'

const ASSIGNED_BY_SERVER = new Set([
  'uid',
  'resourceVersion',
  'generation',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
])

/** Removes the fields that the server assigns, so that a copy of an observed object can be sent elsewhere. */
function manifestOf(raw: RawObject): RawObject {
  if (!Object.keys(raw.metadata).some((field) => ASSIGNED_BY_SERVER.has(field))) return raw
  const kept = Object.entries(raw.metadata).filter(([field]) => !ASSIGNED_BY_SERVER.has(field))
  return { ...raw, metadata: Object.fromEntries(kept) as ObjectMeta }
}

/** Creates an object from a kind's `make`, or plain JSON. If its name is taken, the key observes again. */
export function create<Wanted extends KubeObject, Name extends string = string>(
  object: Wanted & Named<Name>,
  options: { readonly connection?: Connection } = {},
): Writing<Name, 'create'> {
  refuseUnknownOptions('create', options, ['connection'])
  return {
    type: 'create',
    target: targetOf(object, noteOnValues(object, object), options),
    object: manifestOf(rawOf(object)),
  }
}

export type ApplyOptions<Subresource extends 'status' = 'status'> = {
  readonly connection?: Connection
  /** By default the field manager is the controller's name. */
  readonly fieldManager?: string
  /** Takes over fields that others manage. True by default, as is usual for controllers. */
  readonly force?: boolean
  readonly subresource?: Subresource
  /** With this, a `status` that the server would ignore is not an error. It is for manifests that others wrote. */
  readonly mayDropStatus?: boolean
  /** Applies only while the object is this very version, or only while there is none. */
  readonly onlyIf?: KubeObject | 'absent'
}

const APPLY_OPTIONS = ['connection', 'fieldManager', 'force', 'subresource', 'mayDropStatus', 'onlyIf']

/** Server-side apply: the object should hold just the fields that this controller owns. */
export const apply = <Wanted extends KubeObject, Subresource extends 'status' = never, Name extends string = string>(
  object: Wanted & Named<Name>,
  options: ApplyOptions<Subresource> = {},
): Writing<[Subresource] extends [never] ? Name : string, 'apply'> =>
  applyRaw(rawOf(object), targetOf(object, noteOnValues(object, object), options), options)

export function applyRaw(raw: RawObject, target: ObjectRef, options: ApplyOptions): Effect {
  refuseUnknownOptions('apply', options, APPLY_OPTIONS)
  const { fieldManager, force = true, subresource, mayDropStatus, onlyIf } = options
  return {
    type: 'apply',
    target,
    object: manifestOf(raw),
    force,
    ...(fieldManager && { fieldManager }),
    ...(subresource && { subresource }),
    ...(mayDropStatus && raw.status !== undefined && { mayDropStatus }),
    ...(onlyIf && { guard: onlyIf === 'absent' ? onlyIf : guardOf(onlyIf) }),
  }
}

/** A patch may set `managedFields`, unlike the other fields that the server assigns. */
const UNCHANGEABLE = ['name', 'namespace', ...ASSIGNED_BY_SERVER]
  .filter((field) => field !== 'managedFields')
  .map((field) => ['metadata', field])
  .concat([['kind'], ['apiVersion']])

/** Only the `finalize` subresource changes these. */
const UNCHANGEABLE_IN_NAMESPACE = [...UNCHANGEABLE, ['spec', 'finalizers']]

/** Writes what the recipe changes and nothing else. */
export function patch<Observed extends KubeObject, Name extends string = string>(
  object: Observed & Named<Name>,
  recipe: NoInfer<Recipe<Observed>>,
): Writing<Name, 'patch'> {
  const edited = runRecipe<Observed>(object, recipe)
  const changes = changesBetween(object, edited)
  const fixed = object.kind === 'Namespace' && object.apiVersion === 'v1' ? UNCHANGEABLE_IN_NAMESPACE : UNCHANGEABLE
  const futile = changes.find(({ path }) => fixed.some((prefix) => startsWith(path, prefix)))
  if (futile) throw new RuleError(`${describeRef(refOf(object))}: a patch cannot change ${describeChange(futile)}.`)
  return {
    type: 'patch',
    target: targetOf(object, noteOnValues(object, edited, changes)),
    guard: guardOf(object),
    changes,
  }
}

const NO_STATUS = Object.freeze({})

/** Does what `patch` does, through the status subresource. The draft is `{}` while the object has no status. */
export function patchStatus<
  Observed extends KubeObject & { readonly status?: unknown },
  const Returned extends ReturnType<Recipe<NonNullable<Observed['status']>>>,
  Name extends string = string,
>(
  object: Observed & Named<Name>,
  recipe: (draft: Draft<NonNullable<Observed['status']>>) => Exactly<Returned, NonNullable<Observed['status']>>,
): Writing<Name, 'status'> {
  type Status = NonNullable<Observed['status']>
  const before = (object.status ?? NO_STATUS) as Status
  const after = runRecipe(before, recipe as Recipe<Status>)
  return replaceStatus(object, isEqual(after, before) ? object.status : after)
}

/** Writes the difference between the object's status and this one. */
export function replaceStatus(object: KubeObject & { readonly status?: unknown }, status: unknown): PatchEffect {
  const edited = status === object.status ? undefined : { ...object, status }
  const changes = edited ? changesBetween(object, edited) : []
  return {
    type: 'patchStatus',
    target: targetOf(object, edited && noteOnValues(object, edited, changes)),
    guard: guardOf(object),
    changes,
  }
}

export const scale = <Name extends string = string>(
  object: KubeObject & Named<Name>,
  replicas: number,
): Writing<Name, 'scale'> => ({
  type: 'scale',
  target: targetOf(object),
  guard: guardOf(object),
  replicas,
})

/** Deletes this version of the object. One that is already gone counts as deleted. */
export function remove<Name extends string = string>(
  object: KubeObject & Named<Name>,
  options: { readonly propagation?: Propagation } = {},
): Writing<Name, 'delete'> {
  refuseUnknownOptions('remove', options, ['propagation'])
  const { propagation = 'Background' } = options
  return { type: 'delete', target: targetOf(object), guard: guardOf(object), propagation }
}

/**
 * Deletes this version of the Pod, if its disruption budget allows that. A refusal is not an error: the effects after
 * this one wait, and the key tries again by itself. Its next run finds the reason `DisruptionBudget` in `failures`.
 */
export function evict(pod: KubeObject): Writing<'Pod', 'evict'> {
  if (!isPod(pod)) throw new RuleError(`Only a Pod can be evicted. Use remove for ${describeRef(refOf(pod))}.`)
  return { type: 'evict', target: targetOf(pod), guard: guardOf(pod) }
}

export const addFinalizer = <Name extends string = string>(
  object: KubeObject & Named<Name>,
  finalizer: string,
): Writing<Name, 'finalizer'> => ({
  type: 'addFinalizer',
  target: targetOf(object),
  guard: guardOf(object),
  finalizer,
})

export const removeFinalizer = <Name extends string = string>(
  object: KubeObject & Named<Name>,
  finalizer: string,
): Writing<Name, 'finalizer'> => ({
  type: 'removeFinalizer',
  target: targetOf(object),
  guard: guardOf(object),
  finalizer,
})

/** A repeat raises the count of the first. An event that cannot be written stops nothing. */
export function emitEvent(
  object: KubeObject,
  eventType: 'Normal' | 'Warning',
  reason: string,
  message: string,
  options: { readonly action?: string } = {},
): Effect {
  const { uid } = object.metadata
  const { action } = options
  return {
    type: 'emitEvent',
    target: targetOf(object),
    ...(uid ? { uid } : {}),
    eventType,
    reason,
    message,
    ...(action ? { action } : {}),
  }
}

/** Runs the key again at `time`, in milliseconds since 1970. The earliest one counts, and a past time means now. */
export function requeueAt(time: number): Effect {
  if (!Number.isFinite(time)) throw new Error(`requeueAt needs a time in milliseconds, not ${time}.`)
  return { type: 'requeueAt', time }
}

/**
 * Leaves a note for the key's next runs, which get it as `remembered`. The last one counts, even if other effects fail,
 * and `undefined` clears it. Only this process has it, so a reconciler must also be right without it.
 */
export const remember = (value: Json | undefined): Effect => ({ type: 'remember', value })

/**
 * Asks the server again for what this run read, and stops if a part depended on has changed. Name objects,
 * references or kinds to confirm only those. Put it before a step that cannot be undone.
 */
export const confirmReads = (...reads: readonly (KubeObject | ObjectRef | TypeRef)[]): Effect => ({
  type: 'confirmReads',
  reads: reads.map((read): ReadName => {
    if ('metadata' in read) return targetOf(read)
    return 'name' in read ? read : { apiVersion: read.apiVersion, kind: read.kind }
  }),
})

/** Ends the run as failed. It is retried with back-off or, if terminal, only when something that it read changes. */
export const fail = (message: string, options: { readonly terminal?: boolean } = {}): Effect => ({
  type: 'fail',
  message,
  terminal: options.terminal ?? false,
})

/** Runs the branches side by side, each to its own end. If any fails, the effects after this one do not run. */
export const independently = <Branches extends readonly (readonly Effect[])[]>(
  branches: Branches,
): Effect | Branches[number][number] => ({
  type: 'independently',
  branches: refuseAsync('The function that makes a branch', branches),
})
