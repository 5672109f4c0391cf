/** The schema has no status for a feature that is applied but not yet healthy, so its `failureReason` tells. */

import type { Check } from '../../kinds/checks.js'
import type { FeatureId } from '../../kinds/shared.js'
import type { FeatureEntry } from '../../kinds/summaries.js'
import type { State } from '../feature.js'

export const AWAITING_HEALTH = 'AwaitingHealth'

export const NOT_CHECKED_YET: State = {
  status: 'Provisioning',
  reason: AWAITING_HEALTH,
  message: 'Health checks have not run yet',
}

export const checksOf = <Each extends Check>(checks: readonly Each[] | undefined, id: FeatureId): Each[] =>
  (checks ?? []).filter(({ featureID }) => featureID === id)

export const awaitsHealth = ({ failureReason }: FeatureEntry): boolean => failureReason === AWAITING_HEALTH
