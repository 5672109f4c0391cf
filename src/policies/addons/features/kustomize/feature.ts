/** The feature behind `kustomizationRefs`. */
import type { Feature } from '../feature.js'
import { objectFeature } from '../objects/feature.js'
import { kustomizeBuild } from './declarations.js'
import { renderKustomization } from './render.js'

export const kustomize: Feature = {
  ...objectFeature({
    id: 'Kustomize',
    reportField: 'kustomizeResourceReports',
    references: (spec) => spec.kustomizationRefs ?? [],
    render: renderKustomization,
  }),
  reads: [kustomizeBuild],
}
