/** What the add-ons policy promises of Helm releases, and the moves that put it to the test. */
import fc from 'fast-check'
import { ConfigMap, isTerminating, Secret } from 'kube-reckon'
import { ClusterSummary, SveltosCluster } from 'kube-reckon/addons'
import { action } from 'kube-reckon/testing'
import { expect } from 'vitest'
import { chart, recordsIn } from '../policies/addons/helm/support.js'
import { at } from '../policies/addons/support.js'

const RELEASES = ['apps/web', 'apps/api']
const OWNER = 'projectsveltos.io/owner-name'
const TIER = 'projectsveltos.io/owner-tier'

export const chartLists = fc
  .tuple(fc.shuffledSubarray(RELEASES), fc.constantFrom(1, 2))
  .map(([places, size]) =>
    places.map((place) => chart(place, { values: `{"size":${size}}`, helmChartAction: 'Install' })),
  )

const isRecord = (object) => object?.type === 'helm.sh/release.v1'
const clusterOf = ({ spec }) => `${spec.clusterNamespace}/${spec.clusterName}`

export const isOfRelease = ({ metadata }) => metadata.annotations?.['meta.helm.sh/release-name'] !== undefined

export const entryFor = (summary, place) =>
  summary.spec.clusterProfileSpec.helmCharts?.find(({ releaseName }) => releaseName === at(place).name)

/** The summary that a release's last record names. */
export function holderOf(world, cluster, place) {
  const labels = recordsIn(world.on(cluster), place).at(-1)?.metadata.labels
  const prefix = labels?.['projectsveltos.io/owner-kind'] === 'Profile' ? 'p--' : ''
  return labels && { ...at(cluster), name: `${prefix}${labels[OWNER]}-sveltos-${at(cluster).name}` }
}

function changesHandsByTier(world) {
  const { by, cluster, before, after } = world.history.at(-1)
  if (by !== 'operator' || !isRecord(after)) return
  const now = after.metadata.labels
  const earlier = (before ?? recordsIn(world.on(cluster), `apps/${now.name}`).at(-2))?.metadata.labels
  if (!earlier?.[OWNER] || !now[OWNER] || earlier[OWNER] === now[OWNER] || earlier[TIER] === 'offered') return
  expect(Number(now[TIER])).toBeLessThan(Number(earlier[TIER]))
}

function lowestTierManages(world) {
  const mayAct = (summary) =>
    world.get(SveltosCluster, at(clusterOf(summary))) &&
    !world.get(SveltosCluster, at(clusterOf(summary))).spec.paused &&
    !isTerminating(summary) &&
    /^(no|All) dependencies/.test(summary.status?.dependencies)
  for (const summary of world.list(ClusterSummary).filter(mayAct)) {
    const { tier, helmCharts = [] } = summary.spec.clusterProfileSpec
    const server = world.on(clusterOf(summary))
    const holds = (place) => holderOf(world, clusterOf(summary), place)?.name === summary.metadata.name
    const wanted = helmCharts.map(({ releaseName }) => `apps/${releaseName}`)
    for (const place of wanted) {
      const labels = recordsIn(server, place).at(-1)?.metadata.labels
      expect(Number(labels?.[TIER]), `${summary.metadata.name} wants ${place}`).toBeLessThanOrEqual(tier)
      const entry = summary.status.helmReleaseSummaries.find(({ releaseName }) => releaseName === at(place).name)
      expect(entry.status).toBe(holds(place) ? 'Managing' : 'Conflict')
      if (!holds(place)) continue
      expect([labels.status, server.get(ConfigMap, at(place)).data.values]).toEqual([
        'deployed',
        entryFor(summary, place).values,
      ])
    }
    // One that is on offer waits for its heir's rollout.
    if (RELEASES.some((place) => holds(place) && recordsIn(server, place).at(-1).metadata.labels[TIER] === 'offered'))
      continue
    if (wanted.length === 0 || wanted.every(holds)) expect(RELEASES.filter(holds).sort()).toEqual(wanted.toSorted())
    const status = summary.status.featureSummaries?.find(({ featureID }) => featureID === 'Helm')?.status
    expect(status).toBe(wanted.length === 0 ? undefined : wanted.every(holds) ? 'Provisioned' : 'FailedNonRetriable')
  }
}

function leavesNoRelease(world, clusters) {
  const everDeleted = world
    .historyOf(SveltosCluster)
    .flatMap(({ before, after }) => (after ? [] : before.metadata.name))
  for (const cluster of clusters.filter((each) => !everDeleted.includes(at(each).name))) {
    for (const place of RELEASES) {
      const holder = holderOf(world, cluster, place)
      // A release that was left for a profile which is not ready has no owner until that one adopts it.
      if (holder && !recordsIn(world.on(cluster), place).at(-1).metadata.labels[OWNER]) continue
      if (holder) expect(world.get(ClusterSummary, holder), `${holder.name} has ${place}`).toBeDefined()
      else expect(world.on(cluster).get(ConfigMap, at(place))).toBeUndefined()
    }
  }
}

/** A simulated upgrade is all or nothing, so this leaves what a real one does when it is cut short. */
function interruptHelm(world, [cluster, place]) {
  const { namespace, name } = recordsIn(world.on(cluster), place).at(-1)?.metadata ?? {}
  if (name)
    world
      .on(cluster)
      .edit(Secret, { namespace, name }, ({ metadata }) => void (metadata.labels.status = 'pending-upgrade'))
}

export const releasePromises = (clusters) => ({
  actions: {
    'helm was killed': action(fc.tuple(fc.constantFrom(...clusters), fc.constantFrom(...RELEASES)), interruptHelm),
  },
  always: { 'a release passes only to a lower tier, or when it is offered': changesHandsByTier },
  eventually: {
    'each release has one manager, of the lowest tier, and its values': lowestTierManages,
    'withdrawal leaves no release': (world) => leavesNoRelease(world, clusters),
  },
})
