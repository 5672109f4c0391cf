import type { FeatureId } from '../kinds/shared.js'
import type { Feature, Pass } from './feature.js'
import { Problem } from './problem.js'

export const unsupported = (what: string): Problem => new Problem(`${what} is not supported`, 'FailedNonRetriable')

/** Deploying without one of these would deploy something other than what was asked for. */
export function refuseUnsupportedFields({ spec }: Pass, id: FeatureId): void {
  if (spec.validateHealths?.some(({ featureID }) => featureID === id)) throw unsupported('The field validateHealths')
  if (spec.reloader) throw unsupported('The field reloader')
}

/** Shows in status, and touches nothing. */
export function unsupportedFeature(id: FeatureId, field: string): Feature {
  const refuse = (): never => {
    throw unsupported(`The field ${field}`)
  }
  return {
    id,
    deploy: refuse,
    preview: refuse,
    withdraw: () => ({ before: { status: 'Removed', kinds: [] } }),
    list: () => ({}),
  }
}
