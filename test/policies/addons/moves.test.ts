import { ConfigMap, handle, Namespace, PersistentVolumeClaim } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { isOccupied } from '../../../src/policies/addons/features/objects/declarations.js'
import { chart } from './helm/support.js'
import { claim, deploying, namespace, shop } from './moves.js'
import { at, cluster, crd, deletedIn, from, profile, running, settings, source } from './support.js'

const [DATA, NOTE] = [claim(), settings('default/note')]
const PLACES = ['plain', 'built', 'one', 'two']
const pairs = PLACES.flatMap((start) =>
  PLACES.filter((end) => end !== start && start !== 'two').map((end) => [start, end]),
)

describe('a claim keeps its uid, and is pruned by its new owner', () => {
  function expectMove(before, after, heir) {
    const it = shop(before, [namespace()])
    const uid = it.uid()
    it.change(...after)
    expect([uid, it.uid()]).toEqual([expect.any(String), uid])
    expect([...it.states('a'), ...it.states(heir)].filter((state) => state !== 'Provisioned')).toEqual([])
    expect(it.has(NOTE)).toBe(false)
    it.delete(profile(heir))
    expect(it.uid()).toBeUndefined()
  }

  test.each(pairs)('when %s is replaced by %s', (start, end) =>
    expectMove(deploying('a', { [start]: [DATA, NOTE] }), deploying('a', { [end]: [DATA] }), 'a'),
  )

  test.each(pairs)('when it moves from %s, which stays, to %s of another profile', (start, end) =>
    expectMove(
      deploying('a', { [start]: [DATA, NOTE] }),
      [...deploying('a', { [start]: [] }), ...deploying('b', { [end]: [DATA] })],
      'b',
    ),
  )

  test.each(pairs.filter((pair) => !pair.includes('built')))(
    'when it moves from %s to %s of a OneTime profile',
    (start, end) =>
      expectMove(
        deploying('a', { [start]: [DATA, NOTE] }),
        [...deploying('a', { [start]: [] }), ...deploying('b', { [end]: [DATA] }, { syncMode: 'OneTime' })],
        'b',
      ),
  )

  test('when a OneTime profile has adopted it before the release drops it', () =>
    expectMove(
      [...deploying('a', { one: [DATA, NOTE] }), ...deploying('b', { plain: [DATA] }, { syncMode: 'OneTime' })],
      deploying('a', { one: [] }),
      'b',
    ))

  test('when it moves to a release that comes earlier in the list', () =>
    expectMove(deploying('a', { one: [], two: [DATA, NOTE] }), deploying('a', { one: [DATA], two: [] }), 'a'))

  test.each(['plain', 'one'])('when %s moves to a profile that depends on the first', (place) =>
    expectMove(
      deploying('a', { [place]: [DATA] }),
      [...deploying('a', { built: [] }), ...deploying('b', { [place]: [DATA] }, { dependsOn: ['a'] })],
      'b',
    ),
  )
})

test.each(['plain', 'one'])('a profile with %s can be replaced by one of another name', (place) => {
  const it = shop(deploying('a', { [place]: [DATA] }), [namespace()])
  const uid = it.uid()
  it.home.delete(profile('a'))
  it.change(...deploying('b', { [place]: [DATA] }))
  expect([it.uid(), it.summaries(), it.states('b')]).toEqual([uid, ['b-sveltos-oslo'], ['Provisioned']])
})

test("a source's edit prunes nothing that the profile's edit, which a rollout holds back, still wants", () => {
  const it = shop([cluster('north/bergen'), ...deploying('a', { plain: [DATA] }, { maxUpdate: 1 })])
  const uid = it.uid()
  it.change(...deploying('a', { plain: [], built: [DATA] }, { maxUpdate: 1 }))
  expect([it.uid(), it.states('a')]).toEqual([uid, ['Provisioned', 'Provisioned']])
})

test.each(['plain', 'one'])('a chart is in conflict with %s of another profile until that lets go', (place) => {
  const it = shop(deploying('a', { [place]: [DATA] }), [namespace()])
  const uid = it.uid()
  it.change(...deploying('b', { two: [DATA] }))
  expect(it.summary('b').status.featureSummaries).toMatchObject([
    { status: 'Failed', failureMessage: expect.stringMatching(/shop.data .* in conflict: ClusterProfile a/) },
  ])
  it.change(...deploying('a', { [place]: [] }))
  expect([it.uid(), it.states('b')]).toEqual([uid, ['Provisioned']])
})

test('two profiles can swap objects between their charts', () => {
  const it = shop([...deploying('a', { one: [DATA] }), ...deploying('b', { two: [NOTE] })], [namespace()])
  const uid = it.uid()
  it.change(...deploying('a', { one: [NOTE] }), ...deploying('b', { two: [DATA] }))
  expect([it.uid(), it.has(NOTE), it.states('a'), it.states('b')]).toEqual([
    uid,
    true,
    ['Provisioned'],
    ['Provisioned'],
  ])
})

test('two profiles can swap objects', () => {
  const it = shop([...deploying('a', { plain: [DATA] }), ...deploying('b', { plain: [NOTE] })])
  expect(deletedIn(it.add(...deploying('a', { plain: [NOTE] }), ...deploying('b', { plain: [DATA] })))).toEqual([])
  expect([it.states('a'), it.states('b')]).toEqual([['Provisioned'], ['Provisioned']])
})

test('an object on offer is pruned if its heir goes away before it has taken it', () => {
  const it = shop(deploying('a', { plain: [DATA] }))
  it.change(...deploying('a', { plain: [] }), ...deploying('b', { plain: [DATA] }, { dependsOn: ['absent'] }))
  expect(it.has(DATA)).toBe(true)
  it.delete(profile('b'))
  expect(it.has(DATA)).toBe(false)
})

test.each([
  ['plain', 'plain'],
  ['plain', 'one'],
  ['one', 'plain'],
  ['one', 'one'],
  ['one', 'two'],
])('an object outlasts a move from %s to %s of a profile that is refused at first', (start, end) => {
  const it = shop(deploying('a', { [start]: [NOTE] }))
  const uid = () => it.oslo.get(ConfigMap, at('default/note'))?.metadata.uid
  const before = uid()
  it.change(...deploying('a', {}), ...deploying('b', { [end]: [NOTE] }, { maxConsecutiveFailures: 3 }))
  expect([uid(), it.states('b')]).toEqual([before, ['FailedNonRetriable']])
  it.change(...deploying('b', { [end]: [NOTE] }))
  expect([uid(), it.states('a'), it.states('b')]).toEqual([before, [], ['Provisioned']])
  it.delete(profile('b'))
  expect(it.has(NOTE)).toBe(false)
})

describe('while something cannot be rendered', () => {
  const broken = { policyRefs: [from('lib/absent')] }

  test("another profile's fault holds up the claims, and nothing else", () => {
    const it = shop([...deploying('a', { plain: [DATA, NOTE] }), profile('b', broken)])
    it.change(...deploying('a', { plain: [] }))
    expect([it.has(DATA), it.has(NOTE)]).toEqual([true, false])
    expect(it.feature('a').failureMessage).toBe(
      'No volume or claim is deleted until Resources of ClusterProfile b can be rendered',
    )
    it.delete(profile('b'))
    expect(it.has(DATA)).toBe(false)
  })

  test.each([
    ['uninstalled', {}],
    ['upgraded so that it loses an object', { one: [] }],
  ])('a release of the same profile is not %s', (_what, releases) => {
    const it = shop(deploying('a', { one: [NOTE] }))
    it.change(...deploying('a', releases, broken))
    expect(it.has(NOTE)).toBe(true)
    expect(it.feature('a').failureMessage).toContain('Nothing is deleted until Resources can be rendered')
  })

  test('nothing is pruned that may have moved to the chart', () => {
    const it = shop(deploying('a', { plain: [NOTE] }))
    it.change(...deploying('a', {}, { helmCharts: [chart('apps/one', { values: 'error: down' })] }))
    expect(it.has(NOTE)).toBe(true)
  })
})

describe('a Local object that several clusters share', () => {
  const local = { policyRefs: [from('lib/zones', { deploymentType: 'Local' })] }
  const shared = ({ home }) => home.get(ConfigMap, at('north/shared'))?.metadata.uid
  const given = [source('lib/zones', [settings('north/shared')]), profile('dns', local)]

  test('stays until the last of them has left', () => {
    const places = ['north/oslo', 'north/riga', 'north/turku']
    const it = running([...places.map((place) => cluster(place)), ...given])
    const uid = shared(it)
    const seen = places.map((place) => it.relabel(place, {}) && shared(it))
    expect([uid, ...seen]).toEqual([expect.any(String), uid, uid, undefined])
  })

  test('stays for a cluster whose OneTime profile has finished', () => {
    const it = running([cluster(), given[0], profile('dns', { ...local, syncMode: 'OneTime' })])
    const uid = shared(it)
    it.add(cluster('north/riga'))
    it.relabel('north/oslo', {})
    expect([uid, shared(it), it.summaries()]).toEqual([expect.any(String), uid, ['dns-sveltos-riga']])
  })

  test('passes to a cluster that joins just as the first leaves', () => {
    const it = running([cluster(), ...given])
    const uid = shared(it)
    it.add(cluster('north/oslo', { labels: {} }), cluster('north/riga'))
    expect([shared(it), it.summaries()]).toEqual([uid, ['dns-sveltos-riga']])
  })
})

describe.each(['plain', 'one'])('a Namespace and a CRD in %s', (place) => {
  const [SHOP, GADGETS] = [namespace(), crd('example.dev', 'Gadget')]
  const gadget = { apiVersion: 'example.dev/v1', kind: 'Gadget', metadata: at('default/knob') }
  const endpoints = (labels) => ({ apiVersion: 'v1', kind: 'Endpoints', metadata: { ...at('shop/db'), labels } })
  const both = deploying('a', { [place]: [SHOP, GADGETS, settings('shop/own'), NOTE] })
  const endings = [
    ['they are dropped', (it) => it.change(...deploying('a', { [place]: [] }))],
    ['the profile is deleted', (it) => it.delete(profile('a'))],
  ]

  test.each(endings)('go when %s, with what Kubernetes itself puts in a namespace', (_when, end) => {
    const it = shop(both)
    it.oslo.load([
      settings('shop/kube-root-ca.crt'),
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: at('shop/default') },
      endpoints({ 'endpoints.kubernetes.io/managed-by': 'endpoint-controller' }),
    ])
    end(it)
    expect([it.has(SHOP), it.has(GADGETS)]).toEqual([false, false])
  })

  test.each(endings)('the Namespace stays for Endpoints that someone wrote by hand when %s', (_when, end) => {
    const it = shop(both)
    it.oslo.load([endpoints({})])
    end(it)
    expect([it.has(SHOP), it.has(GADGETS)]).toEqual([true, false])
  })

  test.each(endings)('stay if they were there before, though empty, when %s', (_when, end) => {
    const helmCharts = both
      .at(-1)
      .spec.helmCharts.map((each) => ({ ...each, options: { installOptions: { takeOwnership: true } } }))
    const it = shop([...both, profile('a', { ...both.at(-1).spec, helmCharts })], [SHOP, GADGETS])
    expect(it.has(NOTE)).toBe(true)
    end(it)
    expect([SHOP, GADGETS, NOTE].map(it.has)).toEqual([true, true, false])
  })

  test.each(['plain', 'two'])('that the policy created still go after a move to %s of another profile', (next) => {
    const it = shop(both)
    it.change(...deploying('a', { [place]: [] }), ...deploying('b', { [next]: [SHOP, GADGETS] }))
    expect([it.has(SHOP), it.has(GADGETS), it.states('b')]).toEqual([true, true, ['Provisioned']])
    it.delete(profile('b'))
    expect([it.has(SHOP), it.has(GADGETS)]).toEqual([false, false])
  })

  test.each(endings)("stay for a stranger's objects when %s", (_when, end) => {
    const it = shop(both)
    it.oslo.load([DATA, gadget])
    end(it)
    expect([DATA, gadget, NOTE, settings('shop/own')].map(it.has)).toEqual([true, true, false, false])
  })

  test.each(endings)("stay for another profile's objects and releases when %s", (_when, end) => {
    const it = shop(both)
    it.change(...deploying('b', { built: [gadget], two: [DATA] }))
    const uid = it.uid()
    end(it)
    expect([it.uid(), it.has(gadget), it.has(NOTE)]).toEqual([uid, true, false])
  })
})

test("a Namespace that was there before stays, even if it is empty, and becomes nobody's", () => {
  const it = shop(deploying('a', { plain: [namespace()] }), [namespace()])
  it.delete(profile('a'))
  expect(it.oslo.get(Namespace, 'shop').metadata.annotations).not.toHaveProperty(['projectsveltos.io/owner-name'])
  expect(it.summaries()).toEqual([])
})

test.each([
  [true, 'Normal', 'something else lives in it'],
  [null, 'Warning', 'may not list'],
])('the profile is told why its Namespace stays: %s', (answer, type, why) => {
  const policy = { handlers: [handle(isOccupied, { simulated: () => answer })] }
  const it = running([cluster(), source('lib/zones', [namespace()]), profile()], { policy })
  it.delete(profile())
  expect(it.home.events()).toMatchObject([{ type, reason: 'NotDeleted', message: expect.stringContaining(why) }])
  expect(it.oslo.has(namespace())).toBe(true)
})

test("a Namespace goes after the same profile's release and kustomization, and can change hands first", () => {
  const it = shop(deploying('a', { plain: [namespace()] }))
  it.change(
    ...deploying('a', {}),
    ...deploying('b', { plain: [namespace()], built: [settings('shop/own')], one: [DATA] }),
  )
  expect(it.oslo.list(PersistentVolumeClaim)).toHaveLength(1)
  it.delete(profile('b'))
  expect(it.has(namespace())).toBe(false)
})
