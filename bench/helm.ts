import { addonsPolicy, ClusterSummary } from 'kube-reckon/addons'
import { simulate } from 'kube-reckon/simulator'
import { missingPrograms } from '../test/support/binaries.js'
import { serveCharts } from '../test/support/charts.js'
import { verdict } from './support/measure.js'

const CLUSTERS = 100
const namespace = 'fleet'

const cluster = (number: number) => ({
  apiVersion: 'lib.projectsveltos.io/v1beta1',
  kind: 'SveltosCluster',
  metadata: { namespace, name: `edge-${number}`, labels: { ring: 'stable' } },
})

function profile(repositoryURL: string) {
  const chart = {
    repositoryURL,
    repositoryName: 'bench',
    chartName: 'bench/site',
    chartVersion: '1.0.0',
    releaseName: 'web',
    releaseNamespace: 'apps',
    values: 'greeting: {{ .Cluster.metadata.labels.ring }}',
    registryCredentialsConfig: { credentials: { name: 'login' }, ca: { name: 'ca' } },
  }
  const spec = { clusterSelector: { matchLabels: { ring: 'stable' } }, helmCharts: [chart] }
  return { apiVersion: 'config.projectsveltos.io/v1beta1', kind: 'ClusterProfile', metadata: { name: 'site' }, spec }
}

export async function run(): Promise<void> {
  const missing = missingPrograms(['helm'])
  if (missing) return console.log(`Skipped: ${missing}`)
  const charts = await serveCharts()
  try {
    const clusters = Array.from({ length: CLUSTERS }, (_, number) => cluster(number))
    const operator = addonsPolicy({ programs: { helm: charts.notingHelm } })
    const objects = [...clusters, ...charts.secretsIn(namespace), profile(charts.url)]
    const fleet = simulate(operator, objects, { impliedClusters: true })
    await fleet.settleAsync()
    const done = fleet
      .list(ClusterSummary)
      .filter(({ status }) => status?.featureSummaries?.[0]?.status === 'Provisioned')
    verdict(`Of ${CLUSTERS} simulated clusters, those that got the chart`, done.length, { atLeast: CLUSTERS })
    const renders = charts.runs().filter(({ command }) => command === 'template')
    verdict('Runs of helm template, with equal values', renders.length, { atMost: 1 })
    verdict('Downloads of the chart', charts.requests.filter((path) => path.endsWith('.tgz')).length, { atMost: 1 })
  } finally {
    await charts.stop()
  }
}
