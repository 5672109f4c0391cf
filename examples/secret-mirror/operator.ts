/**
 * A SecretMirror copies one Secret, under the mirror's own name, into every namespace that a selector matches. It is
 * cluster-scoped, since whoever may write one can read any Secret.
 */
import * as t from 'io-ts'
import {
  Conditions,
  controllerOf,
  defineController,
  defineKind,
  isTerminating,
  LabelSelectorCodec,
  Namespace,
  ownChildren,
  Secret,
  setCondition,
} from 'kube-reckon'

export const SecretMirror = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'SecretMirror',
  scope: 'Cluster',
  spec: t.type({ source: t.type({ namespace: t.string, name: t.string }), namespaceSelector: LabelSelectorCodec }),
  status: t.partial({ conditions: Conditions }),
})

export default defineController({
  name: 'secret-mirrors',
  for: SecretMirror,
  reads: [Namespace, Secret],
  writes: [
    [SecretMirror, 'status'],
    [Secret, 'apply', 'delete'],
  ],
  reconcile({ object, now, view }) {
    const { name, uid } = object.metadata
    const ready = (status: boolean, reason: string, message?: string) =>
      setCondition(object, now, { type: 'Ready', status, reason, message })

    const source = view.get(Secret, object.spec.source)
    if (!source) return [...ownChildren(view, object, [Secret], []), ready(false, 'SourceMissing')]

    const copies = []
    const taken = []
    for (const selected of view.list(Namespace, { selector: object.spec.namespaceSelector })) {
      const namespace = selected.metadata.name
      if (isTerminating(selected) || namespace === source.metadata.namespace) continue
      const existing = view.get(Secret, { namespace, name })
      // ownChildren would fail on it and prune nothing, so a namespace that is no longer selected would keep its copy.
      if (existing && controllerOf(existing)?.uid !== uid) taken.push(namespace)
      // A Secret's type cannot change. Left out, the copy is pruned, and the next run makes it anew.
      else if (!existing || existing.type === source.type)
        copies.push(Secret.make({ metadata: { namespace, name }, type: source.type, data: source.data }))
    }
    return [
      ...ownChildren(view, object, [Secret], copies),
      taken.length > 0 ? ready(false, 'NameTaken', `In ${taken.join(', ')}`) : ready(true, 'Mirrored'),
    ]
  },
})
