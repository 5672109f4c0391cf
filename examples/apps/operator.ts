import * as t from 'io-ts'
import {
  Conditions,
  ConfigMap,
  defineController,
  defineKind,
  emitEvent,
  ownChildren,
  setCondition,
  withFinalizer,
} from 'kube-reckon'

export const App = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'App',
  scope: 'Namespaced',
  spec: t.type({ parts: t.array(t.string) }),
  status: t.partial({ conditions: Conditions }),
})

export default defineController({
  name: 'apps',
  for: App,
  reads: [ConfigMap],
  writes: [
    [App, 'status', 'finalizer'],
    [ConfigMap, 'apply', 'delete'],
  ],
  reconcile({ object, now, view }) {
    const { namespace, name } = object.metadata
    const parts = object.spec.parts.map((part) =>
      ConfigMap.make({ metadata: { namespace, name: `${name}-${part}` }, data: { part } }),
    )
    return withFinalizer(object, 'example.dev/apps', {
      keep: () => [
        ...ownChildren(view, object, [ConfigMap], parts),
        setCondition(object, now, { type: 'Ready', status: true, reason: 'Applied' }),
      ],
      cleanUp: () => [emitEvent(object, 'Normal', 'Retired', 'Its parts go with it')],
    })
  },
})
