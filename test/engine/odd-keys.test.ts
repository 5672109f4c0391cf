import { ConfigMap, defineKeyedController, keysFrom, refOf } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { configMap } from './support.js'

test.each([[undefined], ['shop/a'], [{ name: 'a' }]])('a key function that gives %j costs one object', (odd) => {
  const keys = [keysFrom(ConfigMap, (map) => [map.metadata.name === 'bad' ? odd : refOf(map)])]
  const controller = defineKeyedController({ name: 'maps', keys, reconcile: () => [] })
  const cluster = simulate(controller, [configMap('bad'), configMap('good')])
  cluster.settle()
  expect(cluster.steps.map(({ key }) => key.name)).toEqual(['good'])
  expect(cluster.timeline[0].message).toMatch(/^maps finds no key in ConfigMap shop\/bad: .*reference/)
})
