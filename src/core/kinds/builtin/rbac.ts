import type { LabelSelector } from '../../selectors.js'
import { defineKind } from '../kind.js'
import { clusterScoped, namespaced, type Open, trusted } from './shared.js'

const group = 'rbac.authorization.k8s.io'

type Rules = {
  rules?:
    | Open<{
        verbs: string[]
        apiGroups?: string[]
        resources?: string[]
        resourceNames?: string[]
        nonResourceURLs?: string[]
      }>[]
    | null
}

type Binding = {
  roleRef: Open<{ apiGroup?: string; kind: 'Role' | 'ClusterRole'; name: string }>
  subjects?: Open<{ apiGroup?: string; kind: 'ServiceAccount' | 'User' | 'Group'; name: string; namespace?: string }>[]
}

export const Role = defineKind({ ...namespaced, group, kind: 'Role', fields: trusted<Rules>() })

export const ClusterRole = defineKind({
  ...clusterScoped,
  group,
  kind: 'ClusterRole',
  fields: trusted<Rules & { aggregationRule?: Open<{ clusterRoleSelectors?: LabelSelector[] }> }>(),
})

export const RoleBinding = defineKind({ ...namespaced, group, kind: 'RoleBinding', fields: trusted<Binding>() })

export const ClusterRoleBinding = defineKind({
  ...clusterScoped,
  group,
  kind: 'ClusterRoleBinding',
  fields: trusted<Binding>(),
})
