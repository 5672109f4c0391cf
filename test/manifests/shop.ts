/** An operator with one of each kind of declaration. */
import * as t from 'io-ts'
import {
  anyKind,
  ConfigMap,
  Deployment,
  defineController,
  defineDerived,
  defineKind,
  defineOperator,
  Integer,
  Namespace,
  Secret,
  scaleOf,
} from 'kube-reckon'

export const Shop = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'Shop',
  scope: 'Namespaced',
  spec: t.type({ size: Integer, open: t.keyof({ yes: null, no: null, on: null }) }),
  status: t.partial({ phase: t.string }),
})

const settings = defineDerived({
  name: 'settings',
  reads: [{ kind: Secret, namespace: 'default', name: 'licence' }],
  derive: () => null,
})

const shops = defineController({
  name: 'shops',
  for: Shop,
  reads: [
    Deployment,
    settings,
    scaleOf,
    { kind: ConfigMap, namespace: 'default' },
    { kind: Namespace, name: 'default' },
  ],
  writes: [
    [Shop, 'status', 'finalizer'],
    [Deployment, 'apply', 'scale', 'delete'],
    [ConfigMap, 'patch'],
  ],
  reconcile: () => [],
})

export const sweeper = defineController({
  name: 'sweeper',
  for: Shop,
  reads: [anyKind],
  writes: [[anyKind, 'status', 'delete']],
  reconcile: () => [],
})

export default defineOperator({ name: 'shop', controllers: [shops] })
