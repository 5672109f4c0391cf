import * as t from 'io-ts'
import { ConfigMap, create, defineController, defineKind, patchStatus } from 'kube-reckon'

export const Ticket = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'Ticket',
  scope: 'Namespaced',
  spec: t.type({}),
  status: t.partial({ done: t.boolean }),
})

/** A receipt's name is generated, so nothing on the server would stop a second one. */
export default defineController({
  name: 'tickets',
  for: Ticket,
  reads: [ConfigMap],
  writes: [
    [Ticket, 'status'],
    [ConfigMap, 'create'],
  ],
  reconcile({ object, view }) {
    const { namespace, name } = object.metadata
    const labels = { ticket: name }
    return view.list(ConfigMap, { namespace, selector: { matchLabels: labels } }).length > 0
      ? [patchStatus(object, () => ({ done: true }))]
      : [create(ConfigMap.make({ metadata: { namespace, generateName: 'receipt-', labels } }))]
  },
})
