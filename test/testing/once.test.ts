import { reconcileOnce } from 'kube-reckon/testing'
import { expect, test } from 'vitest'
import { c2 } from '../zoo/crashes.js'
import { aWidget, mirror, Widget, widgetsBy } from './support.js'

test('only the one key runs', () => {
  const { key, world } = reconcileOnce(mirror, [aWidget('a'), aWidget('b', 2)], { key: aWidget('b') })
  expect(key.name).toBe('b')
  expect(world.list(Widget).map(({ status }) => status?.size)).toEqual([undefined, 2])
})

test('it runs once, with its loaders and effects handled', () => {
  const { controllers, handlers, kinds } = c2(false).operator
  const app = kinds[0].make({ metadata: { namespace: 'shop', name: 'a', uid: 'u' }, spec: {} })
  const { effects, world } = reconcileOnce(controllers[0], [app], { handlers, outside: new Map([['other', 'x']]) })
  expect(effects).toMatchObject([{ name: 'createBucket' }])
  expect(Object.fromEntries(world.outside)).toEqual({ other: 'x', 'bucket-2': 'u' })
  expect(world.get(kinds[0], app.metadata).status).toBeUndefined()
})

test('a mistake is thrown', () => {
  expect(() =>
    reconcileOnce(
      widgetsBy(() => null.field),
      [aWidget()],
    ),
  ).toThrow(/Widget shop\/a: widgets threw TypeError/)
  expect(() => reconcileOnce(mirror, [aWidget()], { key: aWidget('b') })).toThrow(
    'Widget shop/b is not a key of widgets',
  )
  expect(() => reconcileOnce(mirror, [])).toThrow('needs an object')
})
