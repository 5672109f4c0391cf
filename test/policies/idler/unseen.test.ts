import { readFileSync } from 'node:fs'
import * as E from 'fp-ts/lib/Either.js'
import { loadAll } from 'js-yaml'
import { Deployment, findCondition, StatefulSet, untypedKind } from 'kube-reckon'
import { Idler, idlerPolicy } from 'kube-reckon/idler'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { servedAs, simulateAnswering, simulateWithout } from '../rights.js'
import { at, deployment, idler, Pool, pool, poolCrd, poolTarget, shop, target } from './support.js'

const objects = [poolCrd, pool('batch', 5), idler({ wantIdle: true, targetScalables: [poolTarget('batch')] })]
const workersIn = (cluster, kind = Pool) => cluster.get(kind, at('batch')).spec.workers
const statusIn = (cluster) => cluster.get(Idler, at('night')).status
const want = (cluster, wantIdle) =>
  cluster.edit(Idler, at('night'), ({ spec }) => void Object.assign(spec, { wantIdle }))

test.each([false, true])('a target wakes and sleeps in the version that is left (restart: %s)', (restarts) => {
  const NewPool = untypedKind({ apiVersion: 'example.dev/v2', kind: 'Pool' })
  const cluster = shop(objects)
  cluster.settle()
  cluster.load([servedAs(poolCrd, 'v2')])
  if (restarts) cluster.restart()
  cluster.want(false)
  expect(workersIn(cluster, NewPool)).toBe(5)
  cluster.want(true)
  expect(workersIn(cluster, NewPool)).toBe(0)
})

test('a size is not forgotten while discovery lacks its kind for a minute, however often that happens', () => {
  let hasGap = false
  const gap = E.right({ code: 200, body: { resources: [] } })
  const cluster = simulateAnswering(idlerPolicy(), objects, ({ verb }) =>
    hasGap && verb === 'discover' ? gap : undefined,
  )
  cluster.settle()
  for (const wantIdle of [true, false]) {
    hasGap = true
    cluster.restart()
    want(cluster, false)
    cluster.advance('1m')
    expect(statusIn(cluster).unidledScales).toMatchObject([{ previousScale: 5 }])
    want(cluster, wantIdle)
    hasGap = false
    cluster.advance('1h')
  }
  expect([workersIn(cluster), statusIn(cluster).unidledScales]).toEqual([5, undefined])
})

test.each(['pools', 'patch pools'])('without %s, the size is kept and status names the rule', (right) => {
  const withheld = []
  const cluster = simulateWithout(idlerPolicy(), objects, withheld)
  cluster.settle()
  withheld.push(right)
  cluster.restart()
  want(cluster, false)
  cluster.advance('1h')
  expect(findCondition(cluster.get(Idler, at('night')), 'Ready').message).toContain(
    'resources: [pools/scale], verbs: [get, patch]}',
  )
  withheld.pop()
  cluster.restart()
  cluster.settle()
  expect(workersIn(cluster)).toBe(5)
})

test('a cache selector hides no target', () => {
  const settings = { limits: { kinds: [{ kind: 'Pool', selector: { matchLabels: { cached: 'yes' } } }] } }
  const cluster = shop(objects, { settings })
  cluster.settle()
  expect(workersIn(cluster)).toBe(0)
  cluster.want(false)
  expect(workersIn(cluster)).toBe(5)
})

test('of a thousand problems the first are told, once, and the other targets go on', () => {
  const missing = Array.from({ length: 1000 }, (_, number) => target(`missing-${number}`))
  const cluster = shop([deployment('web', 2), idler({ wantIdle: true, targetScalables: [...missing, target('web')] })])
  cluster.settle()
  expect(cluster.sizes()).toEqual({ web: 0 })
  expect(cluster.condition('Ready').message).toMatch(/; and 980 more$/)
  expect(cluster.reasons().filter((reason) => reason === 'TargetNotFound')).toHaveLength(20)
})

test('an Idler that 0.1.0 put to sleep stays so, and wakes on its schedule', () => {
  const stored = loadAll(readFileSync(`${import.meta.dirname}/fixtures/asleep-0.1.0.yaml`, 'utf8'))
  const cluster = simulate(idlerPolicy(), stored, { now: '2026-12-01T23:00:00Z' })
  const sizes = () => [...cluster.list(Deployment), ...cluster.list(StatefulSet)].map(({ spec }) => spec.replicas)
  cluster.settle()
  expect(sizes()).toEqual([0, 0])
  const [{ before, after }, ...others] = cluster.steps.flatMap(({ changes }) => changes)
  expect([after.spec, after.status, others]).toEqual([before.spec, before.status, []])
  expect(after.metadata.annotations['kube-reckon/sizes']).toBe(
    '[["apps","deployments","web",3],["apps","statefulsets","db",1]]',
  )
  cluster.advance('8h')
  expect(sizes()).toEqual([3, 1])
})
