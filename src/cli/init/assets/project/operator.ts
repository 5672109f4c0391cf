import * as t from 'io-ts'
import { Conditions, ConfigMap, defineController, defineKind, ownChildren, setCondition } from 'kube-reckon'

// One definition gives the TypeScript type, the decoder and the CRD.
export const Greeting = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'Greeting',
  scope: 'Namespaced',
  spec: t.type({ audience: t.string }),
  status: t.partial({ conditions: Conditions }),
})

export default defineController({
  name: 'greetings',
  for: Greeting,
  // These bound the cache and the RBAC.
  reads: [ConfigMap],
  writes: [
    [Greeting, 'status'],
    [ConfigMap, 'apply', 'delete'],
  ],
  // It only decides: Reckon carries the effects out, and runs it again when anything that it read has changed.
  reconcile({ object, now, view }) {
    const { namespace, name } = object.metadata
    const message = ConfigMap.make({
      metadata: { namespace, name },
      data: { message: `Hello, ${object.spec.audience}!` },
    })
    return [
      ...ownChildren(view, object, [ConfigMap], [message]),
      setCondition(object, now, { type: 'Ready', status: true, reason: 'Published' }),
    ]
  },
})
