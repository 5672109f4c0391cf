import { annotationOf, CLUSTER } from '../../adapters/plan/annotations.js'
import type { Operator } from '../../core/definitions/operator.js'
import { fieldOf, type JsonObject } from '../../effects/json.js'
import { inCluster } from '../../effects/reference.js'
import { UsageServiceConfig, usagePolicy } from '../../policies/usage/index.js'
import { warn } from '../output.js'

type Known = { readonly clusters?: readonly string[]; readonly objects?: readonly JsonObject[] }

/** The config is read where a plan's files put it, or else in `platform`. Records are kept in `onboarding`. */
export function loadUsagePolicy(providerName: string, { clusters = [], objects }: Known): Operator {
  const ifKnown = (name: string) => (clusters.includes(name) ? name : undefined)
  const isConfig = ({ kind, metadata }: JsonObject) =>
    kind === UsageServiceConfig.kind && fieldOf(metadata, 'name') === providerName
  const placed = new Set(objects?.filter(isConfig).map((config) => annotationOf(config, CLUSTER)))
  const others = [...placed].filter((cluster) => cluster !== undefined)
  const configCluster = others.length === 1 ? others[0] : ifKnown('platform')
  if (objects && !placed.has(configCluster)) {
    const missing = `${UsageServiceConfig.kind} named ${providerName}${inCluster(configCluster)}`
    warn(`the files have no ${missing}, so nothing is metered. --provider-name names another one.`)
  }
  return usagePolicy({ providerName, configCluster, recordsCluster: ifKnown('onboarding') })
}
