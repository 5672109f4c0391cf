/** The work is counted and not timed. bench/protection.ts has the times. */
import { ConfigMap, ownerReferenceTo } from 'kube-reckon'
import { Usage } from 'kube-reckon/protection'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { aUsage, Database, IN_USE, named, operatorWith, orders, shop } from './support.js'

const namesUpTo = (count) => Array.from({ length: count }, (_, number) => `n-${number}`)
const ofShop = { ownerReferences: [ownerReferenceTo(shop)] }

/** The operator, with a count of the objects that its lists have returned. */
function counting(operator) {
  const counted = { listed: 0 }
  const countingView = (view) =>
    Object.assign(Object.create(view), {
      list(...query) {
        const items = view.list(...query)
        counted.listed += items.length
        return items
      },
    })
  const controllers = operator.controllers.map((each) => ({
    ...each,
    reconcile: (run) => each.reconcile({ ...run, view: countingView(run.view) }),
  }))
  return [{ ...operator, controllers }, counted]
}

test.each([
  ['all', () => true, undefined],
  ['half', (number) => number % 2 === 0, 'true'],
])('a hundred Usages of one object are set up, and %s of them end, with a few looks at each', (_which, ends, label) => {
  const usages = namesUpTo(100).map((name, number) =>
    aUsage(name, { of: named(orders), reason: 'Keep' }, ends(number) ? ofShop : {}),
  )
  const [operator, counted] = counting(operatorWith())
  const cluster = simulate(operator, [orders, shop, ...usages])
  cluster.settle()
  cluster.delete(shop)
  cluster.settle()
  expect(cluster.list(Usage)).toHaveLength(label ? 50 : 0)
  expect(cluster.get(Database, 'orders').metadata.labels?.[IN_USE]).toBe(label)
  expect(counted.listed).toBeLessThan(1000)
})

test("the garbage collector's refused deletes are not all repeated after each write of the operator", () => {
  const objects = namesUpTo(50).flatMap((name) => {
    const used = ConfigMap.make({ metadata: { namespace: 'default', name, ...ofShop } })
    return [used, aUsage(name, { of: named(used), by: named(shop) }, ofShop)]
  })
  const cluster = simulate(operatorWith(), [shop, ...objects])
  cluster.settle()
  let deletes = 0
  const matches = ({ operation, kind }) => operation === 'DELETE' && kind.kind === 'ConfigMap'
  cluster.server.admit({ phase: 'mutating', name: 'counter', matches, review: () => ({ allowed: ++deletes > 0 }) })
  cluster.delete(shop, { propagation: 'Foreground' })
  cluster.settle()
  expect(cluster.list(ConfigMap)).toEqual([])
  expect(deletes).toBeGreaterThanOrEqual(50)
  expect(deletes).toBeLessThan(250)
})
