/**
 * What becomes of the objects that a feature no longer wants. One that another feature, release, profile or cluster
 * wants is marked as offered, and stays in this feature's inventory until that successor has taken it.
 */
import { type Effect, type ObjectRef, patch } from '../../../../entry/index.js'
import { asHelmObject, isOfRelease } from '../helm/edits.js'
import { type Claim, verdictOn } from './claims.js'
import { isOwnedBy, ON_OFFER, SHARED, TIER } from './marks.js'
import { type Action, actionsForParents } from './namespaces-and-crds.js'
import type { Owned, Unwanted } from './removal.js'
import { isForThisCluster, toWrite } from './site.js'
import { isNamespaceOrCrd } from './types.js'
import { type OtherWants, type Successor, wantsOfOthers } from './wants.js'

export type Offer = Owned & { readonly successors: readonly [Successor, ...Successor[]] }

export type PrunePlan = {
  readonly stale: readonly Owned[]
  readonly offered: readonly Offer[]
  /** These objects stay in the cluster without an owner. */
  readonly left: readonly Owned[]
  /** They tell why a Namespace or CRD is among those left. */
  readonly events: readonly Effect[]
  /** The Namespaces and CRDs that wanted objects still need. */
  readonly needed: readonly Owned[]
  /** While this is set, some of the objects are in none of the lists. */
  readonly waitingFor?: string
}

/** Asks the others once for each site that has unwanted objects. */
function withWants(unwanted: readonly Unwanted[]): { readonly owned: Unwanted; readonly wants: OtherWants }[] {
  return [...new Set(unwanted.map(({ site }) => site))].flatMap((site) => {
    const here = unwanted.filter((each) => each.site === site)
    const isShared = here.some(({ live }) => live.isShared)
    const wants = wantsOfOthers(site, { refs: here.map(({ live }) => live.ref), isShared })
    return here.map((owned) => ({ owned, wants }))
  })
}

function offerOf(owned: Owned, wants: OtherWants): Offer | undefined {
  const [first, ...others] = wants.successorsOf(owned.live.ref)
  return first && !first.hasIt ? { ...owned, successors: [first, ...others] } : undefined
}

export const offersAmong = (unwanted: readonly Owned[]): Offer[] =>
  withWants(unwanted.filter(({ live }) => !live.terminating)).flatMap(({ owned, wants }) => offerOf(owned, wants) ?? [])

/** Undefined for a Namespace or CRD, whose contents decide. */
function actionFor({ live, isNeeded }: Unwanted, wants: OtherWants): Action | undefined {
  if (wants.successorsOf(live.ref).length > 0) return { type: 'leave' }
  if (isNeeded) return { type: 'keep' }
  const blocker = wants.whyBlocked(live.ref)
  if (blocker) return { type: 'wait', message: blocker }
  return isNamespaceOrCrd(live.ref) ? undefined : { type: 'delete' }
}

export function planPruning(unwanted: readonly Unwanted[]): PrunePlan {
  const asked = withWants(unwanted.filter(({ live }) => !live.terminating))
  const offered = asked.flatMap(({ owned, wants }) => offerOf(owned, wants) ?? [])
  const judged = asked
    .filter(({ owned, wants }) => !offerOf(owned, wants))
    .map((each) => ({ ...each, action: actionFor(each.owned, each.wants) }))

  const firstWait = judged.find(({ action }) => action?.type === 'wait')?.action
  const going: ObjectRef[] = judged.filter(({ action }) => action?.type === 'delete').map(({ owned }) => owned.live.ref)
  const ofParents = actionsForParents(firstWait ? [] : judged.filter(({ action }) => !action), going)
  const actions = judged.flatMap(({ owned, action = firstWait ?? ofParents.get(owned) }) =>
    action ? { owned, action } : [],
  )
  const those = (type: Action['type']) => actions.filter(({ action }) => action.type === type).map(({ owned }) => owned)
  return {
    stale: [...unwanted.filter(({ live }) => live.terminating), ...those('delete')],
    offered,
    left: those('leave'),
    events: actions.flatMap(({ action }) => (action.type === 'leave' && action.event) || []),
    needed: those('keep'),
    waitingFor: actions.flatMap(({ action }) => (action.type === 'wait' ? action.message : []))[0],
  }
}

/** Helm adopts an object only if it bears the release's own marks, so an offer to a release sets those too. */
export function makeOffer({ site, live, successors }: Offer): Effect[] {
  const release = successors.find((successor) => successor.release)?.release
  if (live.isOffered && (release === undefined || isOfRelease(release, live.latest))) return []
  const object = toWrite(site, live)
  const { labels, annotations } = (release ? asHelmObject(release, object) : object).metadata
  return [
    patch(object, ({ metadata }) => {
      Object.assign(metadata, { labels, annotations: { ...annotations, [TIER]: ON_OFFER } })
    }),
  ]
}

/** Marks a Local object as shared, so that the summary that owns it checks the other clusters before deleting it. */
export function markShared(claim: Claim): Effect[] {
  const { site, live } = claim
  if (!site.isLocal || !live || live.isShared || live.terminating || verdictOn(claim) === 'takeover') return []
  if (!isOwnedBy(site.pass, live) || isForThisCluster(site, live)) return []
  return [
    patch(toWrite(site, live), ({ metadata }) => {
      Object.assign(metadata, { annotations: { ...metadata.annotations, [SHARED]: 'true' } })
    }),
  ]
}
