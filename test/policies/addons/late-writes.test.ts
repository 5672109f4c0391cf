import { Service } from 'kube-reckon'
import { addonsPolicy, ClusterProfile, ClusterSummary } from 'kube-reckon/addons'
import { expect, test } from 'vitest'
import { SimulatedCluster } from '../../../src/adapters/simulator/cluster.js'
import { byHand, failure } from '../../engine/support.js'
import { at, cluster, profile, service, settings, source, ZONES } from './support.js'

test.each([
  ['its profile is deleted', (home) => home.delete(profile())],
  ['its kind has left the source', (home) => home.load([source('lib/zones', [settings('other')])])],
  ['it has left the source', (home) => home.load([source('lib/zones', [service('other')])])],
])('an apply that lands after %s is not leaked', (_when, change) => {
  const run = byHand(addonsPolicy({ checkClusters: false }), [cluster(), ZONES])
  run.universe.server('north/oslo')
  const oslo = new SimulatedCluster(run.universe, 'north/oslo')
  function pass(seconds) {
    for (let second = 0; second < seconds; second++) {
      run.wait(1000)
      run.settle()
    }
  }
  run.settle()
  run.cluster.load([profile()])

  let land: () => unknown
  while (!land) {
    const [next] = run.process.pending
    if (!next) run.deliver()
    else if (next.request?.patch?.type !== 'apply' || next.request.target.kind !== 'Service') run.answer()
    else
      run.answer((perform) => {
        land = perform
        return failure(0, 'Unreachable')
      })
  }
  change(run.cluster)
  pass(30)
  land()
  expect(oslo.get(Service, at('default/resolver'))).toBeDefined()
  pass(150)

  expect(oslo.get(Service, at('default/resolver'))).toBeUndefined()
  expect(run.process.engine.failing).toEqual([])
  expect(run.cluster.list(ClusterSummary)).toHaveLength(run.cluster.list(ClusterProfile).length)
})
