import { ConfigMap, Service, untypedKind } from 'kube-reckon'
import { addonsPolicy, ClusterProfile, ClusterSummary, SveltosCluster } from 'kube-reckon/addons'
import { simulate } from 'kube-reckon/simulator'

export const CONFIG = 'config.projectsveltos.io/v1beta1'
export const LIB = 'lib.projectsveltos.io/v1beta1'
export const CANARY = { matchLabels: { ring: 'canary' } }
export const TEMPLATE = { annotations: { 'projectsveltos.io/template': 'true' } }
export const DRIFT = 'ContinuousWithDriftDetection'

export function at(place) {
  const [name, namespace] = place.split('/').reverse()
  return namespace ? { namespace, name } : { name }
}

export const cluster = (place = 'north/oslo', metadata = {}, spec = {}) => ({
  apiVersion: LIB,
  kind: 'SveltosCluster',
  metadata: { ...at(place), labels: { ring: 'canary' }, ...metadata },
  spec,
  status: { ready: true, connectionStatus: 'Healthy' },
})

export const clusterRef = (place) => ({ apiVersion: LIB, kind: 'SveltosCluster', ...at(place) })

export const Capi = untypedKind({ apiVersion: 'cluster.x-k8s.io/v1beta1', kind: 'Cluster' })

export const capiCluster = (place, spec = {}) => ({
  apiVersion: Capi.apiVersion,
  kind: 'Cluster',
  metadata: { ...at(place), labels: { ring: 'canary' } },
  spec,
  status: { conditions: [{ type: 'ControlPlaneInitialized', status: 'True' }] },
})

export const crd = (group, kind, version = 'v1') => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: version,
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
})

export const CAPI_CRD = crd('cluster.x-k8s.io', 'Cluster', 'v1beta1')

export const from = (place, more = {}) => ({ kind: 'ConfigMap', ...at(place), ...more })

/** A name with a namespace makes a Profile. */
export const profile = (place = 'dns', spec = {}, metadata = {}) => ({
  apiVersion: CONFIG,
  kind: place.includes('/') ? 'Profile' : 'ClusterProfile',
  metadata: { ...at(place), ...metadata },
  spec: { clusterSelector: CANARY, policyRefs: [from('lib/zones')], ...spec },
})

export const set = (place, spec) => ({
  apiVersion: LIB,
  kind: place.includes('/') ? 'Set' : 'ClusterSet',
  metadata: at(place),
  spec: { clusterSelector: CANARY, ...spec },
})

export const yamlOf = (...objects) =>
  objects.map((object) => (typeof object === 'string' ? object : JSON.stringify(object))).join('\n---\n')

export const source = (place, objects, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { ...at(place), ...metadata },
  data: { 'all.yaml': yamlOf(...objects) },
})

export const service = (place, port = 53) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: at(place),
  spec: { selector: { app: 'dns' }, ports: [{ port }] },
})

export const settings = (place, data = { zone: 'a' }, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { ...at(place), ...metadata },
  data,
})

export const ZONES = source('lib/zones', [service('resolver')])

/** A settled fleet, with short ways to ask about it. Each way to change it settles again. */
export function fleet(objects, { policy = {}, ...options } = {}) {
  const home = simulate(addonsPolicy(policy), objects, { impliedClusters: true, ...options })
  const summary = (name = 'dns', place = 'north/oslo') =>
    home.get(ClusterSummary, { namespace: at(place).namespace, name: `${name}-sveltos-${at(place).name}` })
  const names = (objects) => objects.map(({ metadata }) => metadata.name)
  function act(change) {
    const start = home.steps.length
    change()
    home.settle()
    return home.steps.slice(start)
  }
  const edit = (kind, place, recipe, where = home) =>
    act(() => where.edit(kind, at(place), (draft) => void recipe(draft)))
  return {
    home,
    oslo: home.on('north/oslo'),
    start() {
      home.settle()
      return this
    },
    act,
    edit,
    summary,
    feature: (name?, place?) => summary(name, place)?.status?.featureSummaries?.[0],
    summaries: () => names(home.list(ClusterSummary)),
    services: (place = 'north/oslo') =>
      names(home.on(place).list(Service, { namespace: 'default' })).filter((name) => name !== 'kubernetes'),
    editProfile: (name, spec) => edit(ClusterProfile, name, (draft) => Object.assign(draft.spec, spec)),
    editSource: (place, objects) =>
      edit(ConfigMap, place, (draft) => (draft.data = { 'all.yaml': yamlOf(...objects) })),
    relabel: (place, labels) => edit(SveltosCluster, place, (draft) => (draft.metadata.labels = labels)),
    pause: (place, paused) => edit(SveltosCluster, place, (draft) => (draft.spec.paused = paused)),
    add: (...objects) => act(() => home.load(objects)),
    delete: (object) => act(() => home.delete(object)),
    reach(place, reachable) {
      home.on(place).setReachable(reachable)
      home.advance('1m')
    },
    warnings: () => home.events().map(({ reason, message }) => `${reason}: ${message}`),
  }
}

export const running = (objects, options?) => fleet(objects, options).start()

export const changesIn = (steps) => steps.flatMap(({ changes }) => changes)

/** Such as `Service cache`, in the order of deletion. */
export const deletedIn = (steps) =>
  changesIn(steps).flatMap(({ cluster, before, after }) =>
    cluster && !after ? `${before.kind} ${before.metadata.name}` : [],
  )

export const namesOf = (references) => (references ?? []).map(({ name }) => name)
