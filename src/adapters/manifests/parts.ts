/** In the order in which they can be applied. */
export const MANIFEST_PARTS = ['namespace', 'crds', 'rbac', 'deployment'] as const

export type ManifestPart = (typeof MANIFEST_PARTS)[number]
