import { ConfigMap, type KubeObject, ownerReferenceTo, refOf, ServiceAccount } from 'kube-reckon'
import { defineTracker, protectionPolicy, Usage } from 'kube-reckon/protection'
import { type Simulation, simulate } from 'kube-reckon/simulator'
import { compareTenfold } from './support/measure.js'

/** One namespace for all, so that any scan of a namespace would show. */
const namespace = 'shop'

const named = ({ apiVersion, kind, metadata: { name } }: KubeObject) => ({ apiVersion, kind, resourceRef: { name } })

const tracker = defineTracker(ConfigMap, [{ path: 'data.account', kind: ServiceAccount }])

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

/** One object has all the users. Half of them are deleted, and then the rest. */
const usersOfOne = (mechanism: 'records' | 'usages') => (count: number) => {
  const { used } = pairOf(0)
  const users = Array.from({ length: count }, (_, number) => ({
    ...pairOf(number).user,
    data: { account: used.metadata.name },
  }))
  const usages = users.map((user) =>
    Usage.make({ metadata: user.metadata, spec: { of: named(used), by: named(user), replayDeletion: true } }),
  )
  const operator = protectionPolicy({ trackers: mechanism === 'records' ? [tracker] : [] })
  return () => {
    const cluster = simulate(operator, [used, ...users, ...(mechanism === 'usages' ? usages : [])])
    cluster.settle()
    cluster.server.request({ verb: 'delete', target: refOf(used), propagation: 'Background' })
    for (const user of users.slice(0, count / 2)) cluster.delete(user)
    expectLeft(cluster, 1)
    for (const user of users.slice(count / 2)) cluster.delete(user)
    expectLeft(cluster, 0)
    return cluster
  }
}

/** One user owns all that it uses, and the Usages, and is deleted in the foreground. */
function usedByOwner(count: number) {
  const owner = ConfigMap.make({ metadata: { namespace, name: 'owner', uid: 'owner' } })
  const objects = Array.from({ length: count }, (_, number) => {
    const metadata = { namespace, name: `used-${number}`, ownerReferences: [ownerReferenceTo(owner)] }
    const used = ServiceAccount.make({ metadata })
    return [used, Usage.make({ metadata, spec: { of: named(used), by: named(owner) } })]
  }).flat()
  return () => {
    const cluster = simulate(protectionPolicy(), [owner, ...objects])
    cluster.settle()
    cluster.delete(owner, { propagation: 'Foreground' })
    expectLeft(cluster, 0)
    return cluster
  }
}

export async function run(): Promise<void> {
  await compareTenfold('Usages of one object', 500, usersOfOne('usages'))
  await compareTenfold('ResourceUsages of one object', 500, usersOfOne('records'))
  await compareTenfold('Usages by one owner, deleted in the foreground', 200, usedByOwner)
  await compareTenfold('Pairs with a ResourceUsage', 1000, lifeOfPairs('records'))
  await compareTenfold('Pairs with a Usage', 1000, lifeOfPairs('usages'))
}
