/** The fields that Sveltos gained after 0.43, less its checks and Helm's options. */
import { ConfigMap, Service, untypedKind } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { findProgram, missingPrograms } from '../../support/binaries.js'
import { describeUnless } from '../../support/requirements.js'
import { treeIn } from './archives.js'
import {
  at,
  cluster,
  crd,
  fleet as fleetOf,
  from,
  profile,
  running,
  service,
  settings,
  source,
  TEMPLATE,
  ZONES,
} from './support.js'

async function built(objects) {
  const fleet = fleetOf([cluster(), ...objects], { policy: { programs: { kustomize: findProgram('kustomize') } } })
  await fleet.home.settleAsync()
  return fleet
}

const building = (reference, spec = {}) =>
  profile('dns', { policyRefs: [], kustomizationRefs: [from('lib/tree', reference)], ...spec })

describe('optional', () => {
  test('a missing source counts as empty, and is deployed when it appears', () => {
    const policyRefs = [
      from('lib/zones'),
      from('lib/more', { optional: true }),
      from('lib/git', { kind: 'GitRepository', optional: true }),
    ]
    const kustomizationRefs = [from('lib/tree', { optional: true })]
    const fleet = running([cluster(), ZONES, profile('dns', { policyRefs, kustomizationRefs })])
    expect(fleet.summary().status.featureSummaries.map(({ status }) => status)).toEqual(['Provisioned', 'Provisioned'])
    fleet.add(source('lib/more', [service('cache')]))
    expect(fleet.services()).toEqual(['cache', 'resolver'])
  })

  test('does not excuse a source that is there and cannot be used', () => {
    const untyped = { apiVersion: 'v1', kind: 'Secret', metadata: at('lib/keys') }
    const policyRefs = [from('lib/keys', { kind: 'Secret', optional: true })]
    expect(running([cluster(), untyped, profile('dns', { policyRefs })]).feature().failureMessage).toContain(
      'must have the type',
    )
  })

  test.each([
    [false, 'FailedNonRetriable'],
    [true, 'Provisioned'],
    [undefined, 'Provisioned'],
  ])("of %s, for a template's missing object, gives %s", (optional, status) => {
    const templateResourceRefs = [{ identifier: 'flag', optional, resource: from('lib/flag') }]
    const zones = source('lib/zones', [service('resolver')], TEMPLATE)
    expect(running([cluster(), zones, profile('dns', { templateResourceRefs })]).feature().status).toBe(status)
  })
})

test("a reference's name and namespace can use any field of the cluster", () => {
  const policyRefs = [
    { kind: 'ConfigMap', namespace: '{{ .Cluster.spec.data.library }}', name: '{{ .Cluster.metadata.labels.ring }}' },
  ]
  const oslo = cluster('north/oslo', {}, { data: { library: 'lib' } })
  expect(running([oslo, source('lib/canary', [service('cache')]), profile('dns', { policyRefs })]).services()).toEqual([
    'cache',
  ])
})

describe('patchesFrom', () => {
  const labelling = (value) => `target: { kind: Service }\npatch: |\n  metadata: { labels: { size: ${value} } }\n`
  const sizeOf = (fleet) => fleet.oslo.get(Service, at('default/resolver'))?.metadata.labels.size
  const patched = (data, metadata = {}, spec = {}) =>
    running([
      cluster(),
      ZONES,
      settings('lib/sizes', data, metadata),
      profile('dns', { patchesFrom: [from('lib/sizes')], ...spec }),
    ])

  test('applies after patches, in order of key, and follows an edit', () => {
    const patches = [{ target: { kind: 'Service' }, patch: 'metadata: { labels: { size: inline } }' }]
    const fleet = patched({ b: labelling('large'), a: labelling('small'), c: '# Nothing yet' }, {}, { patches })
    expect(sizeOf(fleet)).toBe('large')
    fleet.edit(
      ConfigMap,
      'lib/sizes',
      (draft) => (draft.data = { a: `\ufeff${labelling('tiny').replaceAll('\n', '\r\n')}` }),
    )
    expect(sizeOf(fleet)).toBe('tiny')
  })

  test('renders a source that is a template', () => {
    expect(sizeOf(patched({ a: labelling('{{ .Cluster.metadata.name }}') }, TEMPLATE))).toBe('oslo')
  })

  test.each([
    ['patch is missing', 'metadata: { labels: { size: bare } }'],
    ['The field target.kinds is not supported', 'target: { kinds: [Service] }\npatch: "metadata: {}"'],
    ['ConfigMap lib/sizes, key a', `${labelling('small')}---\n${labelling('large')}`],
  ])('deploys nothing when %s', (message, text) => {
    const fleet = patched({ a: text })
    expect([fleet.services(), fleet.feature().failureMessage]).toEqual([[], expect.stringContaining(message)])
  })

  test('keeps what was patched when its source goes', () => {
    const fleet = patched({ a: labelling('large') })
    fleet.delete(settings('lib/sizes'))
    expect([sizeOf(fleet), fleet.feature().status]).toEqual(['large', 'FailedNonRetriable'])
  })
})

describeUnless(missingPrograms(['kustomize']), 'components', () => {
  const component = (name) => ({
    [`${name}/kustomization.yaml`]: {
      apiVersion: 'kustomize.config.k8s.io/v1alpha1',
      kind: 'Component',
      resources: ['a.yaml'],
    },
    [`${name}/a.yaml`]: service(name),
  })
  const tree = treeIn('lib/tree', {
    'base/kustomization.yaml': { components: ['../own'] },
    ...component('own'),
    ...component('oslo'),
  })

  test("are built in beside the kustomization's own, and are templates", async () => {
    const fleet = await built([tree, building({ path: 'base', components: ['../{{ .Cluster.metadata.name }}'] })])
    expect(fleet.services()).toEqual(['oslo', 'own'])
  })

  test('stay within the archive', async () => {
    const fleet = await built([tree, building({ path: 'base', components: ['../../elsewhere'] })])
    expect(fleet.feature().failureMessage).toContain('lies outside the archive')
  })
})

describe('a 64-bit integer keeps its digits', () => {
  const SERIAL = 9007199254740993n
  const Barrel = untypedKind({ apiVersion: 'example.dev/v1', kind: 'Barrel' })
  const barrel = (serial) =>
    `apiVersion: example.dev/v1\nkind: Barrel\nmetadata: { name: oak }\nspec:\n  serial: ${serial}\n`
  const definition = crd('example.dev', 'Barrel')
  const serialIn = (fleet) => fleet.oslo.get(Barrel, at('default/oak'))?.spec.serial
  const target = { kind: 'Barrel' }

  test.each([
    ['a manifest', SERIAL],
    ['a sum in a template', '{{ add 9007199254740992 1 }}'],
    ['toYaml', `{{ toYaml ${SERIAL} }}`],
    ['fromYaml', `{{ (fromYaml "a: ${SERIAL}").a }}`],
    ['fromJson and toJson', `{{ (fromJson \`{"a":${SERIAL}}\`).a | toJson }}`],
    ['toToml and fromToml', `{{ (dict "a" ${SERIAL} | toToml | fromToml).a }}`],
    ['getField', '{{ getField "home" "spec.serial" }}'],
    ['a merge patch', 1, [{ target, patch: `spec: { serial: ${SERIAL} }` }]],
    ['a JSON patch', SERIAL, [{ target, patch: `[{ "op": "test", "path": "/spec/serial", "value": ${SERIAL} }]` }]],
  ])('through %s', (_what, serial, patches?) => {
    const home = Barrel.make({ metadata: at('north/elm'), spec: { serial: SERIAL } })
    const templateResourceRefs = [
      { identifier: 'home', resource: { apiVersion: Barrel.apiVersion, kind: 'Barrel', name: 'elm' } },
    ]
    const zones = source('lib/zones', [definition, barrel(serial)], TEMPLATE)
    expect(
      serialIn(running([cluster(), definition, home, zones, profile('dns', { patches, templateResourceRefs })])),
    ).toBe(SERIAL)
  })

  describeUnless(missingPrograms(['kustomize']), 'with the real kustomize', () => {
    const patchedBy = (patch) =>
      built([
        treeIn('lib/tree', {
          'kustomization.yaml': { resources: ['crd.yaml', 'oak.yaml'], patches: [{ target, patch }] },
          'crd.yaml': definition,
          'oak.yaml': `${barrel(SERIAL)}  zone: "{{ .Zone }}"`,
        }),
        building({ values: { Zone: 'a' } }),
      ])

    test('through a build with a merge patch and values', async () => {
      const fleet = await patchedBy(barrel(SERIAL + 2n).replace('serial', 'next'))
      expect(fleet.oslo.get(Barrel, at('default/oak')).spec).toEqual({ serial: SERIAL, next: SERIAL + 2n, zone: 'a' })
    })

    test('or else nothing is deployed, as with a JSON patch', async () => {
      const fleet = await patchedBy('- { op: add, path: /spec/full, value: true }')
      expect(fleet.feature().failureMessage).toContain('oak.yaml has an integer above 2^53 that Kustomize rounds')
      expect(fleet.oslo.has(definition)).toBe(false)
    })
  })
})
