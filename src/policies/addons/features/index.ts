import type { Feature } from './feature.js'
import { helm } from './helm/feature.js'
import { kustomizationRefs } from './kustomize/source.js'
import { objectFeature } from './objects/feature.js'
import { policyRefs } from './resources.js'

export const FEATURES: readonly Feature[] = [objectFeature(policyRefs), helm, objectFeature(kustomizationRefs)]
