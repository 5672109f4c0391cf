/** Sets each Usage up, and tears it down. */
import * as E from 'fp-ts/lib/Either.js'
import {
  anyKind,
  type Controller,
  confirmReads,
  defineKeyedController,
  describeRef,
  type Effect,
  type EffectFailure,
  emitEvent,
  independently,
  isConditionTrue,
  isTerminating,
  type KeyContext,
  type KubeObject,
  keysFrom,
  MINUTE,
  metadataOf,
  type ObjectRef,
  ownerReferenceTo,
  patch,
  requeueAt,
  setCondition,
  type View,
  withFinalizer,
} from '../../index.js'
import { CLAIM, claimTo, formerClaim } from './claims.js'
import { unblockOwners, unblockOwnersOf } from './foreground.js'
import { annotate, awaitsHeir, endOthers, isInForce, label, letGo } from './in-use.js'
import { failureToRead, find, kindKey, locate, servedType } from './objects.js'
import { GET_STEP, type Obstacle, resolve } from './resolve.js'
import {
  ALL_USAGES,
  type AnyUsage,
  DETAILS,
  deletedUsagesOf,
  type Role,
  refIn,
  USAGE_FINALIZER,
  USAGE_KINDS,
} from './usage.js'

type Context = KeyContext & { readonly object: AnyUsage }

function detailsOf({ spec: { of, by, reason } }: AnyUsage): string {
  if (reason !== undefined || by === undefined) return reason ?? 'undefined'
  const place = of.resourceRef?.namespace ? ` in namespace ${of.resourceRef.namespace}` : ''
  return `${by.kind}/${by.resourceRef?.name} uses ${of.kind}/${of.resourceRef?.name}${place}`
}

const report = ({ object, now }: Context, { reason, message }: Obstacle): Effect[] => [
  emitEvent(object, 'Warning', reason, message),
  setCondition(object, now, { type: 'Ready', status: false, reason, message }),
]

const take = (context: Context, step: Effect | Obstacle): Effect[] => ('type' in step ? [step] : report(context, step))

const missing = (view: View, role: Role, ref: ObjectRef, how = 'does not exist'): Obstacle => ({
  reason: GET_STEP[role],
  message: `spec.${role}: ${describeRef(locate(view, ref))} ${how}.`,
})

/** A write that RBAC refused. Its message names the rule to add, and does not change from one try to the next. */
function refusal({ failures, object: usage }: Context): Obstacle | undefined {
  const refused = failures.find(({ message }) => /cannot \w+ resource/.test(message))
  return refused && { reason: stepOf(refused, usage), message: refused.message }
}

function markReady(context: Context, of: ObjectRef): Effect[] {
  const { object: usage, now, view } = context
  if (isConditionTrue(usage, 'Ready')) return []
  // One that is ending may have missed this one, and be taking the label off just now.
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

/** Has the Usage go with its user. */
function followUser({ object: usage, view }: Context, of: ObjectRef, by: ObjectRef): Effect[] | Obstacle {
  const user = find(view, by, asOwner)
  if (user === undefined) return missing(view, 'by', by)
  const { ownerReferences = [] } = usage.metadata
  const isOwned = ownerReferences.some(({ uid }) => uid === user.owner.uid)
  // The garbage collector takes an owner that is going off an object that has others, and would do so again each time.
  if (isOwned || (user.isGoing && ownerReferences.length > 0)) return unblockOwnersOf(view, of, by)
  const owned = patch(usage, ({ metadata }) => {
    metadata.ownerReferences = [...ownerReferences, user.owner]
  })
  // A stale cache may show a namesake that is gone. With that for its owner, the Usage would be collected.
  return [confirmReads(locate(view, by)), owned]
}

function protect(context: Context, of: ObjectRef): Effect[] {
  const { object: usage, view } = context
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
  // Both that and the next step would write the list of owners.
  if (renewal?.type === 'patch' && renewal.changes.length > 0) return [...labelled, renewal]
  const following = by ? followUser(context, of, by) : []
  if ('reason' in following) return [...labelled, ...report(context, following)]
  return [...labelled, ...following, ...markReady(context, locate(view, of))]
}

function tearDown({ object: usage, view }: Context, of: ObjectRef): Effect[] | { notYet: Effect[] } {
  const by = refIn(usage, 'by')
  if (by && isInForce(view, usage)) {
    const waiting = emitEvent(usage, 'Normal', 'WaitingUsingDeleted', 'It stays until its user has gone.')
    const unblocking = [...unblockOwners(view, usage, [by]), ...unblockOwnersOf(view, of, by)]
    return { notYet: [...label(view, usage, of), ...unblocking, waiting] }
  }
  return awaitsHeir(view, of) ? { notYet: [] } : letGo(view, usage, of)
}

function reconcile(context: Context): readonly Effect[] {
  const { object: usage, view } = context
  const [unlisted] = USAGE_KINDS.map((kind) => view.tryServed(kind)).filter(E.isLeft)
  if (unlisted) return report(context, { reason: 'FindUsages', message: unlisted.left.message })
  const [of, former] = [refIn(usage, 'of'), formerClaim(usage)]
  const unreadable = failureToRead(view, former, ...(isTerminating(usage) ? [of, refIn(usage, 'by')] : []))
  if (unreadable) return report(context, { reason: 'RemoveInUseLabel', message: unreadable.message })
  if (former) return [...letGo(view, usage, former), annotate(usage, { [CLAIM]: '' })]

  const unresolved = isTerminating(usage) ? undefined : resolve(view, usage, 'of')
  if (unresolved) return take(context, unresolved)
  const effects = withFinalizer(usage, USAGE_FINALIZER, {
    keep: () => (of ? protect(context, of) : []),
    cleanUp: () => (of ? tearDown(context, of) : []),
  })
  const hasEnded = effects.at(-1)?.type === 'removeFinalizer'
  return of && hasEnded ? [...effects, ...endOthers(view, usage, of)] : effects
}

/** A write that RBAC refuses is tried again, but meanwhile the condition says nothing else. */
function withRefusalShown(context: Context, effects: readonly Effect[]): readonly Effect[] {
  const refused = refusal(context)
  if (refused === undefined) return effects
  const condition = setCondition(context.object, context.now, { type: 'Ready', status: false, ...refused })
  const retries = effects.filter(({ type }) => type !== 'patchStatus' && type !== 'emitEvent')
  // The try that succeeds may change nothing that would wake this key to take the condition back.
  return [independently([[condition], retries]), requeueAt(context.now + MINUTE)]
}

/** The step that an effect belongs to, which is the reason of the event when it fails. */
function stepOf({ effect }: EffectFailure, usage: AnyUsage): string {
  if (effect.type === 'addFinalizer') return 'AddFinalizer'
  if (effect.type === 'removeFinalizer') return 'RemoveFinalizer'
  if (effect.type === 'delete') return 'ReplayDeletion'
  if (effect.type !== 'patch') return effect.type === 'confirmReads' ? GET_STEP.of : 'UpdateStatus'
  if (effect.guard.uid !== usage.metadata.uid) return isTerminating(usage) ? 'RemoveInUseLabel' : 'AddInUseLabel'
  const [top, field] = effect.changes[0]?.path ?? []
  if (top === 'spec') return 'ResolveSelectors'
  return field === 'ownerReferences' ? 'AddOwnerRefToUsage' : 'AddDetailsToUsage'
}

export const usageControllers: readonly Controller[] = USAGE_KINDS.map((kind) =>
  defineKeyedController({
    name: `protection-${kind.kind.toLowerCase()}`,
    // Watch namespaces confine the keys. A Usage itself is read where the others are, so that they are seen in order.
    keys: [keysFrom(metadataOf(kind))],
    reads: [...ALL_USAGES, anyKind],
    writes: [
      // Some clusters let an owner be added to a Usage only by someone who may delete it.
      [kind, 'patch', 'status', 'finalizer', 'delete'],
      [anyKind, 'patch', 'delete'],
    ],
    reconcile(run) {
      const usage = run.view.get(kind, run.key)
      if (usage === undefined) return []
      const context = { ...run, object: usage }
      return [
        ...run.failures.map((failure) => emitEvent(usage, 'Warning', stepOf(failure, usage), failure.message)),
        ...withRefusalShown(context, reconcile(context)),
      ]
    },
  }),
)
