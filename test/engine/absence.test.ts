import * as t from 'io-ts'
import {
  addFinalizer,
  anyKind,
  apply,
  ConfigMap,
  confirmReads,
  defineController,
  defineKind,
  defineOperator,
  lookUp,
  metadataOf,
  ownChildren,
  patch,
  remove,
  requeueAt,
} from 'kube-reckon'
import { decideOnce } from 'kube-reckon/kubernetes'
import { simulate } from 'kube-reckon/testing'
import { describe, expect, test } from 'vitest'
import { at, byHand, configMap, widget, widgets } from './support.js'

const tenantKind = (more = {}) =>
  defineKind({
    group: 'lease.dev',
    version: 'v1',
    kind: 'Tenant',
    scope: 'Cluster',
    spec: t.partial({ plan: t.string }),
    external: true,
    ...more,
  })

const Tenant = tenantKind()
const CompatibleTenant = tenantKind({ compatibleVersions: ['v2'] })
const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }

const crd = (...served) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'tenants.lease.dev' },
  spec: {
    group: 'lease.dev',
    scope: 'Cluster',
    names: { kind: 'Tenant', plural: 'tenants' },
    versions: ['v1', 'v2', 'v3'].map((name) => ({
      name,
      served: served.includes(name),
      storage: name === 'v2',
      schema,
    })),
  },
})

const tenantRef = (version, name = 'acme') => ({ apiVersion: `lease.dev/${version}`, kind: 'Tenant', name })
const tenant = (name = 'acme') => ({ apiVersion: 'lease.dev/v2', kind: 'Tenant', metadata: { name }, spec: {} })

/** Deletes a Widget once `isThere` no longer finds its Tenant. */
const sweeper = (kind, isThere, confirm = []) =>
  widgets(({ object, view }) => (isThere(view, kind) ? [] : [...confirm, remove(object)]), { reads: [kind] })

const READS = {
  get: (view, kind) => view.get(kind, 'acme'),
  list: (view, kind) => view.list(kind).length > 0,
  served: (view, kind) => view.served(kind),
}

describe.each(Object.entries(READS))('when a version is retired, %s', (_name, read) => {
  test.each([false, true])('holds a reader of whole objects back and says why (restart: %s)', (restarts) => {
    const world = simulate(sweeper(Tenant, read), [crd('v1', 'v2'), tenant(), widget('a')])
    world.settle()
    world.load([crd('v2')])
    if (restarts) world.restart()
    world.load([widget('b')])
    const { failing } = world.settle()
    expect(failing.at(-1).outcome).toMatchObject({ type: 'held', reason: 'VersionNotServed' })
    expect(failing.at(-1).outcome.message).toContain('does not serve Tenant in lease.dev/v1, only in lease.dev/v2')
    expect([world.has(widget('a')), world.has(widget('b'))]).toEqual([true, true])

    world.load([crd('v1', 'v2')])
    expect(world.settle().settled).toBe(true)
  })

  test.each([
    ['metadata', metadataOf(Tenant)],
    ['a compatible version', CompatibleTenant],
  ])('follows %s, and sees the kind go once no version is served', (_what, kind) => {
    const world = simulate(sweeper(kind, read, [confirmReads()]), [crd('v1', 'v2'), tenant(), widget('a')])
    world.settle()
    world.load([crd('v2')])
    expect([world.settle().settled, world.has(widget('a'))]).toEqual([true, true])
    world.restart()
    expect([world.settle().settled, world.has(widget('a'))]).toEqual([true, true])

    world.delete({ ...crd(), ...crd().metadata })
    world.settle()
    expect(world.has(widget('a'))).toBe(false)
  })
})

test('a version that the definition does not list is not followed', () => {
  const world = simulate(sweeper(CompatibleTenant, READS.get), [crd('v2'), tenant()])
  world.load([crd('v3'), widget('a')])
  expect(world.settle().failing.map(({ outcome }) => outcome.reason)).toEqual(['VersionNotServed'])
})

test('a kind that is installed later in another version alone no longer reads as absent', () => {
  const seen = []
  const reader = widgets(({ view }) => seen.push(view.tryList(Tenant)._tag) && [], { reads: [Tenant] })
  const world = simulate(reader, [widget('a')])
  world.settle()
  world.load([crd('v2')])
  world.settle()
  expect(seen).toEqual(['Right', 'Left'])
})

test('readers that share a version but not its compatible ones do not share a watch', () => {
  const seen = []
  const read = ({ view }) => seen.push([Tenant, CompatibleTenant].map((kind) => view.tryGet(kind, 'acme')._tag)) && []
  simulate(widgets(read, { reads: [anyKind] }), [crd('v2'), tenant(), widget('a')]).settle()
  expect(seen.at(-1)).toEqual(['Left', 'Right'])
})

describe('confirmReads with a cache that has yet to hear', () => {
  test.each(['get', 'list'])('of a retired version stops a delete that %s led to', (read) => {
    const hand = byHand(sweeper(Tenant, READS[read], [confirmReads()]), [crd('v1', 'v2'), widget('a')])
    hand.cluster.load([tenant(), crd('v2')])
    hand.answerAll()
    expect(hand.steps[0].outcome).toMatchObject({ type: 'failed' })
    expect(hand.cluster.has(widget('a'))).toBe(true)
  })

  test.each(['get', 'list'])('of a newly installed kind stops a delete that %s led to', (read) => {
    const hand = byHand(sweeper(Tenant, READS[read], [confirmReads()]), [widget('a')])
    hand.cluster.load([crd('v1', 'v2'), tenant()])
    hand.settle()
    expect(hand.cluster.has(widget('a'))).toBe(true)
  })
})

test('an object keeps its one key when its watch turns to another version, and children name that version', () => {
  const controller = defineController({
    name: 'tenants',
    for: CompatibleTenant,
    reads: [ConfigMap],
    writes: [[ConfigMap, 'apply', 'delete']],
    reconcile: ({ object, view, now }) => [
      ...ownChildren(view, object, [ConfigMap], [configMap('rules', {}, { namespace: 'default' })]),
      requeueAt(now + 60_000),
    ],
  })
  const world = simulate(controller, [crd('v1', 'v2'), tenant()])
  world.settle()
  world.load([crd('v2')])
  world.advance('5m')
  expect(new Set(world.steps.map(({ key }) => key.apiVersion))).toEqual(new Set(['lease.dev/v1']))
  const child = () => world.get(ConfigMap, at('rules', 'default'))
  expect(child().metadata.ownerReferences).toMatchObject([tenantRef('v2')])

  world.delete(tenantRef('v2'))
  world.settle()
  expect(child()).toBeUndefined()
})

test('the garbage collector leaves a child alone while the version of its owner reference is not served', () => {
  const owner = { ...tenant(), metadata: { name: 'acme', uid: 'u' } }
  const child = configMap('rules', {}, { ownerReferences: [{ ...tenantRef('v1'), uid: 'u' }] })
  const world = simulate(defineOperator({ name: 'none' }), [crd('v2'), owner, child])
  world.settle()
  expect(world.has(child)).toBe(true)
  world.delete(tenantRef('v2'))
  world.settle()
  expect(world.has(child)).toBe(true)
  world.load([crd('v1', 'v2')])
  world.settle()
  expect(world.has(child)).toBe(false)
})

describe('a write in a retired version', () => {
  function written(kind, write) {
    const effects = [write(kind.make({ metadata: { name: 'acme' }, spec: { plan: 'gold' } }))]
    const controller = widgets(() => effects, { writes: [[kind, 'apply', 'patch', 'delete', 'finalizer']] })
    const world = simulate(controller, [crd('v2'), tenant(), widget('a')])
    const [failure] = world.settle().failing
    return { stored: world.server.find(tenantRef('v2')), reason: failure?.results[0].outcome.reason }
  }

  test('deletes the object, and does not count as done while it is there', () => {
    expect(written(Tenant, remove)).toEqual({ stored: undefined, reason: undefined })
  })

  test('changes metadata', () => {
    const { stored } = written(Tenant, (object) => addFinalizer(object, 'lease.dev/hold'))
    expect(stored.metadata.finalizers).toEqual(['lease.dev/hold'])
  })

  test.each([
    ['an apply', apply],
    ['a patch', (object) => patch(object, ({ spec }) => void (spec.plan = 'iron'))],
  ])('fails as %s of other fields, unless the definition covers a served version', (_name, write) => {
    expect(written(Tenant, write)).toMatchObject({ stored: { spec: {} }, reason: 'VersionNotServed' })
    expect(written(Tenant, write).stored.spec.plan).toBeUndefined()
    expect(written(CompatibleTenant, write).stored.spec.plan).toMatch(/gold|iron/)
  })
})

test('a look-up in a retired version finds the object', () => {
  const seen = []
  const reader = widgets(({ view }) => seen.push(view.load(lookUp, tenantRef('v1'))?.metadata.name) && [], {
    reads: [lookUp, metadataOf(Tenant)],
  })
  simulate(reader, [crd('v2'), tenant(), widget('a')]).settle()
  expect(seen).toEqual(['acme'])
})

test('an object that decideOnce is given in another version does not read as absent', async () => {
  const decide = (kind) => decideOnce(sweeper(kind, READS.get), [widget('a'), tenant()])
  await expect(decide(Tenant)).rejects.toThrow('Tenant acme was given in lease.dev/v2, and is read in lease.dev/v1')
  expect([await decide(CompatibleTenant), await decide(metadataOf(Tenant))]).toEqual([[], []])
})

test.each(['metadataOnly', 'byName'])('the limit %s does not stop an operator that needs all objects', (limit) => {
  const operator = defineOperator({ name: 'all', controllers: [sweeper(ConfigMap, READS.list)], needsAllObjects: true })
  const limits = { kinds: [{ kind: 'ConfigMap', [limit]: true }] }
  const world = simulate(operator, [widget('a'), configMap('x')], { settings: { limits } })
  expect([world.settle().settled, world.has(widget('a'))]).toEqual([true, true])
})

describe('under a cache selector', () => {
  const cached = { labels: { cached: 'yes' } }
  const limits = { kinds: [{ kind: 'ConfigMap', selector: { matchLabels: cached.labels } }] }
  const limited = (subject, objects) => simulate(subject, [widget('a'), ...objects], { settings: { limits } })
  const byName = (view) => view.get(ConfigMap, at('x'))
  const unlabel = (world) => world.edit(ConfigMap, at('x'), ({ metadata }) => void delete metadata.labels)

  test('an object that it hides holds its reader back, and one that is gone reads as absent', () => {
    const world = limited(sweeper(ConfigMap, byName), [configMap('x', {}, cached)])
    world.settle()
    unlabel(world)
    expect(world.settle().failing[0].outcome).toMatchObject({ type: 'held', reason: 'OutsideCache' })
    world.delete(configMap('x'))
    world.advance('5m')
    expect(world.has(widget('a'))).toBe(false)
  })

  test('an earlier proof of absence does not outlive the object being made and then hidden', () => {
    const seen = []
    const world = limited(
      widgets(({ view }) => seen.push(Boolean(byName(view))) && []),
      [],
    )
    world.settle()
    world.create(configMap('x', {}, cached))
    world.settle()
    unlabel(world)
    expect(world.settle().failing[0].outcome.reason).toBe('OutsideCache')
    expect(seen.slice(seen.indexOf(true))).toEqual([true])
  })

  test('a list leaves hidden objects out, and confirmReads does not', () => {
    const listing = sweeper(ConfigMap, READS.list, [confirmReads()])
    const world = limited(listing, [configMap('x')])
    expect(world.settle().failing[0].outcome.message).toMatch(/ConfigMap shop\/x exists, but the cache selector/)
    expect(world.has(widget('a'))).toBe(true)
  })

  test("what the reader's own selector leaves out is still absent", () => {
    const own = { kind: ConfigMap, selector: { matchLabels: { mine: 'yes' } } }
    const reader = widgets(({ object, view }) => (byName(view) ? [] : [confirmReads(), remove(object)]), {
      reads: [own],
    })
    const world = limited(reader, [configMap('x')])
    expect([world.settle().settled, world.has(widget('a'))]).toEqual([true, false])
  })

  test("a controller's own object that it hides is simply not reconciled", () => {
    const controller = defineController({
      name: 'maps',
      for: ConfigMap,
      reconcile: ({ now }) => [requeueAt(now + 1000)],
    })
    const world = simulate(controller, [configMap('x', {}, cached)], { settings: { limits } })
    world.settle()
    unlabel(world)
    expect(world.advance('1m').settled).toBe(true)
    expect(world.steps.map(({ effects }) => effects.length)).toEqual([1, 0])
  })

  test.each([
    ['selector', limits],
    ['namespaces', { kinds: [{ kind: 'ConfigMap', namespaces: ['mail'] }] }],
  ])("an operator that needs all objects sees past a kind's %s, and says so", (_name, limits) => {
    const controllers = [sweeper(ConfigMap, READS.list)]
    const operator = defineOperator({ name: 'all', controllers, needsAllObjects: true })
    const world = simulate(operator, [widget('a'), configMap('x')], { settings: { limits } })
    expect([world.settle().settled, world.has(widget('a'))]).toEqual([true, true])
    expect(world.timeline.find(({ type }) => type === 'notice').message).toMatch(/ConfigMap hide nothing from widgets/)
  })
})
