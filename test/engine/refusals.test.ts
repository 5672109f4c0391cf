import * as E from 'fp-ts/lib/Either.js'
import { apply, ConfigMap, create, emitEvent, fail, independently, patch, patchStatus, remove } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { at, byHand, configMap, failure, widget, widgets } from './support.js'

const paint = (map) => patch(map, (draft) => ({ ...draft, data: { colour: 'red' } }))
const paintsOne = widgets(({ view }) => [paint(view.get(ConfigMap, at('one')))])
const generated = (generateName) => ConfigMap.make({ metadata: { namespace: 'shop', generateName } })
const verbsOf = (run) => run.sent.map(({ verb }) => verb)

/** Answers the requests in turn with these replies, and the rest truly. */
function firstStep(controller, replies, objects = [configMap('one')]) {
  const run = byHand(controller, [widget('a'), ...objects])
  for (const reply of replies) run.answer(() => reply)
  while (run.steps.length === 0) run.answer()
  return run.steps[0]
}

test('a name that is taken is a conflict, and the key waits to see what took it', () => {
  const run = byHand(
    widgets(({ view }) => (view.get(ConfigMap, at('one')) ? [] : [create(configMap('one'))])),
    [widget('a')],
  )
  run.cluster.create(configMap('one'))
  run.answerAll()
  run.wait(60_000)
  expect([verbsOf(run), run.process.pending.size]).toEqual([['create', 'get'], 0])
  run.settle()
  expect(run.steps.map(({ outcome }) => outcome.type)).toEqual(['conflict', 'done'])
})

test('a generated name that is taken is a conflict with nothing to look up', () => {
  const run = byHand(
    widgets(() => [create(generated('child-'))]),
    [widget('a')],
  )
  run.answer(() => failure(409, 'AlreadyExists'))
  expect(run.steps[0].outcome.type).toBe('conflict')
})

test.each([
  [409, 'Conflict', 'conflict'],
  [422, 'Invalid', 'failed'],
])('if the object cannot be read after a %i, its reason %s decides', (code, reason, type) => {
  expect(firstStep(paintsOne, [failure(code, reason), failure(403)]).results[0].outcome).toMatchObject({ type, reason })
})

test('an apply for an absent object that is refused while it is still absent has failed', () => {
  const controller = widgets(() => [apply(configMap('new'), { onlyIf: 'absent' })])
  expect(firstStep(controller, [failure(422, 'Invalid')]).outcome.type).toBe('failed')
})

test('a patch of an object that is gone is a conflict, where its removal would have succeeded', () => {
  const run = byHand(paintsOne, [widget('a'), configMap('one')])
  run.cluster.delete(configMap('one'))
  run.answerAll()
  expect(run.steps[0].results[0].outcome).toMatchObject({
    type: 'conflict',
    reason: 'Conflict',
    message: 'ConfigMap shop/one has changed since it was read',
  })
})

describe('a write that may have landed', () => {
  test.each([500, 504])('is looked up after a %i before the key runs again', (code) => {
    const controller = widgets(({ view }) => (view.list(ConfigMap).length === 0 ? [create(generated('child-'))] : []))
    const run = byHand(controller, [widget('a')])
    run.answer((perform) => perform() && failure(code))
    run.answerAll()
    run.settle()
    expect(run.cluster.list(ConfigMap)).toHaveLength(1)
    expect(run.sent[1]).toMatchObject({ verb: 'list', scope: { metadataOnly: true } })
  })

  test.each([
    ['by name', configMap],
    ['by prefix', generated],
  ])('is looked up %s, and so is the next', (_how, make) => {
    const controller = widgets(({ view }) => [
      independently(
        ['one', 'two']
          .filter((name) => !view.list(ConfigMap).some(({ metadata }) => metadata.name.startsWith(name)))
          .map((name) => [create(make(name))]),
      ),
    ])
    const run = byHand(controller, [widget('a')])
    run.answer((perform) => perform() && failure(0))
    run.answer(() => failure(0))
    run.answerAll()
    expect(run.steps).toHaveLength(1)
    run.settle()
    expect(run.cluster.list(ConfigMap)).toHaveLength(2)
  })
})

describe('a terminal failure is retried all the same', () => {
  const giveUp = fail('No use', { terminal: true })
  const beside = (effect) =>
    widgets(({ view }) => [independently([[giveUp], [effect(view.get(ConfigMap, at('one')))]])])

  test('beside a write that failed, and the message has both', () => {
    expect(firstStep(beside(remove), [failure(403, 'Forbidden')]).outcome).toEqual({
      type: 'failed',
      terminal: false,
      message: 'No use; Could not delete ConfigMap shop/one: 403 Forbidden',
      safeMessage: 'The reconciler returned fail; Could not delete ConfigMap shop/one: Forbidden',
    })
  })

  test('beside a conflict', () => {
    const takesName = beside(() => create(configMap('one')))
    expect(firstStep(takesName, []).outcome).toMatchObject({ type: 'failed', terminal: false })
  })
})

test('what follows branches runs once all of them have succeeded', () => {
  const controller = widgets(({ object }) => [
    independently([[create(configMap('left'))], [create(configMap('right'))]]),
    patchStatus(object, () => ({ phase: 'Up' })),
  ])
  expect(firstStep(controller, []).results.map(({ effect }) => effect.type)).toEqual([
    'create',
    'create',
    'patchStatus',
  ])
})

test.each([
  [{ reason: 'NotFound', message: 'namespaces "shop" not found' }, 'namespaces "shop" not found'],
  [{ reason: 'Forbidden', message: 'User "x" cannot create resource "y"' }, 'User "x" cannot create resource "y"'],
  [{ reason: 'Forbidden', message: 'A policy refuses hunter2' }, 'Forbidden'],
  [{ reason: 'Invalid', message: 'hunter2 cannot name resource' }, 'Invalid'],
  [
    {
      reason: 'Invalid',
      message: 'hunter2',
      causes: [{ field: 'data.a' }, {}, { field: 'data.a' }, { field: 'data' }],
    },
    'Invalid: data.a, data',
  ],
])('the safe form of %j is %j', (refusal, safeMessage) => {
  const step = firstStep(
    widgets(() => [create(configMap('new'))]),
    [E.left({ code: 400, ...refusal })],
  )
  expect(step.results[0].outcome).toEqual({
    type: 'failed',
    reason: refusal.reason,
    message: refusal.message,
    safeMessage,
  })
})

test('an event that is refused is not asked for again in another way', () => {
  const run = byHand(
    widgets(({ object }) => [emitEvent(object, 'Normal', 'Seen', 'Hello')]),
    [widget('a')],
  )
  run.answer(() => failure(403))
  run.process.engine.wakeAll()
  run.think()
  run.answerAll()
  run.process.engine.wakeAll()
  run.think()
  run.answer(() => failure(403))
  expect([verbsOf(run), run.steps.length]).toEqual([['create', 'create', 'patch'], 3])
})
