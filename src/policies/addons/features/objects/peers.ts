/** The other profiles and clusters that could want the objects which a summary no longer wants. */
import {
  type Index,
  isTerminating,
  jsonEquals,
  type KubeObject,
  matchesSelector,
  type Read,
  selectorProblems,
  withLatest,
} from '../../../../entry/index.js'
import { clusterIdsOf, readCluster } from '../../clusters/cluster.js'
import { clusterSelectorOf, isEmptySelector } from '../../clusters/matching.js'
import { CapiCluster, SveltosCluster } from '../../kinds/clusters.js'
import {
  type ClusterId,
  clusterKey,
  clusterOf,
  hasAnnotation,
  matchLabels,
  PAUSED,
  type ProfileId,
  profileOf,
  summaryName,
  UNMATCHED,
} from '../../kinds/names.js'
import {
  type AnyProfile,
  type AnySet,
  ClusterProfile,
  ClusterSet,
  NamespacedSet,
  Profile,
} from '../../kinds/profiles.js'
import { isAccepted } from '../../kinds/refusals.js'
import { ClusterSummary } from '../../kinds/summaries.js'
import { checkDependencies, summariesInCluster } from '../../summaries/dependencies.js'
import { isProvisioned } from '../../summaries/progress.js'
import type { Pass } from '../feature.js'
import { orProblem } from '../problem.js'

export const PROFILES_AND_SETS = [ClusterProfile, Profile, ClusterSet, NamespacedSet] satisfies Read[]

export type Peer = {
  /** If the profile's latest edit has not reached its summary yet, this is the summary that it will have. */
  readonly summary: ClusterSummary
  /** It is neither paused nor refused, and waits for no other profile. So it is safe to wait for it. */
  readonly isReady: boolean
}

export const describeProfile = ({ kind, name }: ProfileId): string => `${kind} ${name}`

export const isWithdrawing = (summary: ClusterSummary): boolean =>
  isTerminating(summary) || hasAnnotation(summary, UNMATCHED)

function factsOf(summary: ClusterSummary) {
  const spec = summary.spec.clusterProfileSpec
  const isIdle = spec.syncMode === 'DryRun' || (spec.syncMode === 'OneTime' && isProvisioned(summary))
  const facts = {
    profile: profileOf(summary),
    cluster: clusterOf(summary),
    spec,
    isWithdrawing: isWithdrawing(summary),
    isDeploying: !isIdle && !isWithdrawing(summary),
    isPaused: hasAnnotation(summary, PAUSED),
  }
  return withLatest(facts, summary)
}

function canProceed({ view }: Pass, facts: ReturnType<typeof factsOf>): boolean {
  const { profile, cluster: clusterId, spec } = facts
  if (facts.isWithdrawing || facts.isPaused || !isAccepted(spec)) return false
  return checkDependencies({ view, clusterId, profile, spec }).met
}

const profileFacts = (profile: AnyProfile) => ({
  id: { kind: profile.kind, name: profile.metadata.name } as ProfileId,
  spec: profile.spec,
  isDeploying: !isTerminating(profile) && profile.spec.syncMode !== 'DryRun',
  isPaused: hasAnnotation(profile, PAUSED),
})
type ProfileFacts = ReturnType<typeof profileFacts>

const labelsOf = ({ metadata }: KubeObject) => metadata.labels ?? {}
const selectionOf = ({ status }: AnySet) => status?.selectedClusterRefs

/** Evaluates the profile's selectors, because its status lags until its controller has run. */
function choosesCluster({ view, clusterId }: Pass, { id, spec }: ProfileFacts): boolean {
  const { clusterRefs = [], setRefs = [] } = spec
  const selector = clusterSelectorOf(spec)
  const namespace = id.kind === 'Profile' ? clusterId.namespace : undefined
  const selected = setRefs.flatMap((name) => {
    const set = namespace
      ? view.tryGet(NamespacedSet, { namespace, name }, selectionOf)
      : view.tryGet(ClusterSet, name, selectionOf)
    return orProblem(set) ?? []
  })
  const named = clusterIdsOf([...clusterRefs, ...selected], namespace).map(clusterKey)
  if (named.includes(clusterKey(clusterId))) return true
  if (isEmptySelector(selector) || selectorProblems(selector).length > 0) return false
  const labels =
    clusterId.type === 'Capi'
      ? view.get(CapiCluster, clusterId, labelsOf)
      : view.get(SveltosCluster, clusterId, labelsOf)
  return labels !== undefined && matchesSelector(selector, labels)
}

const summaryFor = ({ id, spec }: ProfileFacts, cluster: ClusterId): ClusterSummary =>
  ClusterSummary.make({
    metadata: { namespace: cluster.namespace, name: summaryName(id, cluster), labels: matchLabels(id, cluster) },
    spec: {
      clusterNamespace: cluster.namespace,
      clusterName: cluster.name,
      clusterType: cluster.type,
      clusterProfileSpec: spec,
    },
  })

/**
 * The other profiles in the pass's cluster, and any edit of its own profile that has not reached it yet. Edits that are
 * made together seldom reach their summaries together, and a rollout holds back a profile's but not a source's.
 */
export function peersOf(pass: Pass): Peer[] {
  const { view, clusterId, profile: own } = pass
  const stored = summariesInCluster(pass, factsOf)
  const profiles = [
    ...orProblem(view.tryList(ClusterProfile, {}, profileFacts)).items,
    ...orProblem(view.tryList(Profile, { namespace: clusterId.namespace }, profileFacts)).items,
  ]
  const upcoming = profiles.flatMap((profile): Peer[] => {
    const held = stored.find((each) => jsonEquals(each.profile, profile.id))
    const isUpToDate =
      held?.isWithdrawing === false && (profile.spec.syncMode === 'OneTime' || jsonEquals(held.spec, profile.spec))
    // The summary that follows a withdrawal cannot be made until this one has gone, so it is no use waiting for it.
    if (jsonEquals(profile.id, own) && isWithdrawing(pass.summary)) return []
    if (!profile.isDeploying || isUpToDate || !choosesCluster(pass, profile)) return []
    const isReady = !profile.isPaused && isAccepted(profile.spec) && (!held || canProceed(pass, held))
    return [{ summary: summaryFor(profile, clusterId), isReady }]
  })
  const current = stored.filter(({ profile, isDeploying }) => isDeploying && !jsonEquals(profile, own))
  return [...current.map((facts) => ({ summary: facts.latest, isReady: canProceed(pass, facts) })), ...upcoming]
}

/** The other profiles in the pass's cluster that deploy no more, such as finished OneTime ones, but keep what they have. */
export const idlePeersOf = (pass: Pass): ClusterSummary[] =>
  summariesInCluster(pass, factsOf)
    .filter(
      ({ profile, isDeploying, isWithdrawing }) => !isDeploying && !isWithdrawing && !jsonEquals(profile, pass.profile),
    )
    .map(({ latest }) => latest)

const byLocalUse: Index<ClusterSummary> = {
  name: 'use of the management cluster',
  keys({ spec: { clusterProfileSpec: spec }, status }) {
    const references = [...(spec.policyRefs ?? []), ...(spec.kustomizationRefs ?? [])]
    if (!references.some(({ deploymentType }) => deploymentType === 'Local')) return []
    const hasDeployed = status?.featureSummaries?.some(
      ({ featureID, lastAppliedTime }) => featureID !== 'Helm' && lastAppliedTime,
    )
    return hasDeployed ? ['any'] : ['any', 'new']
  },
  selectorFor: () => ({}),
}

/**
 * The summaries of other clusters that could want a Local object. To render a whole fleet for each of its clusters
 * would cost too much. So a summary marks the objects that it shares, and unless there is such a mark, only those that
 * have not deployed yet are asked.
 */
export function peersElsewhere(pass: Pass, isShared: boolean): Peer[] {
  const { view, clusterId } = pass
  const { items } = orProblem(view.tryList(ClusterSummary, { index: [byLocalUse, isShared ? 'any' : 'new'] }, factsOf))
  return items.flatMap((facts) => {
    const { latest, cluster: id, isDeploying } = facts
    // A OneTime summary that has finished will never take the object, but it would not make it again either.
    const wants = !facts.isWithdrawing && facts.spec.syncMode !== 'DryRun'
    const cluster = wants && clusterKey(id) !== clusterKey(clusterId) ? readCluster(view, id) : undefined
    return cluster && !cluster.terminating
      ? [{ summary: latest, isReady: isDeploying && cluster.ready && !cluster.paused && canProceed(pass, facts) }]
      : []
  })
}
