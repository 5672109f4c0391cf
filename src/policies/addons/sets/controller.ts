import { type Controller, defineController, emitEvent, type Kind, patchStatus } from '../../../index.js'
import { CLUSTER_KINDS, type Cluster, clusterIdsOf, referenceTo } from '../clusters/cluster.js'
import { chooseClusters, distinct } from '../clusters/matching.js'
import { clusterKey } from '../kinds/names.js'
import type { AnySet } from '../kinds/profiles.js'
import { refusalOfSet } from '../kinds/refusals.js'
import { listOf } from '../maps.js'

/** Sticky: a cluster that recovers does not displace its replacement. */
function select(set: AnySet, matching: readonly Cluster[]): Cluster[] {
  const candidates = new Map(matching.filter(({ down }) => !down).map((cluster) => [clusterKey(cluster), cluster]))
  const kept = clusterIdsOf(set.status?.selectedClusterRefs).flatMap((id) => candidates.get(clusterKey(id)) ?? [])
  return distinct([...kept, ...candidates.values()]).slice(0, Math.max(0, set.spec.maxReplicas ?? 0))
}

export const defineSetController = (name: string, kind: Kind<AnySet>): Controller =>
  defineController({
    name,
    for: kind,
    problems: (set) => listOf(refusalOfSet(set)),
    reads: CLUSTER_KINDS,
    writes: [[kind, 'status']],
    reconcile({ object: set, view }) {
      const refusal = refusalOfSet(set)
      if (refusal) return [emitEvent(set, 'Warning', 'Refused', `${refusal}, so the selection stays as it is`)]
      const { selected, named, warnings } = chooseClusters(view, set)
      if (selected === undefined) return warnings
      const matching = distinct([...selected.filter(({ ready }) => ready), ...named])
      const chosen = select(set, matching)
      return [
        ...warnings,
        patchStatus(set, (status) => {
          status.matchingClusterRefs = matching.length > 0 ? matching.map(referenceTo) : undefined
          status.selectedClusterRefs = chosen.length > 0 ? chosen.map(referenceTo) : undefined
        }),
      ]
    },
  })
