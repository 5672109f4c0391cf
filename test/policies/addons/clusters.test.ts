import { ClusterProfile, NamespacedSet, SveltosCluster } from 'kube-reckon/addons'
import { describe, expect, test } from 'vitest'
import {
  at,
  CAPI_CRD,
  Capi,
  capiCluster,
  cluster,
  fleet as fleetOf,
  from,
  namesOf,
  profile,
  running,
  set,
  settings,
  source,
  ZONES,
} from './support.js'

const appliesIn = (fleet) =>
  fleet.home.steps.flatMap(({ results }) =>
    results.flatMap(({ effect }) => (effect.type === 'apply' ? effect.target : [])),
  )

test('a new SveltosCluster becomes ready, goes Down at the third failure even across a restart, and recovers', () => {
  const fleet = running([{ ...cluster(), status: undefined }, ZONES, profile()])
  const status = () => fleet.home.get(SveltosCluster, at('north/oslo')).status
  expect([status(), fleet.services()]).toEqual([{ ready: true, connectionStatus: 'Healthy' }, ['resolver']])

  fleet.oslo.setReachable(false)
  fleet.home.advance('15s')
  expect(status()).toMatchObject({ ready: true, connectionStatus: 'Healthy', connectionFailures: 2 })
  fleet.home.restart()
  fleet.home.advance('5s')
  expect(status()).toEqual({
    ready: false,
    connectionStatus: 'Down',
    connectionFailures: 3,
    failureMessage: expect.stringMatching(/^Failing since 2027-01-01T00:00:00Z: .*No API server answers/),
  })
  expect(fleet.act(() => fleet.home.advance('1h'))).toEqual([])

  fleet.reach('north/oslo', true)
  expect([status(), fleet.feature().status]).toEqual([{ ready: true, connectionStatus: 'Healthy' }, 'Provisioned'])
})

test('a cluster that never answers gets no summary, and delays no other', () => {
  const dead = { ...cluster('north/dead'), status: undefined }
  const fleet = running([dead, cluster(), ZONES, profile()], { impliedClusters: false })
  expect([fleet.summaries(), fleet.services()]).toEqual([['dns-sveltos-oslo'], ['resolver']])
})

test('Cluster API clusters are picked up when their CRD appears, once their control plane is up', () => {
  const fleet = running([ZONES, profile()])
  fleet.add(CAPI_CRD, { ...capiCluster('north/turku'), status: {} })
  expect(fleet.summaries()).toEqual([])
  fleet.edit(Capi, 'north/turku', (draft) => (draft.status = { controlPlaneReady: true }))
  expect(fleet.services('north/turku')).toEqual(['resolver'])
  expect(appliesIn(fleet)[0].connection.secret).toEqual({ ...at('north/turku-kubeconfig'), key: 'value' })
})

test.each([
  [{}, at('north/oslo-sveltos-kubeconfig')],
  [
    { kubeconfigName: 'admin', kubeconfigKeyName: 'config' },
    { ...at('north/admin'), key: 'config' },
  ],
])('a SveltosCluster names its kubeconfig, which no reconciler reads (%#)', (spec, secret) => {
  const fleet = running([cluster('north/oslo', {}, spec), ZONES, profile()])
  expect(appliesIn(fleet)[0].connection.secret).toEqual(secret)
  expect(fleet.home.steps.filter(({ sensitive }) => sensitive)).toEqual([])
})

test("a profile's pause annotation stops deployment but not matching, and can be lifted while it is deleted", () => {
  const annotations = { 'cluster.x-k8s.io/paused': '' }
  const fleet = running([cluster(), ZONES, profile('dns', {}, { annotations })])
  const annotate = (value) => fleet.edit(ClusterProfile, 'dns', ({ metadata }) => (metadata.annotations = value))
  expect([fleet.summaries(), fleet.services()]).toEqual([['dns-sveltos-oslo'], []])
  annotate(undefined)
  annotate(annotations)
  fleet.delete(profile())
  expect(fleet.services()).toEqual(['resolver'])
  annotate(undefined)
  expect([fleet.summaries(), fleet.services()]).toEqual([[], []])
})

test('each process serves its own shard, and only the default one runs profiles', () => {
  const sharded = cluster('north/riga', { annotations: { 'sharding.projectsveltos.io/key': 'east' } })
  const main = running([cluster(), sharded, ZONES, profile()])
  expect([main.services(), main.services('north/riga')]).toEqual([['resolver'], []])

  const objects = [cluster(), sharded, ZONES, main.home.get(ClusterProfile, 'dns'), profile('other')]
  const east = running([...objects, main.summary(), main.summary('dns', 'north/riga')], {
    policy: { shardKey: 'east' },
  })
  expect([east.services(), east.services('north/riga')]).toEqual([[], ['resolver']])
  expect(east.summaries()).toHaveLength(2)
})

test('a Set selects within its namespace, for the Profiles there', () => {
  const fleet = running([
    cluster(),
    cluster('south/porto'),
    set('south/one', { maxReplicas: 2 }),
    set('north/none', {}),
    profile('south/dns', { clusterSelector: undefined, setRefs: ['one', 'missing'] }),
  ])
  expect(fleet.summaries()).toEqual(['p--dns-sveltos-porto'])
  const { status } = fleet.home.get(NamespacedSet, at('north/none'))
  expect([namesOf(status.matchingClusterRefs), status.selectedClusterRefs]).toEqual([['oslo'], undefined])
})

describe('a tenant', () => {
  const labels = {
    'projectsveltos.io/serviceaccount-name': 'eng',
    'projectsveltos.io/serviceaccount-namespace': 'teams',
  }
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      ...at('north/eng-oslo'),
      labels: {
        'projectsveltos.io/role-cluster': 'oslo',
        'projectsveltos.io/role-service-account-name': 'eng',
        'projectsveltos.io/role-service-account-namespace': 'teams',
      },
    },
  }
  const policyRefs = [from('lib/zones'), from('lib/home', { deploymentType: 'Local' })]
  const objects = [
    cluster(),
    ZONES,
    source('lib/home', [settings('north/note')]),
    profile('dns', { policyRefs }, { labels }),
  ]

  test('writes as itself in both clusters, and withdraws as itself', () => {
    const fleet = running([...objects, kubeconfig])
    const identities = [
      { impersonate: { user: 'system:serviceaccount:teams:eng' } },
      { secret: { ...at('north/eng-oslo'), key: 'kubeconfig' }, name: 'north/oslo' },
    ]
    expect(appliesIn(fleet).map(({ connection }) => connection)).toEqual(identities)
    const effects = fleet.delete(profile()).flatMap(({ results }) => results.map(({ effect }) => effect))
    const deletes = effects.filter(({ type, target }) => type === 'delete' && target.connection)
    expect(deletes.map(({ target }) => target.connection)).toEqual(identities)
    expect(fleet.services()).toEqual([])
  })

  test("waits for its kubeconfig, and never borrows the administrator's", () => {
    const fleet = fleetOf(objects).start()
    expect(fleet.feature().failureMessage).toContain('kubeconfig of tenant teams/eng')
    expect(fleet.services()).toEqual([])
    fleet.add(kubeconfig)
    expect(fleet.services()).toEqual(['resolver'])
  })
})

test('a field of a SveltosCluster that is not acted on shows in its status', () => {
  const fleet = running([cluster('north/oslo', {}, { activeWindow: { from: '0 20 * * 5', to: '0 7 * * 1' } })])
  expect(fleet.home.get(SveltosCluster, at('north/oslo')).status.failureMessage).toContain('activeWindow')
})
