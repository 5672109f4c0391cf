import { addonsPolicy, ClusterSummary, SveltosCluster } from 'kube-reckon/addons'
import { simulate } from 'kube-reckon/simulator'
import { compareTenfold, verdict } from './support/measure.js'

const PROFILES = 10

/** One namespace for all, so that any scan of a namespace would show. */
const namespace = 'fleet'

const cluster = (name: string) => ({
  apiVersion: SveltosCluster.apiVersion,
  kind: SveltosCluster.kind,
  metadata: { namespace, name, labels: { ring: 'stable' } },
})

function addOn(name: string) {
  const deployed = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { level: 'info' } }
  const spec = {
    clusterSelector: { matchLabels: { ring: 'stable' } },
    policyRefs: [{ kind: 'ConfigMap', namespace, name }],
  }
  return [
    { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name }, data: { all: JSON.stringify(deployed) } },
    { apiVersion: 'config.projectsveltos.io/v1beta1', kind: 'ClusterProfile', metadata: { name }, spec },
  ]
}

const numbered = (prefix: string, count: number) => Array.from({ length: count }, (_, number) => `${prefix}-${number}`)

function rollOut(clusters: number) {
  const objects = [...numbered('edge', clusters).map(cluster), ...numbered('add-on', PROFILES).flatMap(addOn)]
  const fleet = simulate(addonsPolicy(), objects, { impliedClusters: true })
  fleet.settle()
  const done = fleet
    .list(ClusterSummary)
    .filter(({ status }) => status?.featureSummaries?.[0]?.status === 'Provisioned')
  if (done.length !== clusters * PROFILES) throw new Error(`Only ${done.length} summaries are provisioned.`)
  return fleet
}

function countWork(clusters: number) {
  const fleet = rollOut(clusters)
  const { steps } = fleet
  fleet.edit(SveltosCluster, { namespace, name: 'edge-7' }, ({ metadata }) => {
    metadata.labels = {}
  })
  fleet.settle()
  const changes = fleet.steps.slice(steps.length).flatMap((step) => step.changes)
  const concernsIt = ({ cluster, before }: (typeof changes)[number]) =>
    cluster === `${namespace}/edge-7` || before?.kind === 'ClusterProfile' || before?.metadata.name.endsWith('-edge-7')
  return {
    runs: steps.filter(({ key }) => key.kind === 'ClusterProfile').length / PROFILES,
    writes: changes.length,
    strays: changes.filter((change) => !concernsIt(change)).length,
  }
}

export async function run(): Promise<void> {
  await compareTenfold(`Clusters that get ${PROFILES} profiles`, 100, (clusters) => () => rollOut(clusters))
  const [small, large] = [countWork(100), countWork(1000)]
  verdict('Runs of each profile while 1,000 clusters are provisioned', large.runs, { atMost: 10 })
  verdict('Writes for relabelling one cluster of 1,000', large.writes, { atMost: small.writes })
  verdict('Of those, writes that do not concern it', large.strays, { atMost: 0 })
}
