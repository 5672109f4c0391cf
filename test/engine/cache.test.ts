import fc from 'fast-check'
import { ConfigMap, rawOf } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { OperatorProcess } from '../../src/adapters/simulator/process.js'
import { sharedWith } from '../../src/core/engine/observe/sharing.js'
import { at, byHand, configMap, Widget, widget, widgets } from './support.js'

const isDeeplyFrozen = (value) =>
  typeof value !== 'object' || value === null || (Object.isFrozen(value) && Object.values(value).every(isDeeplyFrozen))

describe('sharing', () => {
  test('leaves the text of an object as it was, whatever the model, and freezes it', () => {
    const field = fc.constantFrom('a', 'b', '1', '__proto__', 'constructor', 'length')
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom('0', '"a"', 'null', '{}', '[]'),
        fc.array(tie('value'), { maxLength: 2 }).map((items) => `[${items}]`),
        fc
          .array(fc.tuple(field, tie('value')), { maxLength: 2 })
          .map((fields) => `{${fields.map(([name, text]) => `"${name}":${text}`)}}`),
      ),
    }))
    const property = fc.property(value, value, (modelText, text) => {
      const model = sharedWith(undefined, JSON.parse(modelText))
      const shared = sharedWith(model, JSON.parse(text))
      expect([JSON.stringify(shared), JSON.stringify(model)]).toEqual(
        [text, modelText].map((each) => JSON.stringify(JSON.parse(each))),
      )
      expect(isDeeplyFrozen(shared)).toBe(true)
    })
    fc.assert(property, { seed: 1, numRuns: 2000 })
  })

  test('survives nesting as deep as the server allows', () => {
    const deep = JSON.parse(`{"spec":${'['.repeat(10_000)}${']'.repeat(10_000)}}`)
    expect(sharedWith(undefined, deep)).toBe(deep)
  })

  test('the cache keeps one copy of what two versions, or two neighbours, have in common', () => {
    const seen = []
    const run = byHand(
      widgets(({ view }) => {
        seen.push(...view.list(ConfigMap).map((map) => rawOf(map).data))
        return []
      }),
      [widget('a')],
    )
    for (const [name, resourceVersion] of [
      ['one', '100'],
      ['one', '101'],
      ['two', '102'],
    ]) {
      const object = rawOf(configMap(name, { size: '1' }, { resourceVersion }))
      run.process.engine.receive(
        { type: 'event', id: run.feedOf(ConfigMap).watch.id, event: { type: 'changed', object } },
        0,
      )
      run.think()
    }
    expect([seen.length, new Set(seen).size]).toEqual([4, 1])
  })
})

describe('the pages of a list', () => {
  const page = (name) => ({ type: 'page', items: [rawOf(widget(name, {}, { uid: name, resourceVersion: '1' }))] })

  test('show nothing until the list is whole, though it began again without them', () => {
    const seen = []
    const run = byHand(
      widgets(({ view }) => {
        seen.push(view.list(Widget).map(({ metadata }) => metadata.name))
        return []
      }),
      [widget('a')],
    )
    const restarted = new OperatorProcess(run.universe, { onStep: () => {} })
    seen.length = 0
    restarted.advance(100)
    const feed = [...restarted.feeds.values()].find(({ watch }) => watch.scope.kind === 'Widget')
    feed.backlog.unshift(page('gone'))
    restarted.deliver(feed, 1)
    restarted.advance(100)
    expect([restarted.engine.status().controllers[0].keys, seen]).toEqual([1, []])
    restarted.deliver(feed)
    restarted.advance(100)
    expect([restarted.engine.status().controllers[0].keys, seen]).toEqual([1, [['a']]])
  })

  test('of a later list change nothing', () => {
    const run = byHand(
      widgets(({ view }) => view.get(Widget, at('b')) ?? []),
      [widget('a')],
    )
    run.feedOf(Widget).backlog.push(page('b'))
    run.process.deliver(run.feedOf(Widget))
    run.think()
    expect(run.steps).toHaveLength(1)
  })
})
