import {
  distinctBy,
  type Effect,
  emitEvent,
  type KubeObject,
  type LabelSelector,
  selectorProblems,
  type View,
} from '../../../entry/index.js'
import { type ClusterId, clusterKey } from '../kinds/names.js'
import type { WrittenSpec } from '../kinds/spec.js'
import { type Cluster, clusterIdOf, listClusters, readCluster } from './cluster.js'

/** A profile or a set. */
type Chooser = KubeObject & { readonly spec: Pick<WrittenSpec, 'clusterSelector' | 'clusterRefs'> }

export type Choice = {
  /** Undefined if the selector is invalid, which must not look as if it chose nothing. */
  readonly selected: readonly Cluster[] | undefined
  readonly named: readonly Cluster[]
  readonly warnings: readonly Effect[]
}

export const isEmptySelector = ({ matchLabels = {}, matchExpressions = [] }: LabelSelector): boolean =>
  Object.keys(matchLabels).length + matchExpressions.length === 0

/** Any other field of the selector is refused by name, as an unknown field is anywhere in the spec. */
export function clusterSelectorOf({ clusterSelector = {} }: Chooser['spec']): LabelSelector {
  const { matchLabels, matchExpressions } = clusterSelector
  return { matchLabels, matchExpressions }
}

export const selectorFlawsOf = ({ spec }: Chooser): string[] =>
  selectorProblems(clusterSelectorOf(spec)).map((problem) => `clusterSelector: ${problem}`)

/** The clusters that exist and are not being deleted, ready or not. A namespaced chooser sees only its namespace. */
export function chooseClusters(view: View, chooser: Chooser): Choice {
  const { namespace } = chooser.metadata
  const { clusterRefs = [] } = chooser.spec
  const selector = clusterSelectorOf(chooser.spec)
  const warn = (reason: string, message: string) => emitEvent(chooser, 'Warning', reason, message)
  const warnings = selectorFlawsOf(chooser).map((flaw) => warn('InvalidSelector', flaw))
  const isValid = warnings.length === 0
  const selected = isValid && !isEmptySelector(selector) ? listClusters(view, namespace, selector) : []

  const named = clusterRefs.flatMap((reference, at) => {
    const id = clusterIdOf(reference, namespace)
    const cluster = id && readCluster(view, id)
    if (cluster) return cluster
    const problem = id
      ? `there is no ${clusterKey(id)}`
      : 'it needs a name, a namespace, and the apiVersion of a SveltosCluster or of a Cluster API Cluster'
    warnings.push(warn('BadClusterRef', `clusterRefs[${at}]: ${problem}`))
    return []
  })
  return { selected: isValid ? selected.filter(isStaying) : undefined, named: named.filter(isStaying), warnings }
}

/** Whether an entry of `clusterRefs` that is malformed may have been meant for this cluster. */
export const mayBeMeant = ({ metadata, spec }: Chooser, cluster: ClusterId): boolean =>
  (spec.clusterRefs ?? []).some(
    (reference) => !clusterIdOf(reference, metadata.namespace) && (reference.name || cluster.name) === cluster.name,
  )

export const isStaying = (cluster: Cluster): boolean => !cluster.terminating

export const distinct = (clusters: readonly Cluster[]): Cluster[] => distinctBy(clusters, clusterKey)
