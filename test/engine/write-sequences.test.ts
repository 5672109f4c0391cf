import {
  addFinalizer,
  apply,
  ConfigMap,
  create,
  Deployment,
  emitEvent,
  isTerminating,
  metadataOf,
  Namespace,
  patch,
  Role,
  refOf,
  remove,
  removeFinalizer,
  scale,
  untypedKind,
} from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { describe, expect, test } from 'vitest'
import { at, byHand, configMap, failure, Widget, widget, widgets } from './support.js'

const FINALIZER = 'example.dev/keep'
const writes = [['*', 'create', 'apply', 'patch', 'status', 'scale', 'delete', 'finalizer']]
const outcomesOf = ({ results }) => results.map(({ outcome }) => outcome.type)
const one = (view) => view.get(ConfigMap, at('one'))
const label = (object) => patch(object, ({ metadata }) => void (metadata.labels = { seen: 'yes' }))

const web = Deployment.make({
  metadata: at('web'),
  spec: {
    replicas: 2,
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web', image: 'web' }] } },
  },
})

/** Starts the first run of a controller that may read and write anything. */
const start = (decide, objects = [configMap('one')], settings = {}) =>
  byHand(
    widgets(({ view, object }) => decide(view, object), { reads: [ConfigMap, Deployment, Namespace, Role], writes }),
    [widget('a'), ...objects],
    settings,
  )

function firstRun(...story) {
  const run = start(...story)
  while (run.steps.length === 0) run.answer()
  return { ...run, outcomes: outcomesOf(run.steps[0]) }
}

describe('after a run has deleted an object', () => {
  test.each([
    ['create', create],
    ['apply', apply],
  ])('it can %s a namesake', (_verb, write) => {
    const run = firstRun((view) => [remove(one(view)), write(configMap('one', { is: 'new' }))])
    expect([run.outcomes, run.cluster.get(ConfigMap, at('one')).data]).toEqual([['done', 'done'], { is: 'new' }])
  })

  test('further removals send nothing', () => {
    const run = firstRun((view) => [remove(one(view)), removeFinalizer(one(view), FINALIZER), remove(one(view))])
    expect([run.outcomes, run.sent.length]).toEqual([['done', 'skipped', 'skipped'], 1])
  })

  test('it can still release one that a finalizer keeps', () => {
    const kept = configMap('one', {}, { finalizers: [FINALIZER] })
    const run = firstRun((view) => [remove(one(view)), removeFinalizer(one(view), FINALIZER)], [kept])
    expect([run.outcomes, run.cluster.has(kept)]).toEqual([['done', 'done'], false])
  })

  test('a Namespace is still there, and the key goes on while it terminates', () => {
    const old = Namespace.make({ metadata: { name: 'old' } })
    const run = firstRun(
      (view) => (isTerminating(view.get(Namespace, 'old')) ? [] : [remove(view.get(Namespace, 'old'))]),
      [old],
    )
    run.deliver()
    expect(run.steps).toHaveLength(2)
  })
})

test.each([
  ['Background', 'skipped'],
  ['Orphan', 'done'],
])('a %s deletion of what is already terminating is %s', (propagation, outcome) => {
  const leaving = configMap('one', {}, { finalizers: [FINALIZER], deletionTimestamp: '2026-01-01T00:00:00Z' })
  expect(firstRun((view) => [remove(one(view), { propagation })], [leaving]).outcomes).toEqual([outcome])
})

describe('scaling', () => {
  const webIn = (view) => view.get(Deployment, at('web'))

  test('to the present size sends nothing', () => {
    expect(firstRun((view) => [scale(webIn(view), 2)], [web]).outcomes).toEqual(['skipped'])
  })

  test('can be followed by a patch of the same object', () => {
    const pause = (view) => patch(webIn(view), ({ spec }) => void (spec.template.spec.containers[0].image = 'next'))
    const run = firstRun((view) => [scale(webIn(view), 3), pause(view)], [web])
    expect(run.cluster.get(Deployment, at('web')).spec).toMatchObject({
      replicas: 3,
      template: { spec: { containers: [{ name: 'web', image: 'next' }] } },
    })
  })
})

describe('a write to a version that the cache does not hold', () => {
  /** The reconciler is handed the object as it was before `meanwhile`. */
  function writing(write, meanwhile, answer = undefined) {
    let effects = []
    const run = byHand(
      widgets(() => effects, { reads: [], writes }),
      [widget('a'), configMap('one', {}, { finalizers: [FINALIZER] })],
    )
    effects = [write(run.cluster.get(ConfigMap, at('one')))]
    meanwhile(run.cluster)
    run.process.engine.wakeAll()
    run.think()
    run.answer(answer)
    while (run.steps.length < 2) run.answer()
    return [run.steps[1].results[0].outcome.type, ...run.sent.map(({ verb }) => verb)]
  }
  const release = (map) => removeFinalizer(map, FINALIZER)
  const stay = () => {}
  const change = (cluster) => cluster.edit(ConfigMap, at('one'), (map) => void (map.data = { is: 'changed' }))
  function vanish(cluster) {
    cluster.edit(ConfigMap, at('one'), ({ metadata }) => void (metadata.finalizers = []))
    cluster.delete(configMap('one'))
  }

  test.each([
    ['is made against the object as it is fetched', release, stay, ['done', 'get', 'patch']],
    ['conflicts if the object has changed', label, change, ['conflict', 'get']],
    ['conflicts if the object is gone', (map) => addFinalizer(map, 'example.dev/more'), vanish, ['conflict', 'get']],
    ['is needless if it releases what is gone', release, vanish, ['skipped', 'get']],
  ])('%s', (_what, write, meanwhile, expected) => {
    expect(writing(write, meanwhile)).toEqual(expected)
  })

  test('fails if the object cannot be fetched', () => {
    expect(writing(release, stay, () => failure(403))).toEqual(['failed', 'get'])
  })
})

test('a patch is made against the whole object, though a watch of its metadata came first', () => {
  const controller = widgets(({ view }) => [patch(one(view), ({ data }) => void (data.colour = 'red'))], {
    reads: [metadataOf(ConfigMap), ConfigMap],
  })
  const cluster = simulate(controller, [widget('a'), configMap('one', { size: 'large' })])
  cluster.settle()
  expect(cluster.get(ConfigMap, at('one')).data).toEqual({ size: 'large', colour: 'red' })
})

test('the applies of two field managers are remembered apart', () => {
  const share = (fieldManager) => apply(configMap('one', { [fieldManager]: 'yes' }), { fieldManager })
  const run = start(() => [share('left'), share('right')])
  run.settle()
  expect(run.sent.map(({ fieldManager }) => fieldManager)).toEqual(['left', 'right'])
  // The second apply moved the object on, so the first is only known to hold after one more run.
  for (const _again of [1, 2]) {
    run.process.engine.wakeAll()
    run.think()
    run.settle()
  }
  expect(outcomesOf(run.steps.at(-1))).toEqual(['skipped', 'skipped'])
})

describe('in a dry run', () => {
  const rule = (...verbs) => ({ apiGroups: [''], resources: ['pods'], verbs })
  const role = (...rules) => Role.make({ metadata: at('reader'), rules })
  const outcomes = (decide, withhold = () => 'skip') =>
    firstRun(
      decide,
      [configMap('one', {}, { labels: { seen: 'yes' }, finalizers: [FINALIZER] }), role(rule('get', 'list'))],
      { withhold },
    ).outcomes

  test.each([
    [['get', 'list'], 'skipped'],
    [['get', 'watch'], 'withheld'],
    [['get'], 'withheld'],
  ])('an apply of the list %j is %s', (verbs, outcome) => {
    expect(outcomes(() => [apply(role(rule(...verbs)))])).toEqual([outcome])
  })

  test('a write that would change nothing is not reported as withheld', () => {
    expect(outcomes((view) => [addFinalizer(one(view), FINALIZER)])).toEqual(['skipped'])
  })

  test('nothing follows an effect that stops it', () => {
    const stopsAtDeletion = ({ type }) => (type === 'delete' ? 'stop' : 'skip')
    const effects = (view) => [create(configMap('two')), remove(one(view)), create(configMap('three'))]
    expect(outcomes(effects, stopsAtDeletion)).toEqual(['withheld', 'withheld'])
  })
})

describe('an Event', () => {
  function eventAbout(subject, message = 'Hello') {
    const run = firstRun((view, object) => [emitEvent(subject(view, object), 'Normal', 'Seen', message)])
    return { ...run, event: run.cluster.list(untypedKind({ apiVersion: 'v1', kind: 'Event' }))[0] }
  }

  test('names the very object, and the controller', () => {
    const { event, cluster } = eventAbout((_view, object) => object)
    const { uid } = cluster.get(Widget, at('a')).metadata
    expect(event).toMatchObject({ involvedObject: { ...refOf(widget('a')), uid }, source: { component: 'widgets' } })
  })

  test.each([
    ['System::Node-Reader:', 'system-node-reader'],
    [':::', 'event'],
    ['n'.repeat(253), 'n'.repeat(200)],
  ])('about %s has a name that the server takes', (name, prefix) => {
    const { event } = eventAbout(() => Role.make({ metadata: at(name) }))
    expect(event.metadata.name).toMatch(new RegExp(`^${prefix}\\.\\w{16}$`))
  })

  test('of exactly 1 KiB is not trimmed', () => {
    const message = 'x'.repeat(1024)
    expect(eventAbout((_view, object) => object, message).event.message).toBe(message)
  })
})
