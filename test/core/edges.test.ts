import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import {
  ConfigMap,
  childName,
  Duration,
  decodeWith,
  defineController,
  formatDuration,
  formatSelector,
  mapOf,
  matchesSelector,
  Namespace,
  ownChildren,
  parseSelector,
  parseTime,
  parseYaml,
  removeCondition,
  selectorProblems,
  setCondition,
} from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { describe, expect, test } from 'vitest'
import { at, configMap, Widget, widget, widgets } from '../engine/support.js'

describe('a selector', () => {
  test.each([
    ['tier = web', 'tier=web'],
    ['! legacy', '!legacy'],
    ['  ', ''],
    ['zone  notin(b,a), app', 'app,zone notin (a,b)'],
  ])('typed as %j is %j', (typed, printed) => {
    expect(E.map(formatSelector)(parseSelector(typed))).toEqual(E.right(printed))
  })

  test.each(['not tier in (web)', 'tier in (web) too', '!tier=web', 'a,'.repeat(32_768).concat('a')])(
    'is refused (%#)',
    (text) => expect(E.isLeft(parseSelector(text))).toBe(true),
  )

  test.each([
    [`${'a'.repeat(253)}/tier`, 0],
    [`${'a'.repeat(254)}/tier`, 1],
    ['/tier', 1],
    ['Example.dev/tier', 1],
  ])('has a key whose prefix is a domain name (%#)', (key, problems) => {
    expect(selectorProblems({ matchLabels: { [key]: 'web' } })).toHaveLength(problems)
  })

  test('with an unknown operator matches nothing', () => {
    expect(matchesSelector({ matchExpressions: [{ key: 'tier', operator: 'Like' }] }, { tier: 'web' })).toBe(false)
  })

  test.each([
    [{ key: 'tier', operator: 'In', values: ['web', 'db'] }, ['db', 'web']],
    [{ key: 'tier', operator: 'NotIn', values: ['web'] }, ['db']],
  ])('of %j lists %j', (requirement, names) => {
    const seen = []
    const lists = ({ view }) =>
      seen.push(...view.list(ConfigMap, { selector: { matchExpressions: [requirement] } })) && []
    const maps = ['db', 'web'].map((tier) => configMap(tier, {}, { labels: { tier } }))
    simulate(widgets(lists), [widget('a'), ...maps]).settle()
    expect(seen.map(({ metadata }) => metadata.name)).toEqual(names)
  })
})

test.each([
  [0.000_25, '250ns'],
  [0.001, '1µs'],
  [1, '1ms'],
])('%d ms is printed as %s', (milliseconds, text) => {
  expect(formatDuration(milliseconds)).toBe(text)
})

test('a time that its zone moves before the year 0 is refused', () => {
  expect(parseTime('0000-01-01T00:00:00+01:00')).toBeUndefined()
})

test('a map decodes and encodes its values, and names the key of a bad one', () => {
  const Timeouts = mapOf(Duration)
  expect(Timeouts.encode({ read: 1000 })).toEqual({ read: '1s' })
  expect(Timeouts.decode({ read: '1s' })).toEqual(E.right({ read: 1000 }))
  expect(decodeWith(Timeouts, { read: 'soon' })).toMatchObject(E.left([{ path: 'read' }]))
})

test.each([
  [t.Int, 1.5, [{ path: '', problem: 'is not a whole number' }]],
  [t.union([t.null, t.readonly(t.type({ a: t.string }))]), 1, [{ path: '', problem: 'is not null or an object' }]],
  [
    t.type({ a: t.union([t.null, t.type({ b: t.string })]) }),
    { a: { b: 1 } },
    [{ path: 'a.b', problem: 'is not a string' }],
  ],
])('a decode error says what was expected, at the deepest field (%#)', (codec, value, errors) => {
  expect(decodeWith(codec, value)).toEqual(E.left(errors))
})

test('twenty decode errors at most are given', () => {
  expect(decodeWith(t.array(t.string), Array(30).fill(0)).left).toHaveLength(20)
})

test.each([
  ['a: -12', { a: -12 }],
  ['a: !!str 12', { a: '12' }],
  ['a: !<tag:yaml.org,2002:str> 12', { a: '12' }],
  ['"<<": {a: 1}', { '<<': { a: 1 } }],
  ['{"a": "\\"}", "b": [1]}', { a: '"}', b: [1] }],
])('the YAML %s is read', (text, value) => {
  expect(parseYaml(text, 'in')).toEqual(E.right(value))
})

test('a child name shows its parts', () => {
  expect(childName('Shop__Front', 'web')).toMatch(/^shop-front-web-\w+$/)
})

test('a condition may be Unknown, and removing one leaves the others', () => {
  const conditions = ['Old', 'Kept'].map((type) => ({ type, status: 'True' }))
  const controller = widgets(({ object, now }) => [
    removeCondition(object, 'Old'),
    setCondition(object, now, { type: 'Ready', status: 'Unknown', reason: 'Starting' }),
  ])
  const cluster = simulate(controller, [Widget.make({ metadata: at('a'), spec: {}, status: { conditions } })])
  cluster.settle()
  expect(cluster.get(Widget, at('a')).status.conditions).toMatchObject([
    { type: 'Kept' },
    { type: 'Ready', status: 'Unknown' },
  ])
})

describe('ownChildren', () => {
  const owning = (kinds, child) => widgets(({ object, view }) => ownChildren(view, object, kinds, [child]))

  test('refuses a child that it could never prune', () => {
    expect(() => simulate(owning([], configMap('one')), [widget('a')]).settle()).toThrow('could never be pruned')
  })

  test('lets a cluster-scoped owner have children in a namespace', () => {
    const controller = defineController({
      name: 'defaults',
      for: { kind: Namespace, name: 'shop' },
      reads: [ConfigMap],
      writes: [[ConfigMap, 'apply', 'delete']],
      reconcile: ({ object, view }) => ownChildren(view, object, [ConfigMap], [configMap('one')]),
    })
    const cluster = simulate(controller, [Namespace.make({ metadata: { name: 'shop' } })])
    cluster.settle()
    expect(cluster.get(ConfigMap, at('one')).metadata.ownerReferences).toMatchObject([{ kind: 'Namespace' }])
  })

  test('leaves a child alone while it terminates', () => {
    const child = configMap('one', {}, { finalizers: ['example.dev/keep'] })
    const cluster = simulate(owning([ConfigMap], child), [widget('a')])
    cluster.settle()
    cluster.delete(child)
    cluster.settle()
    expect(cluster.steps.at(-1).results).toEqual([])
  })
})
