import { ConfigMap, handle, Secret } from 'kube-reckon'
import { renderChart } from 'kube-reckon/addons'
import { at, cluster, profile, running, settings } from '../support.js'

export const chart = (place = 'apps/web', more = {}) => ({
  repositoryURL: 'https://charts.example.com',
  repositoryName: 'example',
  chartName: 'example/site',
  chartVersion: '1.0.0',
  releaseName: at(place).name,
  releaseNamespace: at(place).namespace,
  ...more,
})

export const charts = (name, helmCharts, spec = {}) => profile(name, { policyRefs: [], helmCharts, ...spec })

/** A ConfigMap named after the release that shows its values, and whatever `values.objects` holds. */
export const renderedInPlace = handle(renderChart, {
  simulated({ chart, release, values: { objects = [], error, ...values } }) {
    if (error) throw new Error(error)
    const shown = settings(release.name, { version: chart.version, values: JSON.stringify(values) })
    return { objects: [shown, ...objects], appVersion: '7', icon: 'https://example.com/site.png' }
  },
})

export const recordsIn = (server, place = 'apps/web') =>
  server
    .list(Secret, {
      namespace: at(place).namespace,
      selector: { matchLabels: { owner: 'helm', name: at(place).name } },
    })
    .toSorted((one, other) => one.metadata.labels.version - other.metadata.labels.version)

export function helmFleet(objects) {
  const fleet = running([cluster(), ...objects], { policy: { handlers: [renderedInPlace] } })
  const shown = (place = 'apps/web') => fleet.oslo.get(ConfigMap, at(place))
  return {
    ...fleet,
    shown,
    values: (place?) => JSON.parse(shown(place).data.values),
    history: (place?) =>
      recordsIn(fleet.oslo, place).map(({ metadata: { labels } }) => `${labels.version} ${labels.status}`),
    owner: (place?) => recordsIn(fleet.oslo, place).at(-1)?.metadata.labels['projectsveltos.io/owner-name'],
    releases: (name) =>
      fleet.summary(name).status.helmReleaseSummaries?.map((each) => `${each.releaseName} ${each.status}`),
    /** Changes the labels of a release's last record. */
    relabelRecord(labels, place = 'apps/web') {
      const { namespace, name } = recordsIn(fleet.oslo, place).at(-1).metadata
      fleet.oslo.edit(Secret, { namespace, name }, ({ metadata }) => void Object.assign(metadata.labels, labels))
    },
  }
}

/** Such as `uninstall apps/web`. */
export const operationsIn = (steps) =>
  steps.flatMap(({ results }) =>
    results.flatMap(({ effect, outcome }) =>
      effect.description && outcome.type !== 'conflict'
        ? effect.description.replace(/( \S+ \S+ as)? release (\S+).*/, ' $2')
        : [],
    ),
  )
