import { ConfigMap, Namespace } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { chart, charts, helmFleet, operationsIn, recordsIn } from './helm/support.js'
import { at, cluster, from, profile, running, service, settings, source } from './support.js'

describe('continueOnError', () => {
  test('deploys past a missing source and a refused object, and prunes nothing', () => {
    const it = running([cluster(), source('lib/zones', [service('old')]), profile('dns', { continueOnError: true })])
    const policyRefs = [from('lib/absent'), from('lib/zones')]
    it.add(
      source('lib/zones', [service('bad', 99999), service('good'), settings('fresh/note')]),
      profile('dns', { continueOnError: true, policyRefs }),
    )
    expect([it.services(), it.oslo.has(settings('fresh/note'))]).toEqual([['good', 'old'], true])
    expect(it.feature().status).toMatch(/^Failed/)
  })

  test('installs the charts after those that fail, and tries each of those every ten seconds', () => {
    const failing = (place) => chart(place, { values: 'error: broken' })
    const unrenderable = chart('apps/odd', { valuesFrom: [from('lib/absent')] })
    const it = helmFleet([
      charts('a', [failing('apps/one'), unrenderable, failing('apps/two'), chart()], { continueOnError: true }),
    ])
    expect([it.history(), it.feature('a').status]).toEqual([['1 deployed'], 'Failed'])
    expect(operationsIn(it.act(() => it.home.advance('15s')))).toEqual(['install apps/one', 'install apps/two'])
  })
})

test('of two references to one object, the lower tier counts', () => {
  const policyRefs = [from('lib/first', { tier: 10 }), from('lib/second')]
  const sources = ['first', 'second'].map((name) => source(`lib/${name}`, [settings('app', { from: name })]))
  const it = running([cluster(), ...sources, profile('dns', { policyRefs })])
  expect(it.oslo.get(ConfigMap, at('default/app')).data).toEqual({ from: 'first' })
})

test('skipNamespaceCreation leaves a missing namespace missing', () => {
  const policyRefs = [from('lib/zones', { skipNamespaceCreation: true })]
  const it = running([cluster(), source('lib/zones', [settings('absent/app')]), profile('dns', { policyRefs })])
  expect([it.oslo.get(Namespace, 'absent'), it.feature().status]).toEqual([undefined, 'Failed'])
})

describe("a chart's templated fields", () => {
  const templateResourceRefs = [
    { identifier: 'Pins', resource: { apiVersion: 'v1', kind: 'ConfigMap', ...at('north/pins') } },
    { identifier: 'Login', resource: { apiVersion: 'v1', kind: 'Secret', ...at('north/login') } },
  ]
  const login = { apiVersion: 'v1', kind: 'Secret', metadata: at('north/login'), stringData: { word: 'hush' } }
  const fleet = (fields) =>
    helmFleet([
      settings('north/pins', { site: '1.2.0' }),
      login,
      charts('a', [chart('apps/web', fields)], { templateResourceRefs }),
    ])

  test('name the release and its version, up to its withdrawal', () => {
    const it = fleet({
      releaseName: 'web-{{ .Cluster.metadata.name }}',
      chartVersion: '{{ (getResource "Pins").data.site }}',
    })
    expect([it.releases('a'), it.shown('apps/web-oslo').data.version]).toEqual([['web-oslo Managing'], '1.2.0'])
    it.add(settings('north/pins', { site: '1.3.0' }))
    expect(it.shown('apps/web-oslo').data.version).toBe('1.3.0')
    it.delete(profile('a'))
    expect(it.shown('apps/web-oslo')).toBeUndefined()
  })

  test('cannot carry a Secret into status', () => {
    const it = fleet({ releaseName: '{{ .MgmtResources.Login.data.word | b64dec }}' })
    expect(it.feature('a')).toMatchObject({
      status: 'Failed',
      failureMessage: expect.stringContaining('helmCharts[0].releaseName'),
    })
    expect(JSON.stringify(it.summary('a').status)).not.toContain('hush')
  })
})

test('an optional source of values may be missing', () => {
  const it = helmFleet([charts('a', [chart('apps/web', { valuesFrom: [from('lib/later', { optional: true })] })])])
  expect(it.values()).toEqual({})
  it.add(settings('lib/later', { 'values.yaml': 'size: 2' }))
  expect(it.values()).toEqual({ size: 2 })
})

test('takeOwnership adopts an object that is in the way', () => {
  const it = helmFleet([])
  it.oslo.load([settings('apps/web')])
  it.add(charts('a', [chart()]))
  expect(it.feature('a').failureReason).toBe('ReleaseFailed:apps/web')
  it.add(charts('a', [chart('apps/web', { options: { installOptions: { takeOwnership: true } } })]))
  expect(it.feature('a').status).toBe('Provisioned')
})

test.each([
  [{ provider: 'Keyless' }, 'oci://registry.example.com', 'signatureVerification.provider Keyless is not supported'],
  [
    { provider: 'PublicKey', secretRef: at('north/key') },
    'https://charts.example.com',
    'signatureVerification needs an oci://',
  ],
  [{ provider: 'PublicKey' }, 'oci://registry.example.com', 'signatureVerification.secretRef needs a name'],
])('a signature that cannot be checked refuses the chart: %j at %s', (signatureVerification, repositoryURL, reason) => {
  const it = helmFleet([charts('a', [chart('apps/web', { repositoryURL, signatureVerification })])])
  expect([it.history(), it.feature('a').failureMessage]).toEqual([[], expect.stringContaining(reason)])
})

test('runTests tests each revision once', () => {
  const tested = (values) => charts('a', [chart('apps/web', { values, options: { runTests: true } })])
  const it = helmFleet([tested('size: 1')])
  expect(operationsIn(it.add(tested('size: 2')))).toEqual(['upgrade apps/web', 'test apps/web'])
  expect(operationsIn(it.act(() => it.home.restart()))).toEqual([])
  expect(recordsIn(it.oslo).at(-1).metadata.labels['kube-reckon/tested']).toBe('2')
})
