/** Sets each Usage up, and tears it down. */
import * as E from 'fp-ts/lib/Either.js'
import {
  anyKind,
  apiGroup,
  type Controller,
  confirmReads,
  defineController,
  describeRef,
  type Effect,
  type EffectFailure,
  emitEvent,
  isConditionTrue,
  isTerminating,
  type KeyContext,
  type ObjectRef,
  ownerReferenceTo,
  patch,
  setCondition,
  type View,
  withFinalizer,
} from '../../index.js'
import { CLAIM, claimTo, formerClaim } from './claims.js'
import { annotate, awaitsHeir, isInForce, label, letGo } from './in-use.js'
import { find, locate } from './objects.js'
import { GET_STEP, type Obstacle, resolve } from './resolve.js'
import { type AnyUsage, DETAILS, type Role, refIn, USAGE_FINALIZER, USAGE_KINDS, usagesOf } from './usage.js'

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

function markReady(context: Context, of: ObjectRef): Effect[] {
  const { object: usage, now, view } = context
  if (isConditionTrue(usage, 'Ready')) return []
  // One that is ending may have missed this one, and be taking the label off just now.
  if (usagesOf(view, of).some((other) => !isInForce(view, other))) return []
  return [
    confirmReads(of),
    setCondition(usage, now, { type: 'Ready', status: true, reason: 'Available' }),
    emitEvent(usage, 'Normal', 'UsageConfigured', `Deletes of ${describeRef(of)} are refused.`),
  ]
}

function protect(context: Context, of: ObjectRef): Effect[] {
  const { object: usage, view } = context
  const claim = { [CLAIM]: claimTo(of) }
  const unresolved = resolve(view, usage, 'by')
  if (unresolved) return [annotate(usage, claim), ...take(context, unresolved)]
  const described = annotate(usage, { ...claim, [DETAILS]: detailsOf(usage) })
  const isGoing = find(view, of, isTerminating)
  if (isGoing === undefined) return [described, ...report(context, missing(view, 'of', of))]
  if (isGoing) return [described, ...report(context, missing(view, 'of', of, 'is already being deleted'))]
  const labelled = [described, ...label(view, usage, of)]

  const by = refIn(usage, 'by')
  const owner = by && find(view, by, (user) => ownerReferenceTo(user, { controller: false, blockOwnerDeletion: false }))
  if (by && !owner) return [...labelled, ...report(context, missing(view, 'by', by))]
  const { ownerReferences = [] } = usage.metadata
  const ready = markReady(context, locate(view, of))
  if (!by || !owner || ownerReferences.some(({ uid }) => uid === owner.uid)) return [...labelled, ...ready]
  const owned = patch(usage, ({ metadata }) => {
    metadata.ownerReferences = [...ownerReferences, owner]
  })
  // A stale cache may show a namesake that is gone. With that for its owner, the Usage would be collected.
  return [...labelled, confirmReads(locate(view, by)), owned, ...ready]
}

function reconcile(context: Context): readonly Effect[] {
  const { object: usage, view } = context
  const [unlisted] = USAGE_KINDS.map((kind) => view.tryServed(kind)).filter(E.isLeft)
  if (unlisted) return report(context, { reason: 'FindUsages', message: unlisted.left.message })
  const [of, former] = [refIn(usage, 'of'), formerClaim(usage)]
  if (former) return [...letGo(view, usage, former), annotate(usage, { [CLAIM]: '' })]

  const unresolved = isTerminating(usage) ? undefined : resolve(view, usage, 'of')
  if (unresolved) return take(context, unresolved)
  return withFinalizer(usage, USAGE_FINALIZER, {
    keep: () => (of ? protect(context, of) : []),
    cleanUp() {
      if (of === undefined) return []
      if (!isInForce(view, usage)) return awaitsHeir(view, of) ? { notYet: [] } : letGo(view, usage, of)
      const waiting = emitEvent(usage, 'Normal', 'WaitingUsingDeleted', 'It stays until its user has gone.')
      return { notYet: [...label(view, usage, of), waiting] }
    },
  })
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
  defineController({
    name: `protection-${kind.kind.toLowerCase()}`,
    for: kind,
    reads: [...USAGE_KINDS, anyKind, apiGroup],
    writes: [
      // Some clusters let an owner be added to a Usage only by someone who may delete it.
      [kind, 'patch', 'status', 'finalizer', 'delete'],
      [anyKind, 'patch', 'delete'],
    ],
    reconcile: (context) => [
      ...context.failures.map((failure) =>
        emitEvent(context.object, 'Warning', stepOf(failure, context.object), failure.message),
      ),
      ...reconcile(context),
    ],
  }),
)
