// What kube-controller-manager's root-ca-certificate-publisher-controller does.
import { readFileSync } from 'node:fs'
import { ConfigMap, create, defineController, isTerminating, Namespace, patch } from 'kube-reckon'

export const NAME = 'kube-root-ca.crt'

/** As long as the description that the Go controller writes. */
const annotations = { 'kubernetes.io/description': 'The CA bundle of this cluster. '.repeat(9) }

export const bundleIn = (namespace, certificate) => ({
  metadata: { namespace, name: NAME, annotations },
  data: { 'ca.crt': certificate },
})

const certificate = process.env.CA_FILE && readFileSync(process.env.CA_FILE, 'utf8')

export default defineController({
  name: 'publish-ca',
  for: Namespace,
  reads: [ConfigMap],
  writes: [[ConfigMap, 'create', 'patch']],
  reconcile: ({ object, view }) => {
    if (isTerminating(object)) return []
    const wanted = bundleIn(object.metadata.name, certificate)
    const found = view.get(ConfigMap, wanted.metadata)
    if (found === undefined) return [create(ConfigMap.make(wanted))]
    if (found.data?.['ca.crt'] === certificate) return []
    return [
      patch(found, (draft) => {
        draft.data = wanted.data
      }),
    ]
  },
})
