import { ConfigMap, Deployment, Service } from 'kube-reckon'
import { ClusterConfiguration, ClusterReport } from 'kube-reckon/addons'
import { describe, expect, test } from 'vitest'
import {
  at,
  CANARY,
  changesIn,
  cluster,
  DRIFT,
  from,
  profile,
  running,
  service,
  settings,
  source,
  ZONES,
} from './support.js'

const withZones = (spec, objects = [settings('zones')]) =>
  running([cluster(), source('lib/zones', objects), profile('dns', spec)])
const zone = (fleet) => fleet.oslo.get(ConfigMap, at('default/zones'))?.data.zone
const tamper = (fleet) => fleet.edit(ConfigMap, 'default/zones', (draft) => (draft.data.zone = 'edited'), fleet.oslo)
const remoteChanges = (steps) => changesIn(steps).filter(({ cluster }) => cluster)

test('OneTime retries until provisioned, then ignores edits and outages, but still withdraws', () => {
  const fleet = running([cluster(), profile('dns', { syncMode: 'OneTime' })])
  fleet.add(source('lib/zones', [settings('zones')]))
  fleet.editSource('lib/zones', [settings('zones', { zone: 'b' })])
  fleet.editProfile('dns', { tier: 5 })
  fleet.reach('north/oslo', false)
  fleet.reach('north/oslo', true)
  expect([zone(fleet), fleet.summary().spec.clusterProfileSpec.tier]).toEqual(['a', 100])

  fleet.editProfile('dns', { syncMode: 'Continuous' })
  expect([zone(fleet), fleet.summary().spec.clusterProfileSpec.tier]).toEqual(['b', 5])
  fleet.editProfile('dns', { syncMode: 'OneTime' })
  fleet.relabel('north/oslo', {})
  expect(zone(fleet)).toBeUndefined()
})

test('Continuous leaves edits and deletions until the content changes', () => {
  const fleet = withZones({}, [settings('zones'), service('resolver')])
  expect(tamper(fleet)).toEqual([])
  fleet.act(() => fleet.oslo.delete(service('default/resolver')))
  fleet.act(() => fleet.home.restart())
  expect([zone(fleet), fleet.services()]).toEqual(['edited', []])
  fleet.editSource('lib/zones', [settings('zones'), service('resolver'), service('cache')])
  expect([zone(fleet), fleet.services()]).toEqual(['a', ['cache', 'resolver']])
})

describe('drift detection', () => {
  test.each([
    [
      'an edit',
      (fleet) => fleet.oslo.edit(Service, at('default/resolver'), ({ spec }) => void (spec.selector.app = 'web')),
    ],
    ['a deletion', (fleet) => fleet.oslo.delete(service('default/resolver'))],
    [
      'a key added to a selector',
      (fleet) => fleet.oslo.edit(Service, at('default/resolver'), ({ spec }) => void (spec.selector.x = 'y')),
    ],
    [
      'the loss of its marks',
      (fleet) => fleet.oslo.edit(Service, at('default/resolver'), ({ metadata }) => void (metadata.labels = {})),
    ],
  ])('repairs %s', (_what, change) => {
    const fleet = withZones({ syncMode: DRIFT }, [service('resolver')])
    fleet.act(() => change(fleet))
    const { metadata, spec } = fleet.oslo.get(Service, at('default/resolver'))
    expect([metadata.labels['projectsveltos.io/reason'], spec.selector]).toEqual(['Resources', { app: 'dns' }])
    expect(fleet.feature().status).toBe('Provisioned')
  })

  test('repairs Local objects', () => {
    const fleet = withZones({ syncMode: DRIFT, policyRefs: [from('lib/zones', { deploymentType: 'Local' })] })
    fleet.edit(ConfigMap, 'default/zones', (draft) => (draft.data.zone = 'edited'))
    expect(fleet.home.get(ConfigMap, at('default/zones')).data.zone).toBe('a')
  })

  test('leaves an annotated object alone', () => {
    const annotations = { 'projectsveltos.io/driftDetectionIgnore': '' }
    const fleet = withZones({ syncMode: DRIFT }, [settings('zones', { zone: 'a' }, { annotations })])
    tamper(fleet)
    expect(zone(fleet)).toBe('edited')
  })

  test('sets an excluded field at creation, and never again', () => {
    const pods = { matchLabels: { app: 'dns' } }
    const template = (image) => ({
      metadata: { labels: pods.matchLabels },
      spec: { containers: [{ name: 'dns', image }] },
    })
    const deployment = (image) => ({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'dns' },
      spec: { replicas: 3, selector: pods, template: template(image) },
    })
    const driftExclusions = [
      { paths: ['/spec/replicas'], target: { kind: 'Deployment', name: 'd.s' } },
      { paths: ['/data'], target: { kind: 'Secret' } },
    ]
    const fleet = withZones({ syncMode: DRIFT, driftExclusions }, [deployment('dns:1'), settings('zones')])
    const state = () => {
      const { spec } = fleet.oslo.get(Deployment, at('default/dns'))
      return [spec.replicas, spec.template.spec.containers[0].image]
    }
    fleet.editSource('lib/zones', [deployment('dns:2'), settings('zones')])
    expect(state()).toEqual([3, 'dns:2'])

    expect(changesIn(fleet.edit(Deployment, 'default/dns', ({ spec }) => (spec.replicas = 7), fleet.oslo))).toEqual([])
    fleet.edit(Deployment, 'default/dns', ({ spec }) => (spec.template.spec.containers[0].image = 'x'), fleet.oslo)
    tamper(fleet)
    expect([...state(), zone(fleet)]).toEqual([7, 'dns:2', 'a'])
    expect(fleet.edit(Deployment, 'default/dns', (draft) => (draft.status = { replicas: 7 }), fleet.oslo)).toEqual([])
  })
})

describe('DryRun', () => {
  const reportsIn = (fleet) => fleet.home.get(ClusterReport, at('north/dns--sveltos--oslo'))?.status.resourceReports
  const actionsIn = (fleet) => reportsIn(fleet).map(({ action, resource }) => `${action} ${resource.name}`)

  test('reports each action, changes nothing, and drops the report afterwards', () => {
    const fleet = withZones({}, [settings('zones', { zone: 'a', old: 'x' }), service('same'), service('stale')])
    fleet.add(source('lib/other', [service('taken')]), profile('other', { policyRefs: [from('lib/other')] }))
    const listed = fleet.home.list(ClusterConfiguration)[0].status
    const steps = [
      ...fleet.editProfile('dns', { syncMode: 'DryRun' }),
      ...fleet.editSource('lib/zones', [
        settings('zones', { zone: 'b' }),
        service('taken'),
        service('same'),
        service('new'),
      ]),
    ]
    expect(remoteChanges(steps)).toEqual([])
    expect(actionsIn(fleet)).toEqual(['Update zones', 'Conflict taken', 'No Action same', 'Create new', 'Delete stale'])
    expect(reportsIn(fleet)[0].message).toMatch(
      /^--- deployed\n\+\+\+ proposed\n@@[\s\S]*- {2}old: x\n- {2}zone: a\n\+ {2}zone: b\n/,
    )
    expect(fleet.feature().status).toBe('Provisioning')
    expect(fleet.home.list(ClusterConfiguration)[0].status).toEqual(listed)

    fleet.editProfile('dns', { syncMode: 'Continuous' })
    expect([reportsIn(fleet), zone(fleet)]).toEqual([undefined, 'b'])
  })

  test('shows no Secret data', () => {
    const secret = (word) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'key' }, stringData: { word } })
    const fleet = withZones({}, [secret('hunter1')])
    fleet.editProfile('dns', { syncMode: 'DryRun' })
    fleet.editSource('lib/zones', [secret('hunter2')])
    expect(reportsIn(fleet)).toMatchObject([{ action: 'Update', message: 'Its content would change.' }])
  })

  test('previews a withdrawal, which can be called off or carried out', () => {
    const fleet = running([cluster(), ZONES, profile()])
    const preview = () => fleet.editProfile('dns', { syncMode: 'DryRun', clusterSelector: {} })
    preview()
    expect(actionsIn(fleet)).toEqual(['Delete resolver'])
    expect(remoteChanges(fleet.editProfile('dns', { syncMode: 'Continuous', clusterSelector: CANARY }))).toEqual([])

    preview()
    fleet.editProfile('dns', { syncMode: 'Continuous' })
    expect([fleet.services(), fleet.summaries(), reportsIn(fleet)]).toEqual([[], [], undefined])
  })

  test('removes nothing when its profile is deleted', () => {
    const fleet = running([cluster(), ZONES, profile()])
    fleet.editProfile('dns', { syncMode: 'DryRun' })
    fleet.delete(profile())
    expect([fleet.services(), fleet.summaries(), reportsIn(fleet)]).toEqual([['resolver'], [], undefined])
  })
})
