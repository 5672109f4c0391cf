import * as E from 'fp-ts/lib/Either.js'
import { ConfigMap, defineController, patch } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { asOperator } from '../../src/core/definitions/operator.js'
import { Engine } from '../../src/core/engine/engine.js'

const resource = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true }

const map = (resourceVersion, data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { namespace: 'shop', name: 'a', uid: 'u', resourceVersion },
  data,
})

/** An engine that marks a ConfigMap as seen, with the test as its server. */
function started(object) {
  const seen = []
  const controller = defineController({
    name: 'marks',
    for: ConfigMap,
    writes: [[ConfigMap, 'patch']],
    reconcile: ({ object }) => seen.push(object.data) && [patch(object, ({ data }) => void (data.seen = 'yes'))],
  })
  const engine = new Engine(asOperator(controller), { now: 0, random: () => 0 })
  let now = 0
  const commands = []
  const advance = (by = 0) => {
    now += by
    do commands.push(...engine.advance(now, 10))
    while (engine.nextDeadline <= now)
  }
  const last = (wanted) => commands.findLast(({ type }) => type === wanted)
  const tell = (event) => {
    engine.receive({ type: 'event', id: last('watch').id, event }, now)
    advance()
  }
  const list = (item) => {
    tell({ type: 'listing' })
    tell({ type: 'listed', resource, items: [item], resourceVersion: item.metadata.resourceVersion ?? '' })
  }
  const reply = (body) => {
    engine.receive({ type: 'reply', id: last('request').id, reply: E.right({ code: 200, body }) }, now)
    advance()
  }
  advance()
  list(object)
  return { seen, advance, tell, list, reply, watches: () => commands.filter(({ type }) => type === 'watch').length }
}

describe('where resource versions are not integers', () => {
  test("a write's own event ends the wait for it, with no new list", () => {
    const { seen, reply, tell, advance, watches } = started(map('alpha', { n: '1' }))
    reply(map('beta', { n: '1', seen: 'yes' }))
    tell({ type: 'changed', object: map('beta', { n: '1', seen: 'yes' }) })
    advance(60_000)
    expect([seen.length, watches()]).toEqual([2, 1])
  })

  test('a new list ends it when the watch had gone past the write before its reply came', () => {
    const { seen, reply, tell, list, advance, watches } = started(map('alpha', { n: '1' }))
    const latest = map('gamma', { n: '2', seen: 'yes' })
    tell({ type: 'changed', object: map('beta', { n: '1', seen: 'yes' }) })
    tell({ type: 'changed', object: latest })
    reply(map('beta', { n: '1', seen: 'yes' }))
    advance(60_000)
    expect([seen.length, watches()]).toEqual([1, 2])
    list(latest)
    expect(seen.at(-1)).toEqual(latest.data)
  })
})

test.each([
  ['a restore has given the same version to other content', '7'],
  ['the API has no versions', undefined],
])('a new list shows a change when %s', (_name, version) => {
  const { seen, list } = started(map(version, { n: '1', seen: 'yes' }))
  list(map(version, { n: '1', seen: 'yes' }))
  list(map(version, { n: '2', seen: 'yes' }))
  expect(seen.map(({ n }) => n)).toEqual(['1', '2'])
})

test('a wait for a write that a restore has undone ends with the next list', () => {
  const { seen, reply, list } = started(map('900', { n: '1' }))
  reply(map('901', { n: '1', seen: 'yes' }))
  list(map('40', { n: '0', seen: 'yes' }))
  expect(seen.map(({ n }) => n)).toEqual(['1', '0'])
})
