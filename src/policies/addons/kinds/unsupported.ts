import type { Json } from '../../../index.js'

/**
 * Unsupported fields that current Sveltos's CRDs fill in. Each is refused unless it has this value, at which it asks
 * for nothing. A field that is neither here nor in a codec is always refused.
 */
export const UNSUPPORTED = new Map<string, Json>([
  ['continueOnError', false],
  ['helmCharts.options.installOptions.recoverAfterConsecutiveFailures', 5],
  ['helmCharts.options.installOptions.takeOwnership', false],
  ['helmCharts.options.passCredentialsAll', false],
  ['helmCharts.options.runTests', false],
  ['helmCharts.options.upgradeOptions.takeOwnership', false],
  ['helmCharts.valuesFrom.optional', false],
  ['kustomizationRefs.force', false],
  ['kustomizationRefs.skipNamespaceCreation', false],
  ['kustomizationRefs.tier', 100],
  ['policyRefs.force', false],
  ['policyRefs.skipNamespaceCreation', false],
  ['policyRefs.tier', 100],
  ['pullMode', false],
  ['templateResourceRefs.ignoreStatusChanges', false],
])
