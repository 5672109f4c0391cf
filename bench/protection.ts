import { ConfigMap, type KubeObject, refOf, ServiceAccount } from 'kube-reckon'
import { defineTracker, protectionPolicy, Usage } from 'kube-reckon/protection'
import { type Simulation, simulate } from 'kube-reckon/simulator'
import { compareTenfold } from './support/measure.js'

/** One namespace for all, so that any scan of a namespace would show. */
const namespace = 'shop'

const named = ({ apiVersion, kind, metadata: { name } }: KubeObject) => ({ apiVersion, kind, resourceRef: { name } })

function pairOf(number: number) {
  const name = `pair-${number}`
  const used = ServiceAccount.make({ metadata: { namespace, name } })
  const user = ConfigMap.make({ metadata: { namespace, name }, data: { account: name } })
  const spec = { of: named(used), by: named(user), replayDeletion: true }
  return { used, user, usage: Usage.make({ metadata: { namespace, name }, spec }) }
}

function expectLeft(cluster: Simulation, count: number): void {
  cluster.settle()
  const left = cluster.list(ServiceAccount).length
  if (left !== count) throw new Error(`${left} used objects are left, and not ${count}.`)
}

/** Protects each pair, tries to delete each used object, and then deletes each user. */
const lifeOfPairs = (mechanism: 'records' | 'usages') => (count: number) => {
  const pairs = Array.from({ length: count }, (_, number) => pairOf(number))
  const tracker = defineTracker(ConfigMap, [{ path: 'data.account', kind: ServiceAccount }])
  const operator = protectionPolicy({ trackers: mechanism === 'records' ? [tracker] : [] })
  const objects = pairs.flatMap(({ used, user, usage }) => [used, user, ...(mechanism === 'usages' ? [usage] : [])])
  return () => {
    const cluster = simulate(operator, objects)
    cluster.settle()
    for (const { used } of pairs) {
      cluster.server.request({ verb: 'delete', target: refOf(used), propagation: 'Background' })
    }
    expectLeft(cluster, count)
    for (const { user } of pairs) cluster.delete(user)
    expectLeft(cluster, 0)
    return cluster
  }
}

export async function run(): Promise<void> {
  await compareTenfold('Pairs with a ResourceUsage', 1000, lifeOfPairs('records'))
  await compareTenfold('Pairs with a Usage', 1000, lifeOfPairs('usages'))
}
