import { ConfigMap, Secret, Service } from 'kube-reckon'
import { ClusterSet, SveltosCluster } from 'kube-reckon/addons'
import { expect, test } from 'vitest'
import {
  at,
  CAPI_CRD,
  Capi,
  capiCluster,
  changesIn,
  cluster,
  from,
  profile,
  running,
  service,
  set,
  settings,
  ZONES,
} from './support.js'

const secret = {
  apiVersion: 'v1',
  kind: 'Secret',
  type: 'addons.projectsveltos.io/cluster-profile',
  metadata: at('lib/keys'),
  stringData: { 'all.yaml': JSON.stringify(settings('keys')) },
}

const world = () =>
  running(
    [
      CAPI_CRD,
      cluster(),
      capiCluster('north/turku'),
      cluster('south/porto', { labels: { ring: 'stable' } }),
      ZONES,
      secret,
      settings('lib/unused'),
      set('spare', { clusterSelector: { matchLabels: { ring: 'stable' } }, maxReplicas: 1 }),
      profile(),
      profile('keys', {
        clusterSelector: undefined,
        setRefs: ['spare'],
        policyRefs: [from('lib/keys', { kind: 'Secret' })],
      }),
    ],
    { policy: { checkClusters: false } },
  )

/** The profiles, sets and summaries that ran. */
const wokenBy = (steps) =>
  [...new Set(steps.filter(({ key }) => key.kind !== 'ClusterConfiguration').map(({ key }) => key.name))].sort()

const DNS = ['dns-capi-turku', 'dns-sveltos-oslo']
const template = { 'projectsveltos.io/template': '' }

test.each([
  [
    'a label that a selector uses',
    SveltosCluster,
    'north/oslo',
    (it) => (it.metadata.labels = {}),
    ['dns', 'dns-sveltos-oslo'],
  ],
  ['a pause', SveltosCluster, 'north/oslo', (it) => (it.spec.paused = true), ['dns', 'dns-sveltos-oslo']],
  ['readiness', SveltosCluster, 'north/oslo', (it) => (it.status.ready = false), ['dns', 'dns-sveltos-oslo']],
  ['a control plane', Capi, 'north/turku', (it) => (it.status.conditions = []), ['dns', 'dns-capi-turku']],
  [
    'a lost connection',
    SveltosCluster,
    'south/porto',
    (it) => (it.status.connectionStatus = 'Down'),
    ['keys', 'keys-sveltos-porto', 'spare'],
  ],
  [
    "a set's selection",
    ClusterSet,
    'spare',
    (it) => (it.spec.maxReplicas = 0),
    ['keys', 'keys-sveltos-porto', 'spare'],
  ],
  ["a ConfigMap's data", ConfigMap, 'lib/zones', (it) => (it.data.more = JSON.stringify(service('more'))), DNS],
  ["a ConfigMap's template annotation", ConfigMap, 'lib/zones', (it) => (it.metadata.annotations = template), DNS],
  ["a Secret's data", Secret, 'lib/keys', (it) => (it.data = {}), ['keys-sveltos-porto']],
  ['a set that selects the same', ClusterSet, 'spare', (it) => (it.spec.maxReplicas = 5), ['spare']],
])('%s wakes those whom it concerns', (_what, kind, place, recipe, expected) => {
  expect(wokenBy(world().edit(kind, place, recipe))).toEqual(expected)
})

test.each([
  ['a label that nothing selects by', SveltosCluster, 'north/oslo', (it) => (it.metadata.labels.team = 'net')],
  ["a cluster's annotation", SveltosCluster, 'north/oslo', (it) => (it.metadata.annotations = { note: 'x' })],
  ["a cluster's version", SveltosCluster, 'north/oslo', (it) => (it.status.version = 'v1.34.3')],
  ['another condition', Capi, 'north/turku', (it) => it.status.conditions.push({ type: 'Ready', status: 'True' })],
  ["a ConfigMap's labels", ConfigMap, 'lib/zones', (it) => (it.metadata.labels = { team: 'net' })],
  ["a Secret's labels", Secret, 'lib/keys', (it) => (it.metadata.labels = { team: 'net' })],
  ['a ConfigMap that nobody refers to', ConfigMap, 'lib/unused', (it) => (it.data.zone = 'b')],
])('%s runs nothing', (_what, kind, place, recipe) => {
  expect(world().edit(kind, place, recipe)).toEqual([])
})

test('a new or deleted cluster or source wakes its readers, and an unmatched cluster or a deployed object nobody', () => {
  const fleet = world()
  expect(wokenBy(fleet.add(cluster('north/riga')))).toEqual(['dns', 'dns-sveltos-riga'])
  expect(wokenBy(fleet.delete(cluster('north/riga')))).toEqual(['dns', 'dns-sveltos-riga'])
  expect(fleet.add(cluster('north/idle', { labels: {} }))).toEqual([])
  expect(fleet.edit(Service, 'default/resolver', (it) => (it.metadata.labels.seen = 'yes'), fleet.oslo)).toEqual([])
  expect(wokenBy(fleet.delete(ZONES))).toEqual(DNS)
  expect(wokenBy(fleet.add(ZONES))).toEqual(DNS)
})

test('relabelling one cluster writes only what concerns it', () => {
  const written = changesIn(world().relabel('north/oslo', {})).map(({ before }) => before.metadata.name)
  expect([...new Set(written)].sort()).toEqual(['dns', 'dns-sveltos-oslo', 'resolver', 'sveltos--oslo'])
})
