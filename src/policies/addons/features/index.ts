import type { Feature } from './feature.js'
import { kustomize } from './kustomize/feature.js'
import { resources } from './resources.js'
import { unsupportedFeature } from './unsupported.js'

export const FEATURES: readonly Feature[] = [resources, unsupportedFeature('Helm', 'helmCharts'), kustomize]
