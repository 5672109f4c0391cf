/** One pair of handlers, run as webhooks by the real server and in place by the simulator. */
import { serveWebhook } from './webhook.js'

const LABEL = { admission: 'on' }

const tierOf = (object) => object?.metadata.labels?.tier

/** What a handler is told goes into its denial, and so is compared. */
function summary({ operation, kind, resource, subResource, name, dryRun, userInfo, options, object, oldObject }) {
  const outline = (each) =>
    each && [each.kind, each.metadata.generation, !!each.metadata.uid, each.metadata.annotations?.admitted]
  const who = [userInfo.username, ...userInfo.groups]
  const what = [kind.group, kind.version, kind.kind, resource.resource, subResource, name?.replace(/^made-.+/, 'made')]
  return JSON.stringify([
    operation,
    what,
    dryRun,
    who,
    options.kind,
    options.propagationPolicy,
    outline(object),
    outline(oldObject),
  ])
}

const REVIEWS = {
  mutating(request) {
    const { object, operation } = request
    if (tierOf(object) === '') return { allowed: false }
    if (tierOf(object) !== 'web') return { allowed: true }
    return { allowed: true, patch: [{ op: 'add', path: '/metadata/annotations', value: { admitted: operation } }] }
  },
  validating(request) {
    const { object, oldObject, operation } = request
    const message = summary(request)
    if (operation === 'DELETE' && tierOf(oldObject))
      return { allowed: false, status: { code: 409, reason: 'InUse', message } }
    if (tierOf(object) === 'db' || object?.spec?.replicas === 2)
      return { allowed: false, status: { code: 403, reason: 'Forbidden', message } }
    return { allowed: true }
  },
}

export async function installWebhooks(cluster) {
  const webhook = await serveWebhook(cluster, (request, path) => {
    const { patch, ...response } = REVIEWS[path.slice(1).split('.')[0]](request)
    return patch ? { ...response, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) } : response
  })
  for (const phase of Object.keys(REVIEWS)) {
    const entry = webhook.entry(`${phase}.reckon.test`, { operations: ['*'], resources: ['*/*'], scope: 'Namespaced' })
    await cluster.api('POST', `/apis/admissionregistration.k8s.io/v1/${phase}webhookconfigurations`, {
      metadata: { name: phase },
      webhooks: [{ ...entry, namespaceSelector: { matchLabels: LABEL } }],
    })
  }
  return { label: LABEL, close: webhook.close }
}

export function admitAsTheWebhooksDo(simulator) {
  for (const [phase, review] of Object.entries(REVIEWS))
    simulator.admit({ phase, name: `${phase}.reckon.test`, matches: () => true, review })
}
