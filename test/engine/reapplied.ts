/** Objects as they are applied first and then, with whether the second apply changes anything. */
import * as t from 'io-ts'
import { crdOf, defineKind, Integer, Timestamp, withDefault, withSchema } from 'kube-reckon'

const ports = t.array(
  t.intersection([t.type({ port: Integer }), t.partial({ name: t.string, weight: withDefault(Integer, 1) })]),
)
const listKeys = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['port'] }
const route = (kind) =>
  defineKind({
    group: 'example.k8s.io',
    version: 'v1',
    kind,
    scope: 'Namespaced',
    spec: t.partial({ on: t.boolean, since: Timestamp, rules: ports, ports: withSchema(ports, listKeys) }),
    status: t.partial({ phase: t.string }),
  })

/** The operator's own kind. It knows nothing of Foreign. */
export const Route = route('Route')
export const foreignCrd = crdOf(route('Foreign'))

const labels = { app: 'web' }
const deployment = (container = {}, pod = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  spec: {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web', ...container }], ...pod } },
  },
})
const secret = (fields) => ({ apiVersion: 'v1', kind: 'Secret', ...fields })
const map = (data) => ({ apiVersion: 'v1', kind: 'ConfigMap', data })
const custom = (kind, spec) => ({ apiVersion: Route.apiVersion, kind, spec })
const limits = (cpu, memory) => deployment({ resources: { limits: { cpu, memory } } })
const env = (value) => deployment({ env: [{ name: 'A', value }] })
const twice = (object) => [object, object]

const UNCHANGED = {
  quantities: [limits('1', '1Gi'), limits('1000m', '1024Mi')],
  'a quantity as a number': twice(limits(0.5, 1024)),
  'empty values': twice(deployment({ args: [], stdin: false, env: [{ name: 'A', value: '' }] }, { nodeSelector: {} })),
  'defaults in lists': twice(deployment({ ports: [{ containerPort: 80 }] }, { serviceAccountName: 'web' })),
  'a default that is no longer spelt out': [deployment({}, { dnsPolicy: 'ClusterFirst' }), deployment()],
  'allocated values': twice({ apiVersion: 'v1', kind: 'Service', spec: { type: 'NodePort', ports: [{ port: 80 }] } }),
  stringData: twice(secret({ stringData: { user: 'Zoë' } })),
  'data in place of stringData': [secret({ stringData: { user: 'a' } }), secret({ data: { user: 'YQ==' } })],
  'defaults of an own kind': twice(custom('Route', { rules: [{ port: 80 }] })),
  'defaults of a foreign kind': twice(custom('Foreign', { rules: [{ port: 80 }], ports: [{ port: 80 }] })),
}

const CHANGED = {
  'a quantity': [limits('1', '1Gi'), limits('1', '1G')],
  'text that looks like a quantity': [env('1'), env('1000m')],
  'a false that is not the default': [deployment(), deployment({}, { automountServiceAccountToken: false })],
  'an empty entry': [map({}), map({ a: '' })],
  'a dropped entry': [map({ a: '1', b: '2' }), map({ a: '1' })],
  'a dropped field of an item': [deployment({ workingDir: '/srv' }), deployment()],
  'a dropped entry of an atomic map': [{ a: '1', b: '2' }, { a: '1' }].map((nodeSelector) =>
    deployment({}, { nodeSelector }),
  ),
  'a dropped account': [deployment({}, { serviceAccountName: 'admin' }), deployment()],
  'a dropped key of stringData': [secret({ stringData: { a: '1', b: '2' } }), secret({ stringData: { a: '1' } })],
  'the last key of stringData': [secret({ stringData: { a: '1' } }), secret({ stringData: {} })],
  'a dropped field in an atomic list': [[{ port: 80, name: 'a' }], [{ port: 80 }]].map((rules) =>
    custom('Route', { rules }),
  ),
  'a dropped false of a foreign kind': [custom('Foreign', { on: false, rules: [] }), custom('Foreign', { rules: [] })],
  'a dropped field of a foreign item': [[{ port: 80, name: 'a' }], [{ port: 80 }]].map((ports) =>
    custom('Foreign', { ports }),
  ),
}

export const CASES = Object.entries({ ...UNCHANGED, ...CHANGED }).map(([title, pair], at) => {
  const [first, second] = pair.map((object) => ({ ...object, metadata: { namespace: 'default', name: `case-${at}` } }))
  return { title, first, second, changes: title in CHANGED }
})

export const contentOf = ({ metadata, status, ...content }) => content
