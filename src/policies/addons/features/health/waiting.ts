/** The schema has no status for a feature that is applied but not yet healthy, so the start of its message tells. */
import type { FeatureId } from '../../kinds/shared.js'
import type { ProfileSpec } from '../../kinds/spec.js'
import type { FeatureEntry } from '../../kinds/summaries.js'
import type { HealthCheck } from './check.js'

export const CHECK = 'Health check'

export const NOT_CHECKED_YET = `${CHECK}s have not run yet`

export const checksOf = ({ validateHealths = [] }: ProfileSpec, id: FeatureId): HealthCheck[] =>
  validateHealths.filter(({ featureID }) => featureID === id)

export const awaitsHealth = ({ failureMessage = '' }: FeatureEntry): boolean => failureMessage.startsWith(CHECK)
