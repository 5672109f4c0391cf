import { ServiceAccount } from '../../core/kinds/builtin/core.js'
import { ClusterRole, ClusterRoleBinding, Role, RoleBinding } from '../../core/kinds/builtin/rbac.js'
import { covers, type Permission, resourcePath } from '../../core/permissions/access.js'
import { compareText } from '../../effects/json.js'
import type { KubeObject } from '../../effects/reference.js'
import type { Installation } from './installation.js'

type Rule = { apiGroups: string[]; resources: string[]; resourceNames?: string[]; verbs: string[] }

/** Sorted by key, so that the output does not depend on the order of declarations. */
function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>()
  for (const item of items) {
    const group = groups.get(keyOf(item))
    if (group) group.push(item)
    else groups.set(keyOf(item), [item])
  }
  return [...groups].sort(([left], [right]) => compareText(left, right)).map(([, group]) => group)
}

/** A wildcard subsumes no named resource, so that an installer can replace it without losing another rule. */
const subsumes = (wide: Permission, narrow: Permission): boolean =>
  resourcePath(wide) === resourcePath(narrow) && covers(wide, narrow)

const withoutOverlap = (permissions: readonly Permission[]): Permission[] =>
  permissions.reduce<Permission[]>(
    (kept, next) =>
      kept.some((earlier) => subsumes(earlier, next))
        ? kept
        : [...kept.filter((earlier) => !subsumes(next, earlier)), next],
    [],
  )

function rulesOf(permissions: readonly Permission[]): Rule[] {
  const byResource = groupBy(permissions, (each) => `${each.group} ${resourcePath(each)} ${each.name ?? ''}`)
  const rules = byResource.map((same) => ({
    apiGroups: [same[0].group],
    resources: [resourcePath(same[0])],
    resourceNames: same[0].name === undefined ? undefined : [same[0].name],
    verbs: same.map(({ verb }) => verb).sort(),
  }))
  const alike = groupBy(rules, (rule) => `${rule.apiGroups} ${rule.resourceNames ?? ''} ${rule.verbs}`)
  return alike.map((same) => ({ ...same[0], resources: same.flatMap(({ resources }) => resources) }))
}

function roleAndBinding(installation: Installation, namespace: string | undefined, rules: Rule[]): KubeObject[] {
  // With its namespace in it, the name clashes neither with a second installation nor with a role such as `view`.
  const name = `${installation.namespace}:${installation.name}`
  const metadata = { name, labels: installation.labels }
  const subjects = [{ kind: 'ServiceAccount', name: installation.name, namespace: installation.namespace } as const]
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', name }
  if (namespace === undefined) {
    return [
      ClusterRole.make({ metadata, rules }),
      ClusterRoleBinding.make({ metadata, roleRef: { ...roleRef, kind: 'ClusterRole' }, subjects }),
    ]
  }
  return [
    Role.make({ metadata: { ...metadata, namespace }, rules }),
    RoleBinding.make({ metadata: { ...metadata, namespace }, roleRef: { ...roleRef, kind: 'Role' }, subjects }),
  ]
}

/** The ServiceAccount, with a role and a binding for the cluster and for each namespace in which it needs more. */
export function rbacOf(installation: Installation): KubeObject[] {
  const { name, namespace, labels, permissions } = installation
  const byPlace = groupBy(withoutOverlap(permissions), (permission) => permission.namespace ?? '')
  return [
    ServiceAccount.make({ metadata: { name, namespace, labels } }),
    ...byPlace.flatMap((here) => roleAndBinding(installation, here[0].namespace, rulesOf(here))),
  ]
}
