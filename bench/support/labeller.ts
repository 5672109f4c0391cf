import { ConfigMap, defineController, patch } from 'kube-reckon'

export default defineController({
  name: 'labeller',
  for: ConfigMap,
  writes: [[ConfigMap, 'patch']],
  reconcile: ({ object }) => [
    patch(object, ({ metadata }) => {
      metadata.labels = { seen: 'yes' }
    }),
  ],
})
