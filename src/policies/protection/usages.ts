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
import { annotate, isInForce, label, letGo } from './in-use.js'
import { find, locate, objectKey } from './objects.js'
import { GET_STEP, type Obstacle, resolve } from './resolve.js'
import { type AnyUsage, DETAILS, type Role, refIn, USAGE_FINALIZER, USAGE_KINDS, usagesOf } from './usage.js'

type Context = KeyContext & { readonly object: AnyUsage }

/** On a Usage: the object that it labelled, which must be let go if `spec.of` changes. */
const LABELLED = 'usage.crossplane.io/labelled'

const spell = ({ apiVersion, kind, namespace = '', name }: ObjectRef): string =>
  [apiVersion, kind, namespace, name].join(' ')

function formerObject(usage: AnyUsage): ObjectRef | undefined {
  const [apiVersion, kind, namespace, name] = usage.metadata.annotations?.[LABELLED]?.split(' ') ?? []
  const [former, current] = [
    apiVersion && kind && name ? { apiVersion, kind, namespace, name } : undefined,
    refIn(usage, 'of'),
  ]
  return former && current && objectKey(former) === objectKey(current) ? undefined : former
}

function detailsOf({ spec: { of, by, reason } }: AnyUsage): string {
  if (reason !== undefined || by === undefined) return reason ?? 'undefined'
  const place = of.resourceRef?.namespace ? ` in namespace ${of.resourceRef.namespace}` : ''
  return `${by.kind}/${by.resourceRef?.name} uses ${of.kind}/${of.resourceRef?.name}${place}`
}

const report = ({ object, now }: Context, { reason, message }: Obstacle): Effect[] => [
  emitEvent(object, 'Warning', reason, message),
  setCondition(object, now, { type: 'Ready', status: false, reason, message }),
]

const missing = (view: View, role: Role, ref: ObjectRef): Obstacle => ({
  reason: GET_STEP[role],
  message: `spec.${role}: ${describeRef(locate(view, ref))} does not exist.`,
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
  const described = annotate(usage, { [DETAILS]: detailsOf(usage), [LABELLED]: spell(of) })
  if (!find(view, of, () => true)) return [described, ...report(context, missing(view, 'of', of))]
  const labelled = [described, ...label(view, of)]

  const by = refIn(usage, 'by')
  const owner = by && find(view, by, (user) => ownerReferenceTo(user, { controller: false, blockOwnerDeletion: false }))
  if (by && !owner) return [...labelled, ...report(context, missing(view, 'by', by))]
  const owned = patch(usage, ({ metadata }) => {
    const { ownerReferences = [] } = metadata
    if (!owner || ownerReferences.some(({ uid }) => uid === owner.uid)) return
    metadata.ownerReferences = [...ownerReferences, owner]
  })
  return [...labelled, owned, ...markReady(context, locate(view, of))]
}

function reconcile(context: Context): readonly Effect[] {
  const { object: usage, view } = context
  const [unlisted] = USAGE_KINDS.map((kind) => view.tryServed(kind)).filter(E.isLeft)
  if (unlisted) return report(context, { reason: 'FindUsages', message: unlisted.left.message })
  const [of, former] = [refIn(usage, 'of'), formerObject(usage)]
  if (former) return [...letGo(view, former), annotate(usage, { [LABELLED]: '' })]

  const step = isTerminating(usage) ? undefined : (resolve(view, usage, 'of') ?? resolve(view, usage, 'by'))
  if (step) return 'type' in step ? [step] : report(context, step)
  return withFinalizer(usage, USAGE_FINALIZER, {
    keep: () => (of ? protect(context, of) : []),
    cleanUp() {
      if (of === undefined) return []
      if (!isInForce(view, usage)) return letGo(view, of)
      const waiting = emitEvent(usage, 'Normal', 'WaitingUsingDeleted', 'It stays until its user has gone.')
      return { notYet: [...label(view, of), waiting] }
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
      [kind, 'patch', 'status', 'finalizer'],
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
