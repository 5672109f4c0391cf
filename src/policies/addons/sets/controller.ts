import {
  type Controller,
  defineController,
  type Effect,
  emitEvent,
  type Kind,
  patchStatus,
  type View,
} from '../../../entry/index.js'
import { CLUSTER_KINDS, type Cluster, clusterIdsOf, referenceTo } from '../clusters/cluster.js'
import { chooseClusters, distinct, selectorFlawsOf } from '../clusters/matching.js'
import { clusterKey } from '../kinds/names.js'
import type { AnySet } from '../kinds/profiles.js'
import { refusalOfSet } from '../kinds/refusals.js'
import { listOf } from '../maps.js'

type Selection = {
  readonly warnings: readonly Effect[]
  /** Undefined if the set's spec cannot be acted on. */
  readonly clusters?: {
    readonly matching: readonly Cluster[]
    readonly chosen: readonly Cluster[]
    /** While the set has a free place, the failed clusters that would take it when they recover. */
    readonly awaited: readonly Cluster[]
  }
}

/** Keeps the current selection where it can, so a cluster that recovers does not displace its replacement. */
export function selectClusters(view: View, set: AnySet): Selection {
  const refusal = refusalOfSet(set)
  if (refusal)
    return { warnings: [emitEvent(set, 'Warning', 'Refused', `${refusal}, so the selection stays as it is`)] }
  const { selected, named, warnings } = chooseClusters(view, set)
  if (selected === undefined) return { warnings }
  const matching = distinct([...selected.filter(({ ready }) => ready), ...named])
  const candidates = new Map(matching.filter(({ down }) => !down).map((cluster) => [clusterKey(cluster), cluster]))
  const kept = clusterIdsOf(set.status?.selectedClusterRefs).flatMap((id) => candidates.get(clusterKey(id)) ?? [])
  const places = Math.max(0, set.spec.maxReplicas ?? 0)
  const chosen = distinct([...kept, ...candidates.values()]).slice(0, places)
  const failed = [...selected, ...named].filter((cluster) => !candidates.has(clusterKey(cluster)))
  return { warnings, clusters: { matching, chosen, awaited: chosen.length < places ? failed : [] } }
}

export const defineSetController = (name: string, kind: Kind<AnySet>): Controller =>
  defineController({
    name,
    for: kind,
    problems: (set) => [...listOf(refusalOfSet(set)), ...selectorFlawsOf(set)],
    reads: CLUSTER_KINDS,
    writes: [[kind, 'status']],
    reconcile({ object: set, view }) {
      const { warnings, clusters } = selectClusters(view, set)
      if (clusters === undefined) return warnings
      const { matching, chosen } = clusters
      return [
        ...warnings,
        patchStatus(set, (status) => {
          status.matchingClusterRefs = matching.length > 0 ? matching.map(referenceTo) : undefined
          status.selectedClusterRefs = chosen.length > 0 ? chosen.map(referenceTo) : undefined
        }),
      ]
    },
  })
