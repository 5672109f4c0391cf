import type { Feature } from './feature.js'
import { helm } from './helm/feature.js'
import { kustomize } from './kustomize/feature.js'
import { resources } from './resources.js'

export const FEATURES: readonly Feature[] = [resources, helm, kustomize]
