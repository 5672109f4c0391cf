import { apply, ConfigMap, confirmReads, create, remove, withFinalizer } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { at, byHand, configMap, failure, Widget, widget, widgets } from './support.js'

const FINALIZER = 'example.dev/parts'

/** Keeps one ConfigMap, which no owner reference would tidy away. */
const keeping = (write) =>
  widgets(({ object, view }) => {
    const parts = view.list(ConfigMap)
    return withFinalizer(object, FINALIZER, {
      keep: () => (parts.length === 0 ? [write(configMap('part'))] : []),
      cleanUp: () => (parts.length > 0 ? { notYet: parts.map((part) => remove(part)) } : [confirmReads(ConfigMap)]),
    })
  })

const WRITES = [
  ['a create', (object) => create(object)],
  ['an apply', (object) => apply(object)],
  ['an apply only if absent', (object) => apply(object, { onlyIf: 'absent' })],
]

/** The first write gets this answer, and then the Widget is deleted. `land` carries that write out. */
function deletedAfter(write, answer) {
  const run = byHand(keeping(write), [widget('a', {}, { finalizers: [FINALIZER] })])
  let land: () => unknown
  run.answer((perform) => {
    land = perform
    return answer(perform)
  })
  run.settle()
  run.cluster.delete(widget('a'))
  run.settle()
  function pass(seconds) {
    for (let second = 0; second < seconds; second++) {
      run.wait(1000)
      run.settle()
    }
  }
  const left = () => [...run.cluster.list(Widget), ...run.cluster.list(ConfigMap)].map(({ kind }) => kind)
  return { ...run, land, pass, left }
}

describe.each(WRITES)('%s with no answer', (_name, write) => {
  test.each([0, 504])('(%i) that lands after the clean-up began leaks nothing', (code) => {
    const run = deletedAfter(write, () => failure(code))
    run.pass(59)
    expect(run.steps.at(-1).results.at(-1).outcome).toMatchObject({ type: 'conflict', reason: 'LateWrite' })
    run.land()
    expect(run.cluster.get(ConfigMap, at('part'))).toBeDefined()
    run.pass(120)
    expect(run.left()).toEqual([])
  })

  test('that the server refused holds nothing up', () => {
    expect(deletedAfter(write, () => failure(500)).left()).toEqual([])
  })
})

test('a create that is found to have landed holds nothing up, but an apply cannot be told from an older object', () => {
  const loseReply = (perform) => perform() && failure(0)
  expect(WRITES.map(([, write]) => deletedAfter(write, loseReply).left())).toEqual([[], ['Widget'], []])
})

test('reads of other kinds and names are confirmed meanwhile', () => {
  const run = byHand(
    widgets(({ view, failures }) => {
      view.get(ConfigMap, at('other'))
      return failures.length === 0 ? [create(configMap('part'))] : [confirmReads()]
    }),
    [widget('a')],
  )
  run.answer(() => failure(0))
  run.settle()
  expect(run.steps.at(-1).results).toMatchObject([{ effect: { type: 'confirmReads' }, outcome: { type: 'done' } }])
})
