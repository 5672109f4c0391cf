/**
 * One large plan beside four of a quarter of its size. Both sides do as much work, in turns, so neither gains
 * from V8's warm-up, or leaves its garbage for the other to collect.
 */
import { ConfigMap, Deployment, MINUTE } from 'kube-reckon'
import { Idler, idlerPolicy } from 'kube-reckon/idler'
import { type Plan, plan } from 'kube-reckon/plan'
import { protectionPolicy, Usage } from 'kube-reckon/protection'
import { UsageServiceConfig, usagePolicy } from 'kube-reckon/usage'
import { figure, median, verdict } from './support/measure.js'

const now = Date.parse('2027-03-01T00:00:00Z')
const [SMALL, TIMES, ROUNDS] = [1000, 4, 3]

const at = (name: string) => ({ namespace: 'shop', name })
const namesOf = (count: number): string[] => Array.from({ length: count }, (_, number) => `app-${number}`)
const prices = ConfigMap.make({ metadata: at('prices') })

function targetsOfOneIdler(count: number): Promise<Plan> {
  const deployments = namesOf(count).map((name) => {
    const labels = { app: name }
    const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'app:1' }] } }
    return Deployment.make({ metadata: at(name), spec: { replicas: 2, selector: { matchLabels: labels }, template } })
  })
  const targetScalables = namesOf(count).map((name) => ({ group: 'apps', resource: 'deployments', name }))
  const idler = Idler.make({ metadata: at('nights'), spec: { wantIdle: true, targetScalables } })
  return plan(idlerPolicy(), { now, objects: [idler, ...deployments] })
}

function usagesOfOneObject(count: number): Promise<Plan> {
  const spec = { of: { apiVersion: 'v1', kind: 'ConfigMap', resourceRef: { name: 'prices' } }, reason: 'Shared' }
  const usages = namesOf(count).map((name) => Usage.make({ metadata: at(name), spec }))
  return plan(protectionPolicy(), { now, objects: [prices, ...usages] })
}

function periodsOfOneObject(count: number): Promise<Plan> {
  const resourcesToTrack = [{ group: '', version: 'v1', kind: 'ConfigMap', resourceUsagePeriod: MINUTE }]
  const config = UsageServiceConfig.make({ metadata: { name: 'usage' }, spec: { resourcesToTrack } })
  return plan(usagePolicy(), { now, advance: count * MINUTE, objects: [config, prices] })
}

/** CPU seconds on all threads, the collection of the plans' garbage included. */
async function cpuOf(planOf: (count: number) => Promise<Plan>, sizes: readonly number[]): Promise<number> {
  const start = process.cpuUsage()
  for (const size of sizes) if (!(await planOf(size)).settled) throw new Error(`A plan of ${size} did not settle.`)
  globalThis.gc?.()
  const { user, system } = process.cpuUsage(start)
  return (user + system) / 1e6
}

export async function run(): Promise<void> {
  for (const [label, planOf] of [
    ['Targets of one Idler', targetsOfOneIdler],
    ['Usages of one object', usagesOfOneObject],
    ['Periods of one object', periodsOfOneObject],
  ] as const) {
    const [whole, quarters] = [[SMALL * TIMES], Array<number>(TIMES).fill(SMALL)]
    await cpuOf(planOf, [...whole, ...quarters])
    const [large, small]: [number[], number[]] = [[], []]
    for (let round = 0; round < ROUNDS; round++) {
      large.push(await cpuOf(planOf, whole))
      small.push((await cpuOf(planOf, quarters)) / TIMES)
    }
    const sides = `${figure(SMALL * TIMES)} take ${figure(median(large))} s, ${figure(SMALL)} take ${figure(median(small))} s`
    verdict(`${label}: ${sides}; ratio`, median(large) / median(small), { atMost: 5 })
  }
}
