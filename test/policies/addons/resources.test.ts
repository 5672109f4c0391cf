import { ConfigMap, Namespace, Secret, Service, secretText, untypedKind } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import {
  at,
  CAPI_CRD,
  capiCluster,
  cluster,
  crd,
  deletedIn,
  fleet as fleetOf,
  from,
  profile,
  running,
  service,
  settings,
  source,
  TEMPLATE,
  yamlOf,
  ZONES,
} from './support.js'

const LOCAL = { deploymentType: 'Local' }

test('an unmarked object is adopted, but one with only the labels of another source is not', () => {
  const labels = { 'projectsveltos.io/reference-name': 'theirs' }
  const annotations = { 'projectsveltos.io/owner-tier': '1' }
  const fleet = fleetOf([cluster(), source('lib/zones', [settings('plain'), settings('foreign')]), profile()])
  fleet.oslo.load([
    settings('default/plain', { zone: 'x' }),
    settings('default/foreign', { zone: 'x' }, { labels, annotations }),
  ])
  fleet.start()
  const zones = ['plain', 'foreign'].map((name) => fleet.oslo.get(ConfigMap, at(`default/${name}`)).data.zone)
  expect(zones).toEqual(['a', 'x'])
  expect(fleet.feature().failureMessage).toContain('default/foreign of ConfigMap lib/zones is in conflict')
})

test('two profiles conflict even over one source', () => {
  const fleet = running([cluster(), ZONES, profile('a'), profile('b')])
  expect([fleet.feature('a').status, fleet.feature('b').status].sort()).toEqual(['Failed', 'Provisioned'])
})

test('a missing namespace is made and never removed, and a cluster-scoped object loses its own', () => {
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: at('dns/reader') }
  const fleet = running([cluster(), source('lib/zones', [service('dns/a'), service('dns/b'), role]), profile()])
  expect(fleet.oslo.get(untypedKind(role), 'reader').metadata.namespace).toBeUndefined()
  expect(deletedIn(fleet.delete(profile())).sort()).toEqual(['ClusterRole reader', 'Service a', 'Service b'])
  expect(fleet.oslo.get(Namespace, 'dns')).toBeDefined()
})

test('emptying policyRefs removes the content and the entries', () => {
  const fleet = running([cluster(), ZONES, profile('dns', { stopMatchingBehavior: 'LeavePolicies' })])
  fleet.editProfile('dns', { policyRefs: [] })
  expect([fleet.services(), fleet.summary().status]).toEqual([[], { dependencies: 'no dependencies' }])
})

test('the edit that drops a cluster can also ask to leave the add-ons', () => {
  const fleet = running([cluster(), ZONES, profile()])
  fleet.editProfile('dns', { clusterSelector: {}, stopMatchingBehavior: 'LeavePolicies' })
  expect([fleet.services(), fleet.summaries()]).toEqual([['resolver'], []])
})

test('content reads the same with CRLF, a BOM, comments, empty documents and null metadata', () => {
  const text =
    '\uFEFF# zones\r\n---\r\n---\r\napiVersion: v1\r\nkind: ConfigMap\r\nmetadata:\r\n  name: zones\r\n  labels:\r\n  creationTimestamp: null\r\ndata:\r\n  zone: a\r\n---\r\n# end\r\n'
  const [messy, clean] = [text, settings('zones')].map((content) =>
    running([cluster(), source('lib/zones', [content]), profile()]).oslo.get(ConfigMap, at('default/zones')),
  )
  expect([messy.data, messy.metadata.annotations]).toEqual([clean.data, clean.metadata.annotations])
})

test('neither a manifest nor an extra label can forge the marks', () => {
  const annotations = { 'projectsveltos.io/owner-tier': '1', 'projectsveltos.io/clustersummary': 'x' }
  const extraLabels = { 'projectsveltos.io/reason': 'Helm', team: 'net' }
  const content = [settings('zones', {}, { annotations, labels: { team: 'dns' } })]
  const fleet = running([cluster(), source('lib/zones', content), profile('dns', { extraLabels })])
  expect(fleet.oslo.get(ConfigMap, at('default/zones')).metadata).toMatchObject({
    labels: { 'projectsveltos.io/reason': 'Resources', team: 'net' },
    annotations: { 'projectsveltos.io/owner-tier': '100' },
  })
  expect(deletedIn(fleet.delete(profile()))).toEqual(['ConfigMap zones'])
})

test('the subresources annotation applies status too', () => {
  const gadget = { apiVersion: 'example.dev/v1', kind: 'Gadget', metadata: { name: 'one' }, status: { phase: 'On' } }
  const annotations = { 'projectsveltos.io/subresources': 'status' }
  const fleet = fleetOf([cluster(), source('lib/zones', [gadget], { annotations }), profile()])
  fleet.oslo.load([crd('example.dev', 'Gadget')])
  expect(fleet.start().oslo.get(untypedKind(gadget), at('default/one')).status).toEqual({ phase: 'On' })
})

describe('Local objects', () => {
  const twoClusters = (object) =>
    running([
      cluster('a-b/c'),
      cluster('a/b-c'),
      source('lib/zones', [object], TEMPLATE),
      profile('dns', { policyRefs: [from('lib/zones', LOCAL)] }),
    ])
  const notes = (fleet) => fleet.home.list(ConfigMap, { namespace: 'default' }).map(({ metadata }) => metadata.name)

  test('belong to one cluster each, however alike the names', () => {
    const fleet = twoClusters(settings('for-{{ .Cluster.metadata.name }}'))
    expect(notes(fleet)).toEqual(['for-b-c', 'for-c'])
    const { annotations } = fleet.home.get(ConfigMap, at('default/for-c')).metadata
    expect(annotations['projectsveltos.io/clustersummary']).toBe('sveltos-a-b-c')
    fleet.relabel('a-b/c', {})
    expect(notes(fleet)).toEqual(['for-b-c'])
  })

  test.each([
    ['a-b/c', 'a/b-c'],
    ['a/b-c', 'a-b/c'],
  ])('that are the same for all clusters last until the last has gone (%s first)', (first, second) => {
    const fleet = twoClusters(settings('shared'))
    expect([first, second].map((place) => fleet.feature('dns', place).status)).toEqual(['Provisioned', 'Provisioned'])
    fleet.relabel(first, {})
    expect(notes(fleet)).toEqual(['shared'])
    fleet.relabel(second, {})
    expect(notes(fleet)).toEqual([])
  })

  test('can be what the Remote templates are waiting for', () => {
    const token = { apiVersion: 'v1', kind: 'Secret', metadata: at('north/token'), stringData: { word: 'hunter2' } }
    const copy = {
      ...token,
      metadata: at('token'),
      stringData: undefined,
      data: { word: '{{ .MgmtResources.Token.data.word }}' },
    }
    const fleet = running([
      cluster(),
      source('lib/home', [token]),
      source('lib/zones', [copy], TEMPLATE),
      profile('dns', {
        templateResourceRefs: [{ identifier: 'Token', resource: { kind: 'Secret', name: 'token' } }],
        policyRefs: [from('lib/zones'), from('lib/home', LOCAL)],
      }),
    ])
    expect(secretText(fleet.oslo.get(Secret, at('default/token')), 'word')).toBe('hunter2')
    expect(fleet.feature().status).toBe('Provisioned')
  })
})

test("templates see a Cluster API cluster's infrastructure, and follow it", () => {
  const infrastructureRef = { apiVersion: 'v1', kind: 'ConfigMap', name: 'infra' }
  const fleet = running([
    CAPI_CRD,
    capiCluster('north/turku', { infrastructureRef }),
    settings('north/infra'),
    source('lib/zones', [service('in-{{ .InfrastructureProvider.data.zone }}')], TEMPLATE),
    profile(),
  ])
  fleet.edit(ConfigMap, 'north/infra', (draft) => (draft.data.zone = 'b'))
  expect(fleet.services('north/turku')).toEqual(['in-b'])
})

describe('a Secret as source', () => {
  const inSecret = (content, type = 'addons.projectsveltos.io/cluster-profile') =>
    running([
      cluster(),
      {
        apiVersion: 'v1',
        kind: 'Secret',
        type,
        metadata: { ...at('lib/zones'), ...TEMPLATE },
        stringData: { all: yamlOf(content) },
      },
      profile('dns', { policyRefs: [from('lib/zones', { kind: 'Secret' })] }),
    ])

  test('needs its type', () => {
    expect(inSecret(service('resolver')).oslo.get(Service, at('default/resolver'))).toBeDefined()
    expect(inSecret(service('resolver'), 'Opaque').feature()).toMatchObject({
      status: 'Failed',
      failureMessage: 'Secret lib/zones must have the type addons.projectsveltos.io/cluster-profile',
    })
  })

  test.each([
    'word: *hunter2',
    '{{ .hunter2 }}',
    { ...service('resolver'), spec: { type: 'hunter2', ports: [{ port: 53 }] } },
  ])('is never quoted in status (%#)', (content) => {
    const { status, failureMessage } = inSecret(content).feature()
    expect(status).toBe('Failed')
    expect(failureMessage).not.toContain('hunter2')
  })
})

test("a namesake Profile of another namespace does not own this one's objects", () => {
  const labels = { 'projectsveltos.io/reason': 'Resources', 'projectsveltos.io/reference-name': 'zones' }
  const annotations = { 'projectsveltos.io/owner-kind': 'Profile', 'projectsveltos.io/owner-name': 'south/dns' }
  const fleet = fleetOf([cluster(), source('north/zones', [settings('zones')]), profile('north/dns')])
  fleet.oslo.load([settings('default/theirs', {}, { labels, annotations })])
  expect(deletedIn(fleet.start().delete(profile('north/dns')))).toEqual(['ConfigMap zones'])
  expect(fleet.oslo.has(settings('default/theirs'))).toBe(true)
})

test('a refusal that is worded differently each time still backs off', () => {
  const fleet = fleetOf([cluster(), ZONES, profile()])
  let tries = 0
  fleet.oslo.server.admit({
    phase: 'validating',
    name: 'gate',
    matches: () => true,
    review: () => ({ allowed: false, status: { message: `Request ${++tries} is denied` } }),
  })
  fleet.start()
  expect(fleet.feature().failureMessage).toContain('Request 1 is denied')
  expect(tries).toBeLessThan(5)
})

test('a source that cannot be read yet, such as a Flux one, prunes nothing', () => {
  const fleet = running([cluster(), ZONES, profile()])
  fleet.editProfile('dns', { policyRefs: [from('lib/repo', { kind: 'GitRepository' })] })
  expect(fleet.feature()).toMatchObject({
    status: 'FailedNonRetriable',
    failureMessage: expect.stringContaining('GitRepository'),
  })
  expect(fleet.services()).toEqual(['resolver'])
})
