import type { FeatureId } from '../kinds/shared.js'
import type { Feature } from './feature.js'
import { Problem } from './problem.js'

export const unsupported = (what: string): Problem => new Problem(`${what} is not supported`, 'FailedNonRetriable')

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
