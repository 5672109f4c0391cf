import { execFileSync } from 'node:child_process'
import { ConfigMap, parseManifests, Service } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { patchObjects } from '../../../src/policies/addons/features/patches/index.js'
import { parsePatch } from '../../../src/policies/addons/features/patches/parse.js'
import { folderWith } from '../../cli/support.js'
import { findProgram, missingPrograms } from '../../support/binaries.js'
import { describeUnless } from '../../support/requirements.js'
import { cluster, deletedIn, profile, running, service, settings, source, yamlOf, ZONES } from './support.js'

const named = (...names) => names.map((name) => ({ name }))

const POD = {
  containers: [
    {
      name: 'app',
      image: 'app:1',
      args: ['-a', '-b'],
      env: [...named('A', 'B'), { name: 'C', value: 'c' }],
      ports: [
        { containerPort: 53, protocol: 'TCP' },
        { containerPort: 53, protocol: 'UDP' },
      ],
      volumeMounts: [{ name: 'data', mountPath: '/data' }],
      volumeDevices: [{ name: 'disk', devicePath: '/dev/a' }],
    },
    { name: 'proxy', image: 'proxy:1' },
  ],
  initContainers: [{ name: 'setup', env: named('A') }],
  volumes: [{ name: 'data', emptyDir: {} }],
  tolerations: [{ key: 'old' }],
  hostAliases: [{ ip: '10.0.0.1', hostnames: ['a'] }],
  imagePullSecrets: named('old'),
  topologySpreadConstraints: [{ topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule', maxSkew: 1 }],
  nodeSelector: { disk: 'ssd' },
}

const object = (apiVersion, kind, name, rest, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
})
const inWorkload = (spec) => ({ spec: { template: { spec } } })
const inCronJob = (spec) => ({ spec: { jobTemplate: inWorkload(spec) } })
const HOOKS = 'admissionregistration.k8s.io/v1'

const OBJECTS = [
  object('apps/v1', 'Deployment', 'web', inWorkload(POD), { labels: { tier: 'front' }, finalizers: ['a/one'] }),
  object('apps/v1', 'Deployment', 'web-2', inWorkload(POD), { namespace: 'shop', annotations: { team: 'x' } }),
  ...['StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind) => object('apps/v1', kind, 'other', inWorkload(POD))),
  object('batch/v1', 'Job', 'other', inWorkload(POD)),
  object('example.dev/v1', 'Deployment', 'other', inWorkload(POD), { finalizers: ['a/one'] }),
  object('batch/v1', 'CronJob', 'nightly', inCronJob(POD)),
  object('v1', 'Pod', 'bare', { spec: POD }),
  object('v1', 'Service', 'web', { spec: { ports: [{ port: 80, name: 'http' }, { port: 443 }] } }),
  object('v1', 'ServiceAccount', 'web', { secrets: named('old'), imagePullSecrets: named('old') }),
  object(HOOKS, 'ValidatingWebhookConfiguration', 'gate', { webhooks: [{ name: 'a', sideEffects: 'None' }] }),
]

const merge = (target, body, metadata = {}) => ({
  target,
  patch: JSON.stringify(object('apps/v1', 'Deployment', 'unused', body, metadata)),
})
const ofPod = (spec) => merge({ name: 'web', kind: 'Deployment' }, inWorkload(spec))
const operations = (target, ...list) => ({ target, patch: JSON.stringify(list) })
const mark = (target) => operations(target, { op: 'add', path: '/marked', value: true })
const CONTAINERS = '/spec/template/spec/containers'

const EVERY_LIST = {
  containers: [
    { name: 'sidecar', image: 'sidecar:1' },
    {
      name: 'app',
      args: ['-c'],
      env: [{ name: 'C', value: 'd' }, ...named('D')],
      ports: [{ containerPort: 53, protocol: 'UDP', name: 'dns' }, { containerPort: 80 }],
      volumeMounts: [{ name: 'logs', mountPath: '/logs' }],
      volumeDevices: [{ name: 'more', devicePath: '/dev/b' }],
    },
  ],
  initContainers: [{ name: 'setup', env: named('B') }],
  volumes: named('logs'),
  tolerations: [{ key: 'new' }],
  hostAliases: [{ ip: '10.0.0.2' }],
  imagePullSecrets: named('new'),
  topologySpreadConstraints: [{ topologyKey: 'zone', whenUnsatisfiable: 'DoNotSchedule', maxSkew: 2 }],
}

const AGREED = {
  'every list of a Pod, in each kind that has one': [
    merge({ name: 'web|other', kind: '.*(Set|ment)|Job' }, inWorkload(EVERY_LIST), { finalizers: ['a/two'] }),
    merge({ kind: 'CronJob' }, inCronJob(EVERY_LIST)),
    merge({ kind: 'Pod' }, { spec: EVERY_LIST }),
  ],
  'the lists of other kinds': [
    merge({ kind: 'Service' }, { spec: { ports: [{ port: 443, name: 'https' }, { port: 8080 }] } }),
    merge({ kind: 'ServiceAccount' }, { secrets: named('new'), imagePullSecrets: named('new') }),
    merge({ kind: 'Validating.*' }, { webhooks: [{ name: 'a', timeoutSeconds: 5 }, ...named('b')] }),
  ],
  'null deletes a field': [ofPod({ nodeSelector: null, volumes: null, affinity: { none: null } })],
  'a directive deletes an item': [
    ofPod({ containers: ['proxy', 'absent'].map((name) => ({ name, $patch: 'delete' })) }),
  ],
  'a directive replaces a list': [ofPod({ containers: [{ $patch: 'replace' }, ...named('only')] })],
  'a directive replaces a map': [ofPod({ nodeSelector: { $patch: 'replace', zone: 'a' } })],
  'a directive deletes a map': [ofPod({ nodeSelector: { $patch: 'delete' } })],
  'a directive deletes objects': [merge({ group: 'batch' }, { $patch: 'delete' })],
  'an empty list': [ofPod({ containers: [], tolerations: [] })],
  'documents that name their objects': [
    {
      patch: yamlOf(
        object('apps/v1', 'Deployment', 'web', { spec: { replicas: 2 } }, { namespace: 'default' }),
        object('apps/v1', 'Deployment', 'web-2', { spec: { replicas: 3 } }, { namespace: 'shop' }),
      ),
    },
  ],
  'each operation': [
    operations(
      { kind: 'Deployment' },
      { op: 'test', path: `${CONTAINERS}/0/name`, value: 'app' },
      { op: 'add', path: `${CONTAINERS}/0/args/-`, value: '-z' },
      { op: 'add', path: `${CONTAINERS}/0/args/0`, value: '-0' },
      { op: 'replace', path: `${CONTAINERS}/-1/image`, value: 'proxy:2' },
      { op: 'replace', path: '/spec/replicas', value: 4 },
      { op: 'copy', from: `${CONTAINERS}/0/env`, path: `${CONTAINERS}/1/env` },
      { op: 'move', from: `${CONTAINERS}/0/env/0`, path: '/spec/a~1b~0c' },
      { op: 'remove', path: `${CONTAINERS}/0/ports/1` },
    ),
  ],
  'a new name': [operations({ kind: 'Service' }, { op: 'replace', path: '/metadata/name', value: 'site' })],
  'a target by whole name': [mark({ name: 'web' })],
  'a target by pattern': [mark({ name: 'web.*', group: 'apps', version: 'v1' })],
  'a target by namespace': [mark({ namespace: 'default', kind: 'Deployment' })],
  'a target by selectors': [mark({ labelSelector: 'tier in (front)' }), mark({ annotationSelector: 'team=x' })],
  'a target that an earlier patch has labelled': [
    merge({ kind: 'Job' }, {}, { labels: { seen: 'yes' } }),
    mark({ labelSelector: 'seen' }),
  ],
}

const patched = (patches, objects = OBJECTS) =>
  patchObjects(
    patches.flatMap(({ patch, target }, at) => parsePatch(patch, target, `patches[${at}]`, false)),
    objects,
  )

describeUnless(missingPrograms(['kustomize']), 'beside the real kustomize', () => {
  test.each(Object.entries(AGREED))('%s', (_name, patches) => {
    const folder = folderWith({
      'all.yaml': yamlOf(...OBJECTS),
      'kustomization.yaml': JSON.stringify({ resources: ['all.yaml'], sortOptions: { order: 'fifo' }, patches }),
    })
    const built = execFileSync(findProgram('kustomize'), ['build', folder], { encoding: 'utf8' })
    expect(patched(patches)).toEqual(parseManifests(built, 'kustomize').right)
    expect(patched(patches)).not.toEqual(OBJECTS)
  })
})

describe('a patch', () => {
  const WEB = { kind: 'Service' }
  const doubling = Array.from({ length: 60 }, (_, at) => ({ op: 'copy', from: '/spec', path: `/spec/${at}` }))

  test.each([
    [{ patch: '[{ op: remove, path: /a }]' }, 'patches[0]: a JSON patch needs a target'],
    [{ patch: '{ apiVersion: v1, kind: Service }' }, 'needs a target or a metadata.name'],
    [{ patch: 'a: [', target: WEB }, 'patches[0]:1'],
    [{ patch: 'words', target: WEB }, 'expected an object'],
    [{ patch: 'a: 1\n---\nb: 2', target: WEB }, 'has no apiVersion'],
    [operations(WEB, { op: 'set', path: '/a' }), 'operation 1 needs an op'],
    [operations(WEB, null), 'operation 1 needs an op'],
    [operations(WEB, { op: 'add', path: '/a' }), 'operation 1 has no value'],
    [operations(WEB, { op: 'copy', path: '/a', from: 3 }), 'needs a from that starts with a slash'],
    [operations(WEB, { op: 'remove', path: '/a/b' }), 'on Service web: operation 1, remove /a/b, has a path that'],
    [operations(WEB, { op: 'test', path: '/kind', value: 'Pod' }), 'test /kind, fails'],
    [operations(WEB, { op: 'remove', path: '/kind' }), 'has no valid kind'],
    [operations(WEB, ...doubling), 'too large'],
    [merge(WEB, { spec: { ports: [{ name: 'http' }] } }), 'an item has no port'],
    [merge(WEB, { spec: { $patch: 'drop' } }), '$patch must be'],
    [merge(WEB, { spec: { $retainKeys: [] } }), '$retainKeys is not supported'],
    [merge(WEB, {}, { labels: { count: 1 } }), 'metadata.labels'],
    [mark({ name: '[a-z]{999}'.repeat(10) }), 'too large'],
    [mark({ name: '(' }), 'not a regular expression'],
  ])('is refused, with the reason (%#)', (patch, message) => {
    expect(() => patched([patch])).toThrow(message)
  })

  test('with a target needs no identity, however it is saved', () => {
    const patch = '\uFEFF# Ours\r\n---\r\nspec:\r\n  type: NodePort\r\n---\r\n'
    expect(patched([{ patch, target: WEB }], [service('a')])[0].spec.type).toBe('NodePort')
  })

  test('matches a port that leaves out its protocol', () => {
    const [{ spec }] = patched([merge(WEB, { spec: { ports: [{ port: 53, protocol: 'TCP' }] } })], [service('a')])
    expect(spec.ports).toEqual([{ port: 53, protocol: 'TCP' }])
  })

  test('can set a key called __proto__', () => {
    const patches = ['data: { __proto__: a }', '[{ op: copy, from: /data/__proto__, path: /data/constructor }]']
    const [{ data }] = patched(
      patches.map((patch) => ({ patch, target: {} })),
      [settings('a', {})],
    )
    expect(JSON.stringify(data)).toBe('{"__proto__":"a","constructor":"a"}')
  })
})

describe('in a profile', () => {
  const RESOLVER = { namespace: 'default', name: 'resolver' }
  const label = (value) => ({ target: { kind: 'Service' }, patch: `metadata: { labels: { site: "${value}" } }` })

  test('a patch is a template, and editing it deploys again', () => {
    const fleet = running([cluster(), ZONES, profile('dns', { patches: [label('{{ .Cluster.metadata.name }}')] })])
    expect(fleet.oslo.get(Service, RESOLVER).metadata.labels.site).toBe('oslo')
    fleet.editProfile('dns', { patches: [{ patch: '{{ if false }}a: 1{{ end }}' }] })
    expect(fleet.oslo.get(Service, RESOLVER).metadata.labels.site).toBeUndefined()
    expect(fleet.feature().status).toBe('Provisioned')
  })

  test('an object that a patch deletes is pruned, and a bad patch deletes nothing', () => {
    const fleet = running([cluster(), source('lib/zones', [service('resolver'), settings('extra')]), profile()])
    const bad = operations({}, { op: 'remove', path: '/spec' })
    expect(deletedIn(fleet.editProfile('dns', { patches: [bad] }))).toEqual([])
    expect(fleet.feature()).toMatchObject({
      status: 'Failed',
      failureMessage: expect.stringContaining('ConfigMap extra'),
    })
    fleet.editProfile('dns', { patches: [{ target: { name: 'extra' }, patch: '$patch: delete' }] })
    expect(fleet.oslo.get(ConfigMap, { namespace: 'default', name: 'extra' })).toBeUndefined()
  })

  test('one that is rendered from a Secret is not quoted', () => {
    const secret = object('v1', 'Secret', 'key', { data: { key: btoa('hunter2') } }, { namespace: 'north' })
    const patch = '[{ op: remove, path: "/{{ (getResource `key`).data.key | b64dec }}" }]'
    const templateResourceRefs = [{ identifier: 'key', resource: { kind: 'Secret', name: 'key' } }]
    const fleet = running([
      cluster(),
      ZONES,
      secret,
      profile('dns', { templateResourceRefs, patches: [{ patch, target: {} }] }),
    ])
    expect(fleet.feature().failureMessage).toMatch(/^patches\[0\] has an error/)
    expect(JSON.stringify(fleet.summary())).not.toContain('hunter2')
  })
})
