import {
  confirmReads,
  describeRef,
  type Effect,
  emitEvent,
  isConditionTrue,
  isTerminating,
  type KeyContext,
  type KubeObject,
  type ObjectRef,
  ownerReferenceTo,
  patch,
  setCondition,
  type View,
} from '../../entry/index.js'
import { CLAIM, claimTo } from './claims.js'
import { unblockOwnersOf } from './foreground.js'
import { annotate, isInForce, label } from './in-use.js'
import { find, kindKey, locate, servedType } from './objects.js'
import { GET_STEP, type Obstacle, resolve } from './resolve.js'
import { type AnyUsage, DETAILS, deletedUsagesOf, type Role, refIn } from './usage.js'

export type Context = KeyContext & { readonly object: AnyUsage }

function detailsOf({ spec: { of, by, reason } }: AnyUsage): string {
  if (reason !== undefined || by === undefined) return reason ?? 'undefined'
  const namespaced = of.resourceRef?.namespace ? ` in namespace ${of.resourceRef.namespace}` : ''
  return `${by.kind}/${by.resourceRef?.name} uses ${of.kind}/${of.resourceRef?.name}${namespaced}`
}

export const report = ({ object, now }: Context, { reason, message }: Obstacle): Effect[] => [
  emitEvent(object, 'Warning', reason, message),
  setCondition(object, now, { type: 'Ready', status: false, reason, message }),
]

export const take = (context: Context, step: Effect | Obstacle): Effect[] =>
  'type' in step ? [step] : report(context, step)

const missing = (view: View, role: Role, ref: ObjectRef, how = 'does not exist'): Obstacle => ({
  reason: GET_STEP[role],
  message: `spec.${role}: ${describeRef(locate(view, ref))} ${how}.`,
})

function markReady(context: Context, of: ObjectRef): Effect[] {
  const { object: usage, now, view } = context
  if (isConditionTrue(usage, 'Ready')) return []
  // A Usage that is ending may not have seen this one, and may be removing the label right now.
  if (deletedUsagesOf(view, of).some((other) => !isInForce(view, other))) return []
  return [
    confirmReads(of),
    setCondition(usage, now, { type: 'Ready', status: true, reason: 'Available' }),
    emitEvent(usage, 'Normal', 'UsageConfigured', `Deletes of ${describeRef(of)} are refused.`),
  ]
}

const asOwner = (user: KubeObject) => ({
  owner: ownerReferenceTo(user, { controller: false, blockOwnerDeletion: false }),
  isGoing: isTerminating(user),
})

/** The garbage collector cannot follow an owner reference whose version is no longer served, even to find it gone. */
function renewOwners({ object: usage, view }: Context, by: ObjectRef): Effect {
  return patch(usage, ({ metadata }) => {
    for (const owner of metadata.ownerReferences ?? []) {
      if (kindKey(owner) === kindKey(by)) owner.apiVersion = servedType(view, owner)?.apiVersion ?? owner.apiVersion
    }
  })
}

/** The uid of the user that the policy has made an owner. Other owners are not the policy's to remove. */
const FOLLOWS = 'usage.crossplane.io/follows'

/** Once `spec.by` has been edited, the deletion of the former user must no longer end the protection. */
function dropFormerUser({ object: usage }: Context): Effect | undefined {
  const { annotations, ownerReferences = [] } = usage.metadata
  const followed = ownerReferences.find(({ uid }) => uid === annotations?.[FOLLOWS])
  const by = refIn(usage, 'by')
  if (!followed || (by && kindKey(by) === kindKey(followed) && by.name === followed.name)) return undefined
  return patch(usage, ({ metadata }) => {
    metadata.ownerReferences = ownerReferences.filter((owner) => owner !== followed)
    delete metadata.annotations?.[FOLLOWS]
  })
}

/** Makes the user an owner of the Usage, so that the garbage collector deletes the Usage with it. */
function followUser({ object: usage, view }: Context, of: ObjectRef, by: ObjectRef): Effect[] | Obstacle {
  const user = find(view, by, asOwner)
  if (user === undefined) return missing(view, 'by', by)
  const { ownerReferences = [] } = usage.metadata
  const known = ownerReferences.find(({ uid }) => uid === user.owner.uid)
  const noted = annotate(usage, { [FOLLOWS]: user.owner.uid })
  if (known) return [...(known.controller ? [] : [noted]), ...unblockOwnersOf(view, of, by)]
  // The garbage collector removes a terminating owner from an object with other owners. Adding it back would loop.
  if (user.isGoing && ownerReferences.length > 0) return unblockOwnersOf(view, of, by)
  const owned = patch(usage, ({ metadata }) => {
    metadata.ownerReferences = [...ownerReferences, user.owner]
  })
  // A stale cache may show an earlier object of the same name. With that as its owner, the Usage would be collected.
  return [confirmReads(locate(view, by)), owned, noted]
}

export function protect(context: Context, of: ObjectRef): Effect[] {
  const { object: usage, view } = context
  const dropping = dropFormerUser(context)
  if (dropping) return [dropping]
  const claim = { [CLAIM]: claimTo(of) }
  const [by, unresolved] = [refIn(usage, 'by'), resolve(view, usage, 'by')]
  // A user that is named and cannot be read may well exist, so its object is protected all the same.
  if (unresolved && !by) return [annotate(usage, claim), ...take(context, unresolved)]
  const described = annotate(usage, { ...claim, [DETAILS]: detailsOf(usage) })
  const isGoing = find(view, of, isTerminating)
  if (isGoing === undefined) return [described, ...report(context, missing(view, 'of', of))]
  if (isGoing) return [described, ...report(context, missing(view, 'of', of, 'is already being deleted'))]
  const labelled = [described, ...label(view, usage, of)]
  if (unresolved) return [...labelled, ...take(context, unresolved)]

  const renewal = by && renewOwners(context, by)
  // The renewal and `followUser` both patch the owner references, so they take separate runs.
  if (renewal?.type === 'patch' && renewal.changes.length > 0) return [...labelled, renewal]
  const following = by ? followUser(context, of, by) : []
  if ('reason' in following) return [...labelled, ...report(context, following)]
  return [...labelled, ...following, ...markReady(context, locate(view, of))]
}
