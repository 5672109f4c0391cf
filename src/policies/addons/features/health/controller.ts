/** Takes an applied feature on to `Provisioned`. It is a controller apart, since it watches objects that have no marks. */
import * as E from 'fp-ts/lib/Either.js'
import {
  anyConnection,
  anyKind,
  type Controller,
  confirmReads,
  defineController,
  formatTime,
  patchStatus,
  type View,
} from '../../../../index.js'
import { remoteWriter, TENANT_KUBECONFIGS } from '../../clusters/access.js'
import { CLUSTER_KINDS, type Cluster, isInShard, readCluster } from '../../clusters/cluster.js'
import { clusterOf } from '../../kinds/names.js'
import { isAccepted } from '../../kinds/refusals.js'
import type { HealthCheck } from '../../kinds/spec.js'
import { ClusterSummary } from '../../kinds/summaries.js'
import { isForSpec } from '../../summaries/progress.js'
import { attempt, orProblem } from '../problem.js'
import { requireHealthy, typeOf } from './check.js'
import { AWAITING_HEALTH, awaitsHealth, checksOf } from './waiting.js'

function firstFailure(
  view: View,
  summary: ClusterSummary,
  cluster: Cluster,
  checks: HealthCheck[],
): string | undefined {
  for (const check of checks) {
    // A script can tell what it is shown, so a tenant's sees only what the tenant may.
    const result = attempt(() => requireHealthy(view.on(orProblem(remoteWriter(view, summary, cluster))), check))
    if (E.isLeft(result)) return `Health check ${check.name}: ${result.left.message}`
  }
  return undefined
}

export const defineChecksController = (shardKey: string): Controller =>
  defineController({
    name: 'addons-health-checks',
    for: ClusterSummary,
    reads: [...CLUSTER_KINDS, TENANT_KUBECONFIGS, { kind: anyKind, connection: anyConnection }],
    writes: [[ClusterSummary, 'status']],
    reconcile({ object: summary, view, now }) {
      const spec = summary.spec.clusterProfileSpec
      const waiting = summary.status?.featureSummaries?.filter((entry) => awaitsHealth(entry) && isForSpec(entry, spec))
      if (!waiting?.length || !isAccepted(spec)) return []
      const cluster = readCluster(view, clusterOf(summary))
      if (!cluster?.ready || !isInShard(cluster, shardKey)) return []

      const failures = new Map(
        waiting.map(({ featureID: id }) => [
          id,
          firstFailure(view, summary, cluster, checksOf(spec.validateHealths, id)),
        ]),
      )
      const passed = [...failures].flatMap(([id, failure]) => (failure ? [] : checksOf(spec.validateHealths, id)))
      const record = patchStatus(summary, ({ featureSummaries = [] }) => {
        for (const entry of featureSummaries.filter(({ featureID }) => failures.has(featureID))) {
          entry.failureMessage = failures.get(entry.featureID)
          entry.status = entry.failureMessage ? 'Failed' : 'Provisioned'
          entry.failureReason = entry.failureMessage && AWAITING_HEALTH
          if (!entry.failureMessage) entry.lastAppliedTime = formatTime(now)
        }
      })
      // A check that has passed never runs again, and the cache may still show the objects as they were before the apply.
      return passed.length > 0 ? [confirmReads(...passed.map(typeOf)), record] : [record]
    },
  })
