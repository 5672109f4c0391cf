import { defineOperator, requeueAt } from 'kube-reckon'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { Clock } from '../../src/adapters/kubernetes/clock.js'
import { Driver } from '../../src/adapters/kubernetes/driver.js'
import { Widget, widget, widgets } from '../engine/support.js'

const HOUR = 3_600_000

beforeEach(() => void vi.useFakeTimers({ now: 1000 * HOUR }))
afterEach(() => void vi.useRealTimers())

test('it follows the wall clock forwards', () => {
  const clock = new Clock()
  vi.setSystemTime(1001 * HOUR)
  expect([clock.now(), clock.timeUntil(1001 * HOUR + 30)]).toEqual([1001 * HOUR, 30])
})

test('after a step back it keeps moving, and meets the wall clock again', () => {
  const clock = new Clock()
  vi.setSystemTime(999 * HOUR)
  expect([clock.now(), clock.timeUntil(1000 * HOUR + 30)]).toEqual([1000 * HOUR, 60])
  vi.advanceTimersByTime(60)
  expect(clock.now()).toBe(1000 * HOUR + 30)
  vi.advanceTimersByTime(3 * HOUR)
  expect(clock.now()).toBe(Date.now())
})

test("a driver's timers go on when the wall clock steps back", () => {
  const steps = []
  const listed = { type: 'listed', resource: { namespaced: true }, items: [widget('a')], resourceVersion: '1' }
  const watch = (_connection, _scope, listener) => {
    setImmediate(listener, listed)
    return () => {}
  }
  const controller = widgets(({ now }) => [requeueAt(now + 1000)], { reads: [Widget] })
  const driver = new Driver(
    defineOperator({ name: 'test', controllers: [controller] }),
    { watch },
    { onStep: (step) => steps.push(step), onNotice: () => {} },
  )
  vi.advanceTimersByTime(10)
  vi.setSystemTime(999 * HOUR)
  vi.advanceTimersByTime(7000)
  driver.stop()
  expect(steps).toHaveLength(4)
})
