import {
  type Controller,
  confirmReads,
  createdAt,
  type Draft,
  defineController,
  describeEffect,
  describeRef,
  type Effect,
  type EffectFailure,
  emitEvent,
  HOUR,
  independently,
  type Kind,
  type ObjectRef,
  patchStatus,
  requeueAt,
  type View,
  withFinalizer,
} from '../../../entry/index.js'
import {
  byNamespaceAndName,
  CLUSTER_KINDS,
  type Cluster,
  clusterIdsOf,
  readCluster,
  referenceTo,
} from '../clusters/cluster.js'
import { chooseClusters, distinct, isStaying, mayBeMeant, selectorFlawsOf } from '../clusters/matching.js'
import { type ClusterId, clusterKey } from '../kinds/names.js'
import type { AnyProfile, AnySet } from '../kinds/profiles.js'
import { refusalOf } from '../kinds/refusals.js'
import { ClusterSummary } from '../kinds/summaries.js'
import { listOf } from '../maps.js'
import { selectClusters } from '../sets/controller.js'
import { isPaced, pace } from './rollout.js'
import {
  createSummary,
  hasSpecOf,
  releaseSummary,
  repairSummary,
  type SummaryFacts,
  summariesOf,
  updateSummary,
} from './summaries.js'

const selectionOf = (set: AnySet) => set.status?.selectedClusterRefs

const setRefsOf = ({ metadata: { namespace }, spec }: AnyProfile, { apiVersion, kind }: Kind<AnySet>): ObjectRef[] =>
  (spec.setRefs ?? []).filter(Boolean).map((name) => ({ apiVersion, kind, namespace, name }))

const clustersOfSets = (view: View, profile: AnyProfile, setKind: Kind<AnySet>): Cluster[] =>
  setRefsOf(profile, setKind)
    .flatMap((ref) => clusterIdsOf(view.get(setKind, ref, selectionOf), profile.metadata.namespace))
    .flatMap((id) => readCluster(view, id) ?? [])
    .filter(isStaying)

/**
 * Leaves out the clusters that may still be wanted, since a withdrawal cannot be undone. A set's status can lag or be
 * lost, as after a restore from a backup, and a set drops a failed cluster even if nothing replaces it.
 */
function surelyUnwanted(
  view: View,
  profile: AnyProfile,
  setKind: Kind<AnySet>,
  summaries: readonly SummaryFacts[],
): readonly SummaryFacts[] {
  if (summaries.length === 0) return summaries
  const refs = setRefsOf(profile, setKind)
  const sets = refs.flatMap((ref) => view.get(setKind, ref) ?? [])
  const selections = sets.map((set) => ({ set, clusters: selectClusters(view, set).clusters }))
  // A set with an invalid spec and no status could want any cluster, so nothing is withdrawn.
  if (selections.some(({ set, clusters }) => clusters === undefined && set.status === undefined)) return []
  const wanted = new Set(
    selections.flatMap(({ clusters }) => (clusters ? [...clusters.chosen, ...clusters.awaited].map(clusterKey) : [])),
  )
  // A restore from a backup may bring a profile back before its set.
  const lacksSet = sets.length < refs.length
  const isUnclear = (id: ClusterId): boolean =>
    (lacksSet || [profile, ...sets].some((each) => mayBeMeant(each, id))) &&
    readCluster(view, id)?.terminating === false
  return summaries.filter(({ cluster }) => !wanted.has(clusterKey(cluster)) && !isUnclear(cluster))
}

const missingSets = (view: View, profile: AnyProfile, setKind: Kind<AnySet>): Effect[] =>
  setRefsOf(profile, setKind)
    .filter((ref) => !view.get(setKind, ref, () => true))
    .map((ref) =>
      emitEvent(profile, 'Warning', 'BadSetRef', `setRefs: there is no ${describeRef(ref)}, so nothing is withdrawn`),
    )

/** Withdrawal cannot be undone, so the server is asked again about all that could still want the cluster. */
function release(view: View, profile: AnyProfile, setKind: Kind<AnySet>, existing: SummaryFacts): Effect[] {
  const effects = releaseSummary(profile, existing)
  if (effects.length === 0) return []
  readCluster(view, existing.cluster)
  return [confirmReads(profile, referenceTo(existing.cluster), ...setRefsOf(profile, setKind)), ...effects]
}

/** How long a restore from a backup may take to bring back a summary's cluster. */
const LONGEST_RESTORE = HOUR

/** A summary that this very profile did not make was restored. If its cluster is missing, that may be still to come. */
function awaitsClusterUntil(view: View, profile: AnyProfile, { cluster, latest }: SummaryFacts): number {
  const isOwn = latest.metadata.ownerReferences?.some(({ uid }) => uid === profile.metadata.uid)
  return isOwn || readCluster(view, cluster) ? 0 : createdAt(latest) + LONGEST_RESTORE
}

function keep(view: View, now: number, profile: AnyProfile, setKind: Kind<AnySet>): Effect[] {
  const { selected, named, warnings } = chooseClusters(view, profile)
  if (selected === undefined) return [...warnings]
  const refusal = refusalOf(profile.spec)
  const { items: summaries, undecodable } = summariesOf(view, profile)
  const summaryIn = new Map(summaries.map((existing) => [clusterKey(existing.cluster), existing]))
  // A cluster must be ready to be chosen, but not to stay so: its summary holds the inventory.
  const bySelector = selected.filter((cluster) => cluster.ready || summaryIn.has(clusterKey(cluster)))
  const matching = distinct([...bySelector, ...named, ...clustersOfSets(view, profile, setKind)]).sort(
    byNamespaceAndName,
  )

  const members = matching.map((cluster) => {
    const existing = summaryIn.get(clusterKey(cluster))
    const hasSpec = existing !== undefined && hasSpecOf(profile, existing)
    return { cluster, existing, hasSpec, provisioned: existing?.provisioned ?? false }
  })
  const { admitted, status: rollout } = pace(profile, members)
  const updates = members.flatMap(({ cluster, existing }) => {
    if (existing) return updateSummary(profile, existing, admitted.has(cluster))
    return cluster.ready && admitted.has(cluster) ? createSummary(view, profile, cluster) : []
  })
  const matched = new Set(matching.map(clusterKey))
  const unmatched = summaries.filter(({ cluster }) => !matched.has(clusterKey(cluster)))
  const leaving = surelyUnwanted(view, profile, setKind, unmatched).map((existing) => {
    // The refused field may be a misspelt selector, so no cluster is withdrawn from.
    if (refusal && !existing.terminating) return updateSummary(profile, existing, true)
    const until = awaitsClusterUntil(view, profile, existing)
    return now < until ? [requeueAt(until)] : release(view, profile, setKind, existing)
  })

  const report = patchStatus(profile, (status) => {
    status.matchingClusters = matching.length > 0 ? matching.map(referenceTo) : undefined
    Object.assign(status, { updatingClusters: undefined, updatedClusters: undefined }, rollout as Draft<typeof rollout>)
  })
  // A stale cache could hide a lowered limit, or a cluster that is being updated.
  const check = isPaced(profile) && updates.length > 0 ? [confirmReads(profile, ClusterSummary)] : []
  return [
    ...warnings,
    ...missingSets(view, profile, setKind),
    ...(refusal ? [emitEvent(profile, 'Warning', 'Refused', `${refusal}, so nothing is deployed or removed`)] : []),
    report,
    ...check,
    independently([
      ...updates.map((effect) => [effect]),
      ...leaving,
      ...undecodable.map(({ ref, message }) => repairSummary(view, profile, ref, message)),
    ]),
  ]
}

function cleanUp(view: View, profile: AnyProfile): Effect[] | { notYet: Effect[] } {
  const { items, undecodable } = summariesOf(view, profile)
  const branches = [
    ...items.map((existing) => releaseSummary(profile, existing)),
    ...undecodable.map(({ ref, message }) => repairSummary(view, profile, ref, message)),
  ]
  return branches.length === 0 ? [confirmReads(ClusterSummary)] : { notYet: [independently(branches)] }
}

/** Failures become events, because a profile's status has no field for a message. */
const announce = (profile: AnyProfile, failures: readonly EffectFailure[]): Effect[] =>
  failures
    .slice(0, 5)
    .map(({ effect, message }) =>
      emitEvent(profile, 'Warning', 'Failed', `Could not ${describeEffect(effect)}: ${message}`),
    )

export const defineProfileController = (name: string, kind: Kind<AnyProfile>, setKind: Kind<AnySet>): Controller =>
  defineController({
    name,
    for: kind,
    problems: (profile) => [...listOf(refusalOf(profile.spec)), ...selectorFlawsOf(profile)],
    reads: [...CLUSTER_KINDS, setKind, ClusterSummary],
    writes: [
      [kind, 'status', 'finalizer'],
      [ClusterSummary, 'create', 'patch', 'delete'],
    ],
    reconcile: ({ object: profile, view, now, failures }) => [
      ...announce(profile, failures),
      ...withFinalizer(profile, `${kind.kind.toLowerCase()}finalizer.projectsveltos.io`, {
        keep: () => keep(view, now, profile, setKind),
        cleanUp: () => cleanUp(view, profile),
      }),
    ],
  })
