import { ConfigMap, Service } from 'kube-reckon'
import { ClusterConfiguration, ClusterProfile, ClusterSet, ClusterSummary, Profile } from 'kube-reckon/addons'
import { expect, test } from 'vitest'
import {
  at,
  CAPI_CRD,
  capiCluster,
  cluster,
  from,
  namesOf,
  profile,
  running,
  service,
  set,
  settings,
  source,
  TEMPLATE,
  ZONES,
} from './support.js'

const resolver = (fleet) => fleet.oslo.get(Service, at('default/resolver'))

test('each match gets a summary, and each cluster a configuration', () => {
  const turku = { apiVersion: 'cluster.x-k8s.io/v1beta1', kind: 'Cluster', name: 'turku' }
  const fleet = running([
    CAPI_CRD,
    cluster(),
    { ...capiCluster('north/turku'), metadata: at('north/turku') },
    ZONES,
    profile(),
    profile('north/dns', { clusterSelector: undefined, clusterRefs: [turku] }),
  ])
  expect(fleet.summaries()).toEqual(['dns-sveltos-oslo', 'p--dns-capi-turku'])
  const [capi, sveltos] = fleet.home.list(ClusterConfiguration)
  expect([capi.metadata.name, sveltos.metadata.name]).toEqual(['capi--turku', 'sveltos--oslo'])
  expect(capi.status).toEqual({ profileResources: [{ profileName: 'dns' }] })
  expect(sveltos.status.clusterProfileResources).toMatchObject([
    {
      clusterProfileName: 'dns',
      Features: [
        {
          featureID: 'Resources',
          resources: [{ group: '', version: 'v1', kind: 'Service', name: 'resolver', owner: from('lib/zones') }],
        },
      ],
    },
  ])

  const owner = fleet.home.get(ClusterProfile, 'dns')
  const ownerReferences = [{ apiVersion: owner.apiVersion, kind: owner.kind, name: 'dns', uid: owner.metadata.uid }]
  const labels = { 'projectsveltos.io/cluster-name': 'oslo', 'projectsveltos.io/cluster-type': 'Sveltos' }
  expect(sveltos.metadata).toMatchObject({ labels, ownerReferences })
  expect(fleet.summary().metadata).toMatchObject({
    labels: { ...labels, 'projectsveltos.io/cluster-profile-name': 'dns' },
    ownerReferences,
    finalizers: ['clustersummaryfinalizer.projectsveltos.io'],
  })
  expect(owner.metadata.finalizers).toEqual(['clusterprofilefinalizer.projectsveltos.io'])
  expect(fleet.home.get(Profile, at('north/dns')).metadata.finalizers).toEqual(['profilefinalizer.projectsveltos.io'])
})

test('an empty selector matches nothing', () => {
  const fleet = running([cluster(), ZONES, profile('dns', { clusterSelector: {} })])
  expect(fleet.home.get(ClusterProfile, 'dns').status?.matchingClusters).toBeUndefined()
  expect(fleet.summaries()).toEqual([])
})

test('a Profile matches and reads within its own namespace', () => {
  const fleet = running([
    cluster(),
    cluster('south/porto'),
    source('north/zones', [service('northern')]),
    source('south/zones', [service('southern')]),
    profile('south/dns', { policyRefs: [from('north/zones')] }),
  ])
  expect(fleet.summaries()).toEqual(['p--dns-sveltos-porto'])
  expect(fleet.services('south/porto')).toEqual(['southern'])
})

test("a set's selection is sticky, and its profile follows it", () => {
  const fleet = running([
    cluster(),
    cluster('north/riga'),
    ZONES,
    set('one', { maxReplicas: 1 }),
    profile('dns', { clusterSelector: undefined, setRefs: ['one'] }),
  ])
  const state = () => [
    namesOf(fleet.home.get(ClusterSet, 'one').status.selectedClusterRefs),
    fleet.services(),
    fleet.services('north/riga'),
  ]
  expect(state()).toEqual([['oslo'], ['resolver'], []])
  fleet.relabel('north/oslo', {})
  expect(state()).toEqual([['riga'], [], ['resolver']])
  fleet.relabel('north/oslo', { ring: 'canary' })
  expect(state()).toEqual([['riga'], [], ['resolver']])
})

test('a deployed object carries the marks, and its kind is in the inventory', () => {
  const fleet = running([cluster(), ZONES, profile()])
  expect(resolver(fleet).metadata.labels).toEqual({
    'projectsveltos.io/reference-kind': 'ConfigMap',
    'projectsveltos.io/reference-namespace': 'lib',
    'projectsveltos.io/reference-name': 'zones',
    'projectsveltos.io/reason': 'Resources',
  })
  expect(resolver(fleet).metadata.annotations).toEqual({
    'kube-reckon/marked-as': '/Service/default/resolver',
    'projectsveltos.io/hash': expect.stringMatching(/^sha256:[0-9a-f]{64}$/),
    'projectsveltos.io/owner-tier': '100',
    'projectsveltos.io/owner-kind': 'ClusterProfile',
    'projectsveltos.io/owner-name': 'dns',
  })
  expect(fleet.summary().status).toEqual({
    dependencies: 'no dependencies',
    deployedGVKs: [{ featureID: 'Resources', deployedGroupVersionKind: ['Service.v1.'] }],
    featureSummaries: [
      {
        featureID: 'Resources',
        status: 'Provisioned',
        hash: expect.any(String),
        lastAppliedTime: '2027-01-01T00:00:00Z',
      },
    ],
  })
})

test('what is edited out is deleted, even under LeavePolicies', () => {
  const fleet = running([
    cluster(),
    source('lib/zones', [service('resolver'), service('cache')]),
    profile('dns', { stopMatchingBehavior: 'LeavePolicies' }),
  ])
  expect(fleet.services()).toEqual(['cache', 'resolver'])
  fleet.editSource('lib/zones', [service('resolver')])
  expect(fleet.services()).toEqual(['resolver'])
})

test('on a tie the incumbent stays, and a lower tier takes over', () => {
  const fleet = running([cluster(), ZONES, source('lib/alt', [service('resolver', 5353)]), profile()])
  const before = resolver(fleet)
  fleet.add(profile('dns-alt', { policyRefs: [from('lib/alt')] }))
  expect(fleet.feature('dns-alt')).toMatchObject({
    status: 'Failed',
    failureMessage:
      'Service default/resolver of ConfigMap lib/alt is in conflict: ClusterProfile dns deploys it from ConfigMap lib/zones at tier 100',
  })
  expect(resolver(fleet)).toEqual(before)

  fleet.editProfile('dns-alt', { tier: 99 })
  expect([fleet.feature('dns-alt').status, fleet.feature('dns').status]).toEqual(['Provisioned', 'Failed'])
  expect(resolver(fleet)).toMatchObject({
    metadata: { uid: before.metadata.uid, annotations: { 'projectsveltos.io/owner-tier': '99' } },
    spec: { ports: [{ port: 5353 }] },
  })
})

test('a source that comes later needs no edit of the profile', () => {
  const fleet = running([cluster(), profile('dns', { policyRefs: [from('lib/later')] })])
  expect(fleet.feature()).toMatchObject({
    status: 'FailedNonRetriable',
    failureMessage: 'ConfigMap lib/later does not exist',
  })
  fleet.add(source('lib/later', [service('resolver')]))
  expect(fleet.feature().status).toBe('Provisioned')
  expect(fleet.feature().failureMessage).toBeUndefined()
})

test('a dependency must match the cluster by itself', () => {
  const certs = profile('certs', { clusterSelector: { matchLabels: { ring: 'other' } }, policyRefs: [] })
  const fleet = running([cluster(), ZONES, certs, profile('mesh', { dependsOn: ['certs'] })])
  expect(fleet.summary('mesh').status).toEqual({ dependencies: 'ClusterProfile certs does not match this cluster' })
  expect(fleet.services()).toEqual([])

  fleet.editProfile('certs', { clusterSelector: { matchLabels: { ring: 'canary' } } })
  expect(fleet.summary('mesh').status.dependencies).toBe('All dependencies deployed')
  expect(fleet.services()).toEqual(['resolver'])
})

test('a failing wave holds the rest back, until its spec is mended', () => {
  const clusters = [...'abcdefg'].map((name) => cluster(`north/${name}`))
  const fleet = running([...clusters, ZONES, profile('dns', { maxUpdate: '40%' })])
  const sources = () => fleet.home.list(ClusterSummary).map(({ spec }) => spec.clusterProfileSpec.policyRefs[0].name)
  expect(sources()).toEqual(Array(7).fill('zones'))

  fleet.editProfile('dns', { policyRefs: [from('lib/typo')] })
  expect(sources()).toEqual(['typo', 'typo', 'typo', 'zones', 'zones', 'zones', 'zones'])
  expect(namesOf(fleet.home.get(ClusterProfile, 'dns').status.updatingClusters.clusters)).toEqual(['a', 'b', 'c'])

  fleet.add(source('lib/next', [service('cache')]))
  fleet.editProfile('dns', { policyRefs: [from('lib/next')] })
  expect(sources()).toEqual(Array(7).fill('next'))
  expect(Object.keys(fleet.home.get(ClusterProfile, 'dns').status)).toEqual(['matchingClusters'])
})

test('a pause holds up withdrawal', () => {
  const fleet = running([cluster(), ZONES, profile()])
  const state = () => [fleet.home.has(profile()), fleet.summaries(), fleet.services()]
  fleet.pause('north/oslo', true)
  fleet.delete(profile())
  expect(state()).toEqual([true, ['dns-sveltos-oslo'], ['resolver']])
  fleet.pause('north/oslo', false)
  expect(state()).toEqual([false, [], []])
  expect(fleet.home.list(ClusterConfiguration)).toEqual([])
})

test.each([
  [TEMPLATE, 'canary'],
  [{}, '{{ .Cluster.metadata.labels.ring }}'],
])('a name is always a template, and content only when annotated (%#)', (metadata, ring) => {
  const fleet = running([
    cluster(),
    source('north/zones-oslo', [settings('zones', { ring: '{{ .Cluster.metadata.labels.ring }}' })], metadata),
    profile('dns', { policyRefs: [from('zones-{{ .Cluster.metadata.name }}')] }),
  ])
  expect(fleet.oslo.get(ConfigMap, at('default/zones')).data).toEqual({ ring })
})

test('LeavePolicies leaves the object, with no owner', () => {
  const fleet = running([cluster(), ZONES, profile('dns', { stopMatchingBehavior: 'LeavePolicies' })])
  fleet.relabel('north/oslo', {})
  expect(fleet.summaries()).toEqual([])
  const { labels, annotations, ownerReferences } = resolver(fleet).metadata
  expect(labels).toEqual({ 'projectsveltos.io/reason': 'Resources' })
  expect(Object.keys(annotations)).toEqual([
    'projectsveltos.io/hash',
    'projectsveltos.io/owner-tier',
    'kube-reckon/marked-as',
  ])
  expect(ownerReferences).toBeUndefined()
})
