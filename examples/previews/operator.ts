import * as t from 'io-ts'
import {
  confirmReads,
  createdAt,
  Duration,
  defineController,
  defineKind,
  emitEvent,
  Namespace,
  patchStatus,
  remove,
  requeueAt,
} from 'kube-reckon'

export const Preview = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'Preview',
  scope: 'Namespaced',
  spec: t.type({ ttl: Duration }),
  status: t.partial({ phase: t.string }),
})

export default defineController({
  name: 'expire-previews',
  for: Preview,
  reads: [Namespace],
  writes: [[Preview, 'delete', 'status']],
  reconcile: ({ object, now, view }) => {
    if (view.get(Namespace, object.metadata.namespace)?.metadata.labels?.pinned) return []
    const deadline = createdAt(object) + object.spec.ttl
    return now >= deadline
      ? [confirmReads(), remove(object), emitEvent(object, 'Normal', 'Expired', 'Its time ran out')]
      : [patchStatus(object, () => ({ phase: 'Active' })), requeueAt(deadline)]
  },
})
