/** A WebApp owns a Deployment, a Service and a ConfigMap. Its Pods roll when its settings or its Secret change. */
import * as t from 'io-ts'
import {
  Conditions,
  ConfigMap,
  childName,
  Deployment,
  defineController,
  defineKind,
  digestOf,
  Integer,
  isRolledOut,
  type ObjectOf,
  ownChildren,
  Secret,
  Service,
  setCondition,
  withDefault,
  withSchema,
} from 'kube-reckon'

export const WebApp = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'WebApp',
  scope: 'Namespaced',
  spec: t.type({
    image: withSchema(t.string, { minLength: 1 }),
    replicas: withDefault(withSchema(Integer, { minimum: 0 }), 1),
    greeting: withDefault(t.string, 'Hello'),
    secretName: withSchema(t.string, { minLength: 1 }),
  }),
  status: t.partial({ conditions: Conditions }),
})
type WebApp = ObjectOf<typeof WebApp>

export const SETTINGS = 'example.dev/settings'
const WANTED = 'example.dev/wanted'

/** A WebApp's own name may have dots or a leading digit, which a Service's may not. */
export const placeOfParts = ({ metadata }: WebApp) => ({
  namespace: metadata.namespace,
  name: childName('web', metadata.name),
})

export default defineController({
  name: 'web-apps',
  for: WebApp,
  reads: [ConfigMap, Deployment, Service, { kind: Secret, byName: true }],
  writes: [
    [WebApp, 'status'],
    [ConfigMap, 'apply', 'delete'],
    [Deployment, 'apply', 'delete'],
    [Service, 'apply', 'delete'],
  ],
  reconcile({ object, now, view }) {
    const { metadata, spec } = object
    const ready = (status: boolean, reason: string) => setCondition(object, now, { type: 'Ready', status, reason })

    const secret = view.get(Secret, { namespace: metadata.namespace, name: spec.secretName })
    // Pods that run are left alone, since new ones could not start.
    if (!secret) return [ready(false, 'SecretMissing')]

    // With the uid, equal passwords in two apps do not show as equal digests.
    const settings = digestOf({ uid: metadata.uid, secret: secret.data, greeting: spec.greeting })
    const running = view.get(Deployment, placeOfParts(object))
    // Until the apply below has landed, a finished rollout is that of an earlier spec.
    const isCurrent = running?.metadata.annotations?.[WANTED] === digestOf([spec, settings])
    return [
      isCurrent && isRolledOut(running) ? ready(true, 'RolledOut') : ready(false, 'RollingOut'),
      ...ownChildren(view, object, [ConfigMap, Service, Deployment], partsOf(object, settings)),
    ]
  },
})

function partsOf(app: WebApp, settings: string) {
  const { image, replicas, greeting, secretName } = app.spec
  const metadata = placeOfParts(app)
  const labels = { 'example.dev/web-app': metadata.name }
  const envFrom = [{ configMapRef: { name: metadata.name } }, { secretRef: { name: secretName } }]
  const template = {
    metadata: { labels, annotations: { [SETTINGS]: settings } },
    spec: { containers: [{ name: 'web', image, envFrom }] },
  }
  return [
    ConfigMap.make({ metadata, data: { GREETING: greeting } }),
    Service.make({ metadata, spec: { selector: labels, ports: [{ port: 80, targetPort: 8080 }] } }),
    Deployment.make({
      metadata: { ...metadata, annotations: { [WANTED]: digestOf([app.spec, settings]) } },
      spec: { replicas, selector: { matchLabels: labels }, template },
    }),
  ]
}
