/** Gives each object labelled `adopt-by` to the ServiceAccount of that name, which the controller only reads. */
import {
  ConfigMap,
  create,
  defineController,
  defineOperator,
  Endpoints,
  Lease,
  ownerReferenceTo,
  patch,
  ServiceAccount,
} from 'kube-reckon'

const selector = { matchExpressions: [{ key: 'adopt-by', operator: 'Exists' }] }

const adopter = (kind, writes, andThen = (_metadata) => []) =>
  defineController({
    name: `adopt-${kind.kind}`,
    for: { kind, selector },
    reads: [ServiceAccount],
    writes,
    reconcile({ object, view }) {
      const { namespace, name, labels, ownerReferences } = object.metadata
      const parent = view.get(ServiceAccount, { namespace, name: labels['adopt-by'] })
      if (ownerReferences || !parent) return []
      const owners = [ownerReferenceTo(parent)]
      return [
        patch(object, ({ metadata }) => {
          metadata.ownerReferences = owners
        }),
        ...andThen({ namespace, name, ownerReferences: owners }),
      ]
    },
  })

export default defineOperator({
  name: 'adopter',
  controllers: [
    adopter(
      ConfigMap,
      [
        [ConfigMap, 'patch', 'delete'],
        [Lease, 'create'],
      ],
      (metadata) => [create(Lease.make({ metadata, spec: {} }))],
    ),
    adopter(Endpoints, [[Endpoints, 'patch']]),
  ],
})
