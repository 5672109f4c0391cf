/** Nothing is withdrawn because a cluster, a set or a source was merely not seen. */
import { ConfigMap, crdOf, untypedKind } from 'kube-reckon'
import { addonsPolicy, ClusterProfile, ClusterSet, ClusterSummary, SveltosCluster } from 'kube-reckon/addons'
import { plan } from 'kube-reckon/plan'
import { simulate } from 'kube-reckon/simulator'
import { describe, expect, test } from 'vitest'
import {
  at,
  capiCluster,
  changesIn,
  cluster,
  crd,
  from,
  profile,
  running,
  set,
  settings,
  source,
  TEMPLATE,
  ZONES,
} from './support.js'

/** A CRD whose objects are stored as `stored`, and served in those versions. */
function serving(group, kind, stored, served) {
  const definition = crd(group, kind, stored)
  const [version] = definition.spec.versions
  definition.spec.versions = [...new Set([stored, ...served])].map((name) => ({
    ...version,
    name,
    served: served.includes(name),
    storage: name === stored,
  }))
  return definition
}

const clustersIn = (...served) => serving('cluster.x-k8s.io', 'Cluster', 'v1beta1', served)
const deletionsIn = (steps) => changesIn(steps).filter(({ after }) => !after || after.metadata.deletionTimestamp)
const LOCAL = source('lib/backups', [settings('north/backups')])
const BOTH = { policyRefs: [from('lib/zones'), from('lib/backups', { deploymentType: 'Local' })] }

describe.each([false, true])('with a restart: %s', (restarts) => {
  function after(fleet, ...objects) {
    return fleet.act(() => {
      fleet.home.load(objects)
      if (restarts) fleet.home.restart()
      fleet.home.advance('10m')
    })
  }

  test('Cluster API moves from v1beta1 to v1beta2, and its clusters are served on', () => {
    const fleet = running([
      clustersIn('v1beta1', 'v1beta2'),
      capiCluster('north/turku'),
      ZONES,
      LOCAL,
      profile('dns', BOTH),
    ])
    expect(deletionsIn(after(fleet, clustersIn('v1beta2')))).toEqual([])
    expect(fleet.home.get(ClusterProfile, 'dns').status.matchingClusters).toMatchObject([
      { apiVersion: 'cluster.x-k8s.io/v1beta2', name: 'turku' },
    ])
    fleet.edit(untypedKind({ apiVersion: 'cluster.x-k8s.io/v1beta2', kind: 'Cluster' }), 'north/turku', (draft) => {
      draft.metadata.labels = {}
    })
    expect([fleet.summaries(), fleet.services('north/turku')]).toEqual([[], []])
  })

  test('Cluster API moves to a version that the policy does not know, and everything waits', () => {
    const fleet = running([clustersIn('v1beta1'), capiCluster('north/turku'), ZONES, LOCAL, profile('dns', BOTH)])
    expect(deletionsIn(after(fleet, clustersIn('v2'), profile('more')))).toEqual([])
    expect(fleet.home.settle().failing[0].outcome.message).toContain('cluster.x-k8s.io/v2')
  })

  test.each([SveltosCluster, ClusterSet, ClusterProfile, ClusterSummary])('the version of $kind is retired', (kind) => {
    const spec = { ...BOTH, clusterSelector: {}, setRefs: ['one'] }
    const fleet = running([cluster(), set('one', { maxReplicas: 1 }), ZONES, LOCAL, profile('dns', spec)])
    const definition = structuredClone(crdOf(kind))
    const [version] = definition.spec.versions
    definition.spec.versions = [
      { ...version, served: false },
      { ...version, name: 'v2', storage: false },
    ]
    expect(deletionsIn(after(fleet, definition))).toEqual([])
    expect(fleet.services()).toEqual(['resolver'])
  })

  test('an optional object of a template is in a retired version', () => {
    const flagsIn = (...served) => serving('example.dev', 'Flag', 'v1', served)
    const flag = { apiVersion: 'example.dev/v1', kind: 'Flag', metadata: at('north/on') }
    const text = `{{ if getResource "flag" }}${JSON.stringify(settings('dns/extra'))}{{ end }}`
    const templateResourceRefs = [
      { identifier: 'flag', optional: true, resource: { ...flag, metadata: undefined, name: 'on' } },
    ]
    const fleet = running([
      cluster(),
      flagsIn('v1'),
      flag,
      source('lib/zones', [text], TEMPLATE),
      profile('dns', { templateResourceRefs }),
    ])
    expect(deletionsIn(after(fleet, flagsIn('v2')))).toEqual([])
    expect(fleet.oslo.has(ConfigMap, at('dns/extra'))).toBe(true)
    expect(fleet.feature().failureMessage).toContain('does not serve Flag in example.dev/v1')
  })
})

test("a set's cluster is not let go while the set's own controller has yet to run", () => {
  const fleet = running([
    cluster(),
    set('one', { maxReplicas: 1 }),
    ZONES,
    profile('dns', { clusterSelector: {}, setRefs: ['one'] }),
  ])
  const policy = addonsPolicy()
  const controllers = policy.controllers.filter(({ name }) => name !== 'addons-cluster-set')
  const restored = [
    cluster(),
    set('one', { maxReplicas: 1 }),
    ZONES,
    fleet.home.get(ClusterProfile, 'dns'),
    fleet.summary(),
  ]
  const home = simulate({ ...policy, controllers }, restored, { impliedClusters: true })
  home.settle()
  expect(deletionsIn(home.steps)).toEqual([])
})

test('a template finds what a v1beta2 Cluster refers to by its group, and waits while that is missing', () => {
  const group = 'infrastructure.cluster.x-k8s.io'
  const turku = {
    ...capiCluster('north/turku', { infrastructureRef: { apiGroup: group, kind: 'Rack', name: 'one' } }),
    apiVersion: 'cluster.x-k8s.io/v1beta2',
    status: { initialization: { controlPlaneInitialized: true } },
  }
  const text = settings('dns/rack', { row: '{{ dig `InfrastructureProvider` `spec` `row` `none` . }}' })
  const fleet = running([
    crd('cluster.x-k8s.io', 'Cluster', 'v1beta2'),
    turku,
    source('lib/zones', [text], TEMPLATE),
    profile(),
  ])
  const rack = () => fleet.home.on('north/turku').get(ConfigMap, at('dns/rack'))?.data
  expect(rack()).toBeUndefined()
  fleet.add(crd(group, 'Rack', 'v3'), {
    apiVersion: `${group}/v3`,
    kind: 'Rack',
    metadata: at('north/one'),
    spec: { row: 'c' },
  })
  fleet.home.advance('1m')
  expect(rack()).toEqual({ row: 'c' })
})

test.each(['SveltosCluster', 'ClusterSet', 'ClusterProfile', 'ClusterSummary', 'ConfigMap'])(
  'a plan from a dump that leaves out each %s deletes nothing',
  async (kind) => {
    const policyRefs = BOTH.policyRefs.map((reference) => ({ ...reference, optional: true }))
    const given = [
      cluster(),
      set('one', { maxReplicas: 1 }),
      ZONES,
      LOCAL,
      profile('dns', { policyRefs, clusterSelector: {}, setRefs: ['one'] }),
    ]
    const { objects } = await plan(addonsPolicy(), { objects: given, now: 0 })
    const { timeline } = await plan(addonsPolicy(), { objects: objects.filter((each) => each.kind !== kind), now: 0 })
    const changes = timeline.flatMap((entry) => entry.changes ?? [])
    expect(changes.filter(({ type }) => type === 'deleted' || type === 'terminating').map(({ ref }) => ref)).toEqual([])
  },
)
