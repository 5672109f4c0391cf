import { createHash } from 'node:crypto'
import { ConfigMap, Deployment, untypedKind } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import {
  at,
  changesIn,
  cluster,
  crd,
  DRIFT,
  fleet as fleetOf,
  from,
  LIB,
  profile,
  running,
  settings,
  source,
  ZONES,
} from './support.js'

const deployment = (place, image = 'web:1') => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: at(place),
  spec: {
    replicas: 2,
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web', image }] } },
  },
})

const WEB = source('lib/zones', [deployment('shop/web')])

function runningWith(inOslo, objects) {
  const made = fleetOf([cluster(), ...objects])
  made.oslo.load(inOslo)
  return made.start()
}

describe('validateHealths', () => {
  const SCRIPT =
    'function evaluate() return { healthy = obj.data.state == "up", message = "it is " .. obj.data.state } end'
  const check = (more = {}) => ({
    name: 'gate',
    featureID: 'Resources',
    group: '',
    version: 'v1',
    kind: 'ConfigMap',
    namespace: 'gates',
    script: SCRIPT,
    ...more,
  })
  const gate = (name, state, labels = {}) => settings(`gates/${name}`, { state }, { labels })
  const checked = (checks, inOslo, spec = {}, atHome = []) =>
    runningWith(inOslo, [ZONES, profile('dns', { validateHealths: checks, ...spec }), ...atHome])
  const turn = (fleet, name, state) =>
    fleet.edit(ConfigMap, `gates/${name}`, (map) => (map.data = { state }), fleet.oslo)

  test('a status that describes an earlier generation does not pass', () => {
    const script = 'function evaluate() return { healthy = obj.status.availableReplicas == 2 } end'
    const web = {
      ...deployment('gates/web'),
      status: { observedGeneration: 1, replicas: 2, readyReplicas: 2, availableReplicas: 2 },
    }
    const stateAt = (generation) =>
      checked(
        [check({ group: 'apps', kind: 'Deployment', script })],
        [{ ...web, metadata: { ...web.metadata, generation } }],
      ).feature()
    expect(stateAt(1)).toMatchObject({ status: 'Provisioned' })
    expect(stateAt(2).failureMessage).toContain('its status describes an earlier generation')
  })

  test.each(['Continuous', 'OneTime', DRIFT])('in %s, every object must be healthy, but only once', (syncMode) => {
    const fleet = checked([check()], [gate('a', 'up'), gate('b', 'down')], { syncMode })
    expect(fleet.services()).toEqual(['resolver'])
    expect(fleet.feature()).toMatchObject({
      status: 'Failed',
      failureMessage: 'Health check gate: ConfigMap gates/b is not healthy: it is down',
    })
    expect(changesIn(fleet.act(() => fleet.home.advance('1h')))).toEqual([])
    turn(fleet, 'b', 'up')
    expect(fleet.feature()).toEqual({
      featureID: 'Resources',
      status: 'Provisioned',
      hash: expect.any(String),
      lastAppliedTime: expect.any(String),
    })
    expect(changesIn(turn(fleet, 'b', 'down'))).toEqual([])
  })

  test('a new deployment is checked again, and dropping the check ends the wait', () => {
    const fleet = checked([check()], [gate('a', 'up')])
    turn(fleet, 'a', 'down')
    fleet.editSource('lib/zones', [settings('other')])
    expect(fleet.feature().status).toBe('Failed')
    expect(fleet.services()).toEqual([])
    fleet.editProfile('dns', { validateHealths: [] })
    expect(fleet.feature().status).toBe('Provisioned')
  })

  test('holds back dependents and a rollout', () => {
    const dependent = profile('mesh', { dependsOn: ['dns'], policyRefs: [from('lib/mesh')] })
    const objects = [cluster('north/riga'), dependent, source('lib/mesh', [settings('mesh')])]
    const fleet = checked([check()], [gate('a', 'down')], { maxUpdate: 1 }, objects)
    expect([fleet.feature('mesh'), fleet.services('north/riga')]).toEqual([undefined, []])
    turn(fleet, 'a', 'up')
    expect([fleet.feature('mesh').status, fleet.services('north/riga')]).toEqual(['Provisioned', ['resolver']])
  })

  test('label filters choose the objects, and without a script it is enough that one exists', () => {
    const labelFilters = [
      { key: 'app', operation: 'Equal', value: 'dns' },
      { key: 'old', operation: 'Different', value: 'yes' },
    ]
    const fleet = checked(
      [check({ labelFilters, script: undefined })],
      [gate('a', '', { app: 'dns', old: 'yes' }), gate('b', '')],
    )
    expect(fleet.feature().failureMessage).toBe('Health check gate: no ConfigMap matches in namespace gates')
    fleet.act(() => fleet.oslo.load([gate('c', '', { app: 'dns' })]))
    expect(fleet.feature().status).toBe('Provisioned')
  })

  test("another feature's checks do not count", () => {
    expect(checked([check({ featureID: 'Helm' })], []).feature().status).toBe('Provisioned')
  })

  test.each([
    [{ script: 'while true do end' }, 'its script failed on ConfigMap gates/a: it takes more than'],
    [{ group: 'example.dev' }, 'the cluster does not serve ConfigMap of example.dev/v1'],
    [{ version: 'v1/../x' }, 'its group, version or kind is not valid'],
    [{ labelFilters: [{ key: 'a', operation: 'Equal', value: 'b,c=d' }] }, 'in its labelFilters'],
  ])('%j shows in status, and does not hinder withdrawal', (more, message) => {
    const fleet = checked([check(more)], [gate('a', 'up')])
    expect(fleet.feature().failureMessage).toContain(message)
    fleet.relabel('north/oslo', {})
    expect([fleet.summaries(), fleet.services()]).toEqual([[], []])
  })

  test('the steps of all the objects are limited together', () => {
    const script = 'function evaluate() local s = ("x"):rep(1e6) return { healthy = true } end'
    const gates = Array.from({ length: 20 }, (_, at) => gate(`g${at}`, 'up'))
    expect(checked([check({ script })], gates).feature().failureMessage).toContain('over all its objects')
  })

  test("a tenant's check reads as the tenant", () => {
    const labels = { 'projectsveltos.io/serviceaccount-name': 'team' }
    const spec = { policyRefs: [from('lib/zones', { deploymentType: 'Local' })], validateHealths: [check()] }
    const fleet = runningWith([gate('a', 'up')], [ZONES, profile('dns', spec, { labels })])
    expect(fleet.feature().failureMessage).toMatch(/^Health check gate: No Secret .* holds the kubeconfig of tenant/)
  })

  test('what a script says of a Secret is withheld', () => {
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: at('gates/key'),
      data: { state: btoa('hunter2') },
    }
    const fleet = checked([check({ kind: 'Secret' })], [secret])
    expect(fleet.feature().failureMessage).toBe(
      "Health check gate: Secret gates/key is not healthy. The script's words are withheld, since they could quote a Secret",
    )
  })

  test("a script's error on a Secret is shown, less the Secret's values", () => {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: at('gates/key'), data: { state: btoa('hunter2') } }
    const script = 'function evaluate() error("cannot read " .. obj.data.state) end'
    const fleet = checked([check({ kind: 'Secret', script })], [secret])
    expect(fleet.feature().failureMessage).toMatch(/its script failed on Secret gates\/key: .*cannot read \(redacted\)/)
  })
})

describe('reloader', () => {
  const Reloader = untypedKind({ apiVersion: LIB, kind: 'Reloader' })
  const definition = crd('lib.projectsveltos.io', 'Reloader', 'v1beta1')
  const CRD = { ...definition, spec: { ...definition.spec, scope: 'Cluster' } }
  const reloading = (spec = {}) => runningWith([CRD], [WEB, profile('dns', { reloader: true, ...spec })])
  const listed = (fleet) => fleet.oslo.list(Reloader).map(({ spec }) => spec.reloaderInfo.map(({ name }) => name))

  test("lists the feature's workloads, and follows them", () => {
    const fleet = reloading()
    expect(fleet.oslo.list(Reloader)).toMatchObject([
      {
        metadata: {
          name: createHash('sha256').update('dns--Resources').digest('hex'),
          labels: { clusterprofile: 'dns', feature: 'Resources' },
        },
        spec: { reloaderInfo: [{ kind: 'Deployment', namespace: 'shop', name: 'web' }] },
      },
    ])
    fleet.editSource('lib/zones', [deployment('api'), settings('other')])
    expect(listed(fleet)).toEqual([['api']])
    expect(fleet.feature().status).toBe('Provisioned')
  })

  test('leaves out Local workloads', () => {
    expect(listed(reloading({ policyRefs: [from('lib/zones', { deploymentType: 'Local' })] }))).toEqual([[]])
  })

  test.each([
    ['the flag is turned off', {}, (fleet) => fleet.editProfile('dns', { reloader: false })],
    ['the feature is emptied', {}, (fleet) => fleet.editProfile('dns', { policyRefs: [] })],
    ['the cluster stops matching', {}, (fleet) => fleet.relabel('north/oslo', {})],
    ['the add-ons are left', { stopMatchingBehavior: 'LeavePolicies' }, (fleet) => fleet.relabel('north/oslo', {})],
  ])('goes when %s', (_name, spec, change) => {
    const fleet = reloading(spec)
    change(fleet)
    expect(listed(fleet)).toEqual([])
    expect(JSON.stringify(fleet.summary()?.status ?? {})).not.toContain('Reloader')
  })

  test('without its CRD the objects are deployed, and the feature waits', () => {
    const fleet = running([cluster(), WEB, profile('dns', { reloader: true })])
    expect(fleet.oslo.list(Deployment)).toHaveLength(1)
    expect(fleet.feature()).toMatchObject({
      status: 'Failed',
      failureMessage: expect.stringContaining('sveltos-agent'),
    })
    fleet.act(() => fleet.oslo.load([CRD]))
    expect([fleet.feature().status, listed(fleet)]).toEqual(['Provisioned', [['web']]])
  })

  test('a dry run writes none', () => {
    expect(listed(reloading({ syncMode: 'DryRun' }))).toEqual([])
  })
})
