/** What is written on a protected object: the label that the webhook selects, and the replay of a refused delete. */
import {
  confirmReads,
  type Effect,
  independently,
  isConditionTrue,
  isTerminating,
  type KubeObject,
  type ObjectRef,
  type Propagation,
  patch,
  remove,
  removeFinalizer,
  type View,
} from '../../entry/index.js'
import { formerClaim, hasClaimed } from './claims.js'
import { find, isEmptying, locate } from './objects.js'
import { type AnyUsage, IN_USE, refIn, USAGE_FINALIZER, usagesOf } from './usage.js'

const ATTEMPT = 'usage.crossplane.io/deletion-attempt-with-policy'

/** Set when a Usage that asked for a replay ends before the object's other Usages. It holds the object's uid. */
const REPLAY_OWED = 'usage.crossplane.io/replay-deletion'

/** The uid that the attempt was made on, since a copy of the object carries its annotations. */
const ATTEMPT_ON = 'usage.crossplane.io/deletion-attempt-on'

/** Set if the garbage collector made the attempt. It holds the uids of the owners that the object had then. */
const ATTEMPT_FOR = 'usage.crossplane.io/deletion-attempt-for-owners'

/** The second is the collector's name where the controllers have no service accounts of their own. */
const COLLECTORS = ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']

const PROPAGATIONS: readonly Propagation[] = ['Background', 'Foreground', 'Orphan']

const isLabelled = ({ metadata }: KubeObject): boolean => metadata.labels?.[IN_USE] === 'true'

export const annotate = (object: KubeObject, annotations: Readonly<Record<string, string>>): Effect =>
  patch(object, ({ metadata }) => {
    metadata.annotations = { ...metadata.annotations, ...annotations }
  })

const ownersOf = ({ metadata }: KubeObject): string =>
  String(metadata.ownerReferences?.map(({ uid }) => uid).sort() ?? [])

export const noteAttempt = (object: KubeObject, policy: string, username = ''): Effect =>
  patch(object, ({ metadata }) => {
    metadata.annotations = { ...metadata.annotations, [ATTEMPT]: policy, [ATTEMPT_ON]: metadata.uid ?? '' }
    if (COLLECTORS.includes(username)) metadata.annotations[ATTEMPT_FOR] = ownersOf(object)
    else delete metadata.annotations[ATTEMPT_FOR]
  })

export function attemptOn(object: KubeObject): Propagation | undefined {
  const { uid, annotations = {} } = object.metadata
  // Whoever takes a dead owner off an object, or gives it a new one, has rescued it from the garbage collector.
  const isRescued = (annotations[ATTEMPT_FOR] ?? ownersOf(object)) !== ownersOf(object)
  const isOwn = (annotations[ATTEMPT_ON] ?? uid) === uid && !isRescued
  return PROPAGATIONS.find((policy) => isOwn && policy === annotations[ATTEMPT])
}

export function label(view: View, usage: AnyUsage, ref: ObjectRef): Effect[] {
  const object = find(view, ref, isLabelled) === false ? find(view, ref) : undefined
  if (object === undefined) return []
  return [
    // A Usage that has gone would never take the label off again.
    confirmReads(usage),
    patch(object, ({ metadata }) => {
      metadata.labels = { ...metadata.labels, [IN_USE]: 'true' }
    }),
  ]
}

/** A Usage that is deleted along with its user, or with their composite, lasts until the user has gone. */
export function isInForce(view: View, usage: AnyUsage): boolean {
  if (!isTerminating(usage)) return true
  const user = refIn(usage, 'by')
  const isComposed = usage.metadata.labels?.['crossplane.io/composite'] !== undefined
  const isAwaited = (found: KubeObject): boolean =>
    (isComposed || isTerminating(found)) && !isEmptying(found, usage.metadata.namespace)
  return (user && find(view, user, isAwaited)) ?? false
}

/** True if other Usages name the object, but none of them is yet certain to unlabel it later. */
export function awaitsSuccessor(view: View, named: ObjectRef): boolean {
  const remaining = usagesOf(view, locate(view, named)).filter((usage) => isInForce(view, usage))
  return remaining.length > 0 && !remaining.some(hasClaimed)
}

/** Removes the label and replays a refused delete when a Usage stops protecting an object. It is idempotent. */
export function unprotect(view: View, usage: AnyUsage, named: ObjectRef): Effect[] {
  const ref = locate(view, named)
  const [object, usages] = [find(view, ref), usagesOf(view, ref)]
  const ending = usages.filter((each) => !isInForce(view, each))
  const users = ending.flatMap((each) => refIn(each, 'by') ?? []).map((user) => locate(view, user))
  // No new Usage becomes ready while this one is ending, so there is no need to list them all again.
  const confirm = confirmReads(usage, ref, ...users)
  if (object === undefined) return [confirm]

  const { uid = '', annotations } = object.metadata
  const propagation = attemptOn(object)
  const isWanted = annotations?.[REPLAY_OWED] === uid || ending.some(({ spec }) => spec.replayDeletion)
  const isOwed = propagation !== undefined && isWanted && !isTerminating(object)
  const isLast = ending.length === usages.length
  if (!isLast && !awaitsSuccessor(view, ref))
    return [confirm, ...(isOwed ? [annotate(object, { [REPLAY_OWED]: uid })] : [])]

  const replays = isOwed && isLast
  const unlabel = patch(object, ({ metadata }) => {
    delete metadata.labels?.[IN_USE]
    // The attempt stays until the delete has landed, so a crash between the two loses nothing.
    if (!replays) for (const key of [ATTEMPT, ATTEMPT_ON, ATTEMPT_FOR, REPLAY_OWED]) delete metadata.annotations?.[key]
  })
  return [confirm, unlabel, ...(replays ? [remove(object, { propagation })] : [])]
}

/**
 * Tears down the object's other Usages that are ending, for which `unprotect` has just done the work. Left to itself, each
 * of a thousand would go through all the others again.
 */
export function endOthers(view: View, usage: AnyUsage, named: ObjectRef): Effect[] {
  const usages = usagesOf(view, locate(view, named))
  const remaining = usages.filter((each) => isInForce(view, each))
  // A run for an ending Usage may have missed a new Usage and be removing the label, so the new one must wait.
  if (remaining.length > 0 && !remaining.some((each) => isConditionTrue(each, 'Ready'))) return []
  const others = usages.filter(
    (each) =>
      each.metadata.uid !== usage.metadata.uid &&
      each.kind === usage.kind &&
      !isInForce(view, each) &&
      formerClaim(each) === undefined,
  )
  return others.length > 0 ? [independently(others.map((each) => [removeFinalizer(each, USAGE_FINALIZER)]))] : []
}
