import * as t from 'io-ts'
import { Conditions, defineKind, defineOperator, findCondition } from 'kube-reckon'
import { defineTracker, protectionPolicy, Usage } from 'kube-reckon/protection'
import { simulate } from 'kube-reckon/simulator'

const ref = t.partial({ name: t.string, namespace: t.string })

const aKind = (kind, scope) =>
  defineKind({
    group: 'example.dev',
    version: 'v1',
    kind,
    scope,
    spec: t.partial({ databaseRef: ref, replicas: t.array(t.partial({ databaseRef: ref })), queue: t.string }),
    status: t.partial({ conditions: Conditions }),
  })

export const Database = aKind('Database', 'Cluster')
export const App = aKind('App', 'Cluster')
export const Worker = aKind('Worker', 'Namespaced')
export const Queue = aKind('Queue', 'Namespaced')

const usesDatabase = { path: 'spec.databaseRef', kind: Database }

export const trackers = [
  defineTracker(App, [usesDatabase, { path: 'spec.replicas.databaseRef', kind: Database }]),
  defineTracker(Database, [usesDatabase]),
  defineTracker(Worker, [usesDatabase, { path: 'spec.queue', kind: Queue }]),
]

export const operatorWith = (options = {}) =>
  defineOperator({ name: 'protection', kinds: [Database, App, Worker, Queue], include: [protectionPolicy(options)] })

export function settled(objects, options = { trackers }) {
  const cluster = simulate(operatorWith(options), objects)
  cluster.settle()
  return cluster
}

export const OPT_OUT = 'ref.orchestrate.cloud.sap/ignore'
export const IN_USE = 'crossplane.io/in-use'
export const ATTEMPT = 'usage.crossplane.io/deletion-attempt-with-policy'

export const usingOrders = { databaseRef: { name: 'orders' } }
export const orders = Database.make({ metadata: { name: 'orders', uid: 'd1' }, spec: {} })
export const shop = App.make({ metadata: { name: 'shop', uid: 'a1' }, spec: usingOrders })
export const billing = App.make({ metadata: { name: 'billing', uid: 'a2' }, spec: usingOrders })

export const withMetadata = (object, metadata) => ({ ...object, metadata: { ...object.metadata, ...metadata } })

export const named = ({ apiVersion, kind, metadata: { name } }) => ({ apiVersion, kind, resourceRef: { name } })

export const aUsage = (name, spec, metadata = {}) =>
  Usage.make({ metadata: { namespace: 'default', name, ...metadata }, spec })

export const conditionOf = (cluster, kind, address, type) => findCondition(cluster.get(kind, address), type)

export const reasons = (cluster) => cluster.events().map(({ type, reason }) => `${type} ${reason}`)

/** Has the server refuse the requests that match, until the function that it gives is called. */
export const refuse = (cluster, matches) =>
  cluster.server.admit({
    phase: 'validating',
    name: 'refuser',
    matches,
    review: () => ({ allowed: false, status: { code: 403, reason: 'Forbidden', message: 'Not today' } }),
  })
