import * as E from 'fp-ts/lib/Either.js'
import {
  anyConnection,
  anyKind,
  ConfigMap,
  type Controller,
  confirmReads,
  defineController,
  type Effect,
  type KeyContext,
  lookUp,
  withFinalizer,
} from '../../../index.js'
import { TENANT_KUBECONFIGS } from '../clusters/access.js'
import { CLUSTER_KINDS, type Cluster, isInShard, readCluster } from '../clusters/cluster.js'
import { EVERY_NAMESPACE } from '../clusters/health.js'
import type { Feature, Pass, Work } from '../features/feature.js'
import { MARKED_OBJECTS } from '../features/objects/site.js'
import { attempt, NOT_READY, type Problem } from '../features/problem.js'
import { clusterOf, hasAnnotation, PAUSED, profileOf, UNMATCHED } from '../kinds/names.js'
import { ClusterReport, ClusterSummary, type ReportStatus } from '../kinds/summaries.js'
import { checkDependencies, dependentsOf } from './dependencies.js'
import { entryOf, isProvisioned, kindsOf, usesFeature } from './progress.js'
import { dropReport, writeReport } from './report.js'
import { carryOut, type Job } from './status.js'

const FINALIZER = 'clustersummaryfinalizer.projectsveltos.io'

type Run = Pass & { readonly features: readonly Feature[] }

export const passOf = (
  { view, now, failures }: Pick<KeyContext, 'view' | 'now' | 'failures'>,
  summary: ClusterSummary,
  cluster: Cluster | undefined,
): Pass => ({
  view,
  now,
  failures,
  summary,
  spec: summary.spec.clusterProfileSpec,
  profile: profileOf(summary),
  clusterId: clusterOf(summary),
  cluster: cluster?.terminating ? undefined : cluster,
})

const workOf = (decide: () => Work): Work =>
  E.getOrElseW((problem: Problem) => ({ before: problem.state }))(attempt(decide))

const hasContent = ({ summary }: Pass, { id }: Feature): boolean =>
  kindsOf(summary, id).length > 0 || (entryOf(summary, id)?.status ?? 'Removed') !== 'Removed'

const removal = (run: Run, feature: Feature, leave: boolean): Job => ({
  id: feature.id,
  work: hasContent(run, feature) ? workOf(() => feature.withdraw(run, leave)) : undefined,
})

function reportNotReady(run: Run): Effect[] {
  const work: Work = { before: { status: 'Failed', message: NOT_READY } }
  const jobs = run.features.filter(({ id }) => usesFeature(run.spec, id)).map(({ id }) => ({ id, work }))
  return carryOut(run.summary, run, jobs)
}

/** No feature becomes `Provisioned`, and the inventory stays as it is. */
function dryRun(run: Run, dependencies: string): Effect[] {
  const { summary, spec } = run
  const isMatched = !hasAnnotation(summary, UNMATCHED)
  const leaves = !isMatched && spec.stopMatchingBehavior === 'LeavePolicies'
  const content: ReportStatus = {}
  const jobs = run.features
    .filter((feature) => !leaves && (usesFeature(spec, feature.id) || hasContent(run, feature)))
    .map(({ id, preview }) => ({
      id,
      work: workOf(() => {
        Object.assign(content, preview(run, isMatched && usesFeature(spec, id)))
        return { before: { status: 'Provisioning' } }
      }),
    }))
  return [...writeReport(run, content), ...carryOut(summary, run, jobs, dependencies)]
}

function serve(run: Run): readonly Effect[] {
  const { summary, spec, cluster } = run
  // Before readiness, or an outage would make a OneTime profile deploy a second time.
  if (spec.syncMode === 'OneTime' && summary.status && isProvisioned(summary)) return dropReport(run)
  if (!cluster?.ready) return reportNotReady(run)
  if (cluster.paused || hasAnnotation(summary, PAUSED)) return []
  const { met, message } = checkDependencies(run)
  // A dry run does not wait: a dependency that is a dry run too would never be met.
  if (spec.syncMode === 'DryRun') return dryRun(run, message)
  // The profile has dropped this cluster, and its deletion of the summary follows.
  if (hasAnnotation(summary, UNMATCHED)) return []

  const jobs = (met ? run.features : []).map((feature) =>
    usesFeature(spec, feature.id)
      ? { id: feature.id, work: workOf(() => feature.deploy(run)) }
      : removal(run, feature, false),
  )
  return [...dropReport(run), ...carryOut(summary, run, jobs, message)]
}

function withdraw(run: Run): readonly Effect[] | { readonly notYet: readonly Effect[] } {
  const { summary, spec, cluster } = run
  if (cluster && (cluster.paused || hasAnnotation(summary, PAUSED))) return { notYet: [] }
  const left = run.features.filter((feature) => hasContent(run, feature))
  if (left.length === 0) return dropReport(run)
  // Nothing is removed, and the inventory goes for good.
  if (spec.syncMode === 'DryRun') return [confirmReads(summary), ...dropReport(run)]

  const leave = spec.stopMatchingBehavior === 'LeavePolicies'
  const dependents = cluster && !leave ? dependentsOf(run) : []
  if (dependents.length === 0) {
    const jobs = left.map((feature) => removal(run, feature, leave))
    return { notYet: carryOut(summary, run, jobs) }
  }
  // A deletion cannot be called off, so a summary that is wanted again serves on while it is needed.
  if (!hasAnnotation(summary, UNMATCHED)) return { notYet: serve(run) }
  return { notYet: carryOut(summary, run, [], `Withdrawal waits for what depends on it: ${dependents.join(', ')}`) }
}

export const defineSummaryController = (features: readonly Feature[], shardKey: string): Controller =>
  defineController({
    name: 'addons-summary',
    for: ClusterSummary,
    reads: [
      ...CLUSTER_KINDS,
      ClusterReport,
      ConfigMap,
      // Secrets, and whatever templates refer to.
      { kind: anyKind, byName: true },
      TENANT_KUBECONFIGS,
      MARKED_OBJECTS,
      EVERY_NAMESPACE,
      lookUp,
      ...features.flatMap(({ reads = [] }) => reads),
    ],
    writes: [
      [ClusterSummary, 'status', 'finalizer'],
      [ClusterReport, 'create', 'status', 'delete'],
      [{ kind: anyKind, connection: anyConnection }, 'create', 'apply', 'status', 'patch', 'delete'],
      ...features.flatMap(({ writes = [] }) => writes),
    ],
    reconcile({ object: summary, view, now, failures }) {
      const cluster = readCluster(view, clusterOf(summary))
      if (!isInShard(cluster, shardKey)) return []
      const run: Run = { features, ...passOf({ view, now, failures }, summary, cluster) }
      return withFinalizer(summary, FINALIZER, { keep: () => serve(run), cleanUp: () => withdraw(run) })
    },
  })
