import * as t from 'io-ts'
import { confirmReads, defineEffect, defineLoader, defineOperator, handle, patchStatus, SECOND } from 'kube-reckon'
import { expect, test, vi } from 'vitest'
import { at, byHand, Widget, widget, widgets } from './support.js'

const hangs = defineEffect({ name: 'hangs', input: t.string })
const works = defineEffect({ name: 'works', input: t.string })
const quota = defineLoader({ name: 'quota', key: t.string, value: t.number, refresh: 'never' })

/** A Widget's `uses` says what its run needs before it is marked as done. */
const controller = widgets(
  ({ object, view }) => {
    const { uses } = object.spec
    const { name } = object.metadata
    if (object.status) return []
    if (uses === 'quota') view.load(quota, name)
    const needs = { hangs: [hangs(name)], works: [works(name)], quota: [confirmReads()] }[uses] ?? []
    return [...needs, patchStatus(object, () => ({ phase: 'Done' }))]
  },
  { reads: [quota], writes: [hangs, works, [Widget, 'status']] },
)

const operator = defineOperator({
  name: 'shop',
  controllers: [controller],
  handlers: [
    handle(hangs, { simulated() {} }),
    handle(works, { simulated() {} }),
    handle(quota, { simulated: () => 1 }),
  ],
})

/** Ten keys that use one handler, whose calls get no answer while `isHung` says so. */
function start(uses, isHung, workers = undefined) {
  const run = byHand(
    { ...operator, controllers: [{ ...controller, workers }] },
    Array.from({ length: 10 }, (_none, count) => widget(`slow-${count}`, { uses })),
    { workers: 4 },
  )
  const advance = vi.spyOn(run.process.engine, 'advance')
  const state = { isHung }
  function pass(seconds) {
    run.wait(seconds * SECOND)
    for (let round = 0; round < 50; round++) {
      for (const pending of [...run.process.pending])
        if (pending.type !== 'call' || !state.isHung(pending)) run.process.serve(pending)
      run.deliver()
    }
  }
  pass(0)
  return {
    ...run,
    pass,
    recover: () => Object.assign(state, { isHung: () => false }),
    done: () => run.cluster.list(Widget).flatMap(({ metadata, status }) => (status ? metadata.name : [])),
    messages: () => advance.mock.results.flatMap(({ value }) => value).flatMap(({ message }) => message ?? []),
  }
}

/** The first load of each key is answered, and the one that confirms it is not. */
function hangsOnSecondLoad() {
  const firstCalls = new Map()
  return ({ name, input, id }) =>
    name === 'quota' && (firstCalls.get(input) ?? firstCalls.set(input, id).get(input)) !== id
}

test.each([
  [
    'an effect',
    'hangs',
    ({ name }) => name === 'hangs',
    4,
    /effect hangs .* 30s. Unanswered calls: 4, the oldest from widgets for Widget shop\/slow-0/,
  ],
  ['a loader', 'quota', ({ name }) => name === 'quota', 10, /loader quota .* 30s. Unanswered calls: 10\./],
  ['a loader that is confirmed', 'quota', hangsOnSecondLoad(), 4, /loader quota .* 30s. Unanswered calls: 4\./],
])(
  'while the handler of %s hangs, other keys and handlers go on, and the log says so',
  (_what, uses, isHung, calls, warning) => {
    const run = start(uses, isHung)
    run.cluster.create(widget('plain'))
    run.cluster.create(widget('other', { uses: 'works' }))
    run.pass(5)
    expect([run.done(), run.messages()]).toEqual([['other', 'plain'], []])

    run.pass(25)
    run.pass(60)
    expect(run.process.pending.size).toBe(calls)
    expect(run.messages()).toEqual([expect.stringMatching(warning)])

    run.recover()
    run.pass(0)
    expect(run.done()).toHaveLength(12)
    expect(run.messages().slice(1)).toEqual([expect.stringContaining('no longer has a slow call')])
  },
)

test('a key that waits for a handler decides again when it changes, and passes its turn on', () => {
  const run = start('hangs', ({ name }) => name === 'hangs')
  run.pass(5)
  run.cluster.edit(Widget, at('slow-4'), ({ spec }) => void (spec.uses = 'works'))
  run.cluster.delete(widget('slow-5'))
  run.pass(0)
  expect(run.done()).toEqual(['slow-4'])

  run.recover()
  run.pass(0)
  expect(run.done()).toHaveLength(9)
  expect(run.process.engine.nextDeadline).toBeUndefined()
})

test('a controller that sets its workers keeps to them, and the log says that it is held up', () => {
  const run = start('hangs', ({ name }) => name === 'hangs', 1)
  run.cluster.create(widget('plain'))
  run.pass(30)
  expect([run.done(), run.process.pending.size]).toEqual([[], 1])
  expect(run.messages()).toEqual([expect.stringMatching(/effect hangs .* from widgets .*`workers`/)])
})
