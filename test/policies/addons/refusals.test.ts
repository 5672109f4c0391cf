import { crdOf, Service, untypedKind } from 'kube-reckon'
import { ClusterProfile, ClusterSet, ClusterSummary, Profile, SveltosCluster } from 'kube-reckon/addons'
import { describe, expect, test } from 'vitest'
import { chart } from './helm/support.js'
import { at, cluster, deletedIn, from, profile, running, service, set, ZONES } from './support.js'

const CHECK = { name: 'up', featureID: 'Resources', version: 'v1', kind: 'Service' }

describe('a field that the policy does not know', () => {
  test.each([
    ['rollBack', { rollBack: true }],
    ['clusterSelector.matchLabel', { clusterSelector: { matchLabel: { ring: 'canary' } } }],
    ['policyRefs[1].remoteURL', { policyRefs: [from('lib/zones'), { remoteURL: { url: 'https://example.com' } }] }],
    ['policyRefs[0].force', { policyRefs: [from('lib/zones', { force: true })] }],
    ['patches[0].target.names', { patches: [{ patch: '', target: { names: ['web'] } }] }],
    ['validateHealths[0].metricSource', { validateHealths: [{ ...CHECK, metricSource: { url: 'x' } }] }],
    [
      'helmCharts[0].options.upgradeOptions.dryRun',
      { helmCharts: [chart('apps/web', { options: { upgradeOptions: { dryRun: true } } })] },
    ],
  ])('%s fails the profile by name, and changes nothing until it goes', (path, edit) => {
    const fleet = running([cluster(), ZONES, profile()])
    const { spec } = fleet.home.get(ClusterProfile, 'dns')
    fleet.editProfile('dns', edit)
    fleet.editSource('lib/zones', [service('cache')])
    expect(fleet.services()).toEqual(['resolver'])
    const failureMessage = `The field ${path} is not supported`
    expect(fleet.feature()).toMatchObject({ status: 'FailedNonRetriable', failureMessage })
    expect(fleet.warnings()).toContainEqual(expect.stringContaining(`Refused: ${failureMessage}`))

    fleet.edit(ClusterProfile, 'dns', (draft) => (draft.spec = spec))
    expect(fleet.services()).toEqual(['cache'])
    expect(fleet.summary().status.featureSummaries).toMatchObject([{ status: 'Provisioned' }])
  })

  test('holds up withdrawal until the deleted profile is corrected', () => {
    const fleet = running([cluster(), ZONES, profile()])
    fleet.editProfile('dns', { keepUntil: '2030' })
    expect(deletedIn(fleet.delete(profile()))).toEqual([])
    expect(fleet.feature().failureMessage).toContain('keepUntil')
    fleet.edit(ClusterProfile, 'dns', (draft) => delete draft.spec.keepUntil)
    expect([fleet.services(), fleet.summaries()]).toEqual([[], []])
  })

  test('lets a profile that never deployed anything go', () => {
    const fleet = running([cluster(), ZONES, profile('dns', { keepUntil: '2030' })])
    fleet.delete(profile())
    expect(fleet.home.has(profile())).toBe(false)
  })

  test('holds back the profiles that depend on it, even if it lists nothing else', () => {
    const first = profile('first', { policyRefs: [], manifestRefs: ['zones'] })
    expect(running([cluster(), ZONES, first, profile('dns', { dependsOn: ['first'] })]).services()).toEqual([])
  })

  test('can be corrected in a OneTime profile', () => {
    const fleet = running([cluster(), ZONES, profile('dns', { syncMode: 'OneTime', rollBack: true })])
    fleet.edit(ClusterProfile, 'dns', (draft) => delete draft.spec.rollBack)
    expect(fleet.services()).toEqual(['resolver'])
  })

  test("leaves a set's selection as it is", () => {
    const fleet = running([
      cluster(),
      ZONES,
      set('one', { maxReplicas: 1 }),
      profile('dns', { clusterSelector: {}, setRefs: ['one'] }),
    ])
    fleet.edit(
      ClusterSet,
      'one',
      (draft) => (draft.spec = { clusterSelector: draft.spec.clusterSelector, replicas: 1 }),
    )
    expect(fleet.services()).toEqual(['resolver'])
    expect(fleet.warnings()).toContainEqual(expect.stringContaining('The field replicas is not supported'))
  })

  test.each([ClusterProfile, Profile, ClusterSet, SveltosCluster])(
    'is kept at every depth by the CRD of $kind',
    (kind) => {
      const pruning = (schema, path) =>
        Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, inner], at) => [
          ...(at > 0 || (schema.items ?? schema)['x-kubernetes-preserve-unknown-fields'] ? [] : [path]),
          ...pruning(inner, `${path}.${name}`),
        ])
      expect(pruning(crdOf(kind).spec.versions[0].schema.openAPIV3Schema.properties.spec, 'spec')).toEqual([])
    },
  )
})

test.each([
  ['stopMatchingBehavior must be', { stopMatchingBehavior: 'leavePolicies', clusterSelector: {} }],
  ['policyRefs[0].name is missing', { policyRefs: [{ kind: 'ConfigMap' }] }],
  ['helmCharts[0].chartName is missing', { helmCharts: [chart('apps/web', { chartName: undefined })] }],
])('a profile in which %s deletes nothing', (message, edit) => {
  const fleet = running([cluster(), ZONES, profile()])
  expect(deletedIn(fleet.editProfile('dns', edit))).toEqual([])
  expect(fleet.feature().failureMessage).toContain(message)
})

describe('a cluster in pull mode', () => {
  const objects = [cluster('north/oslo', {}, { pullMode: true }), ZONES, profile()]

  test('is not ready, and its status says why', () => {
    expect(running(objects).home.get(SveltosCluster, at('north/oslo')).status).toMatchObject({
      ready: false,
      failureMessage: 'The field pullMode is not supported',
    })
  })

  test('gets nothing when another program calls it ready', () => {
    const fleet = running(objects, { policy: { checkClusters: false } })
    expect(fleet.feature().failureMessage).toBe('The field pullMode is not supported in SveltosCluster oslo')
    expect(fleet.services()).toEqual([])
  })
})

describe('a summary that does not decode', () => {
  const Raw = untypedKind(ClusterSummary)
  const lenient = structuredClone(crdOf(ClusterSummary))
  lenient.spec.versions[0].schema.openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }
  const objects = [lenient, cluster(), ZONES, profile('odd', { policyRefs: [] }), profile('base', { policyRefs: [] })]

  test("holds up neither the cluster's other profiles nor its own profile's other clusters", () => {
    const fleet = running(objects, { strict: false })
    fleet.edit(Raw, 'north/odd-sveltos-oslo', (draft) => (draft.status = { featureSummaries: [{ featureID: 'Ytt' }] }))
    fleet.add(profile('dns', { dependsOn: ['base'] }), cluster('north/riga'))
    expect(fleet.oslo.has(Service, at('default/resolver'))).toBe(true)
    expect(fleet.home.has(Raw, at('north/odd-sveltos-riga'))).toBe(true)
    expect(fleet.warnings()).toContainEqual(expect.stringMatching(/^BadSummary: .*featureID/))
  })

  test("gets its profile's spec again", () => {
    const fleet = running(objects, { strict: false })
    fleet.edit(Raw, 'north/odd-sveltos-oslo', (draft) => (draft.spec.clusterProfileSpec.syncMode = 'Nightly'))
    expect(fleet.summary('odd').spec.clusterProfileSpec.syncMode).toBe('Continuous')
  })
})
