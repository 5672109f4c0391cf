import {
  type Connection,
  type Controller,
  defineKeyedController,
  defineOperator,
  fail,
  keysFrom,
  keysOfKinds,
  type Operator,
  untypedKind,
} from '../../index.js'
import { collect } from './collect.js'
import { sameType } from './config.js'
import { defineConfigController, defineKindsController } from './feedback.js'
import { byIdentity, identityKey, identityOf, refOfIdentity } from './identity.js'
import { ResourceUsage, UsageServiceConfig } from './kinds.js'
import { trackedKinds } from './kinds-in-use.js'
import { meter } from './meter.js'
import { observe } from './observe.js'
import { defineSettings, type Settings, watchConfig } from './settings.js'
import { toMinute } from './time.js'

export type UsageOptions = {
  /** The name of the one UsageServiceConfig that counts. By default `usage`. */
  readonly providerName?: string
  /** Where the config is. By default the home cluster. */
  readonly configCluster?: Connection
  /** Where the metered objects, their namespaces and the records are. By default the home cluster. */
  readonly recordsCluster?: Connection
}

/** One key per identity: each object of a configured kind, and whatever a record is about, even if it is gone. */
const defineMeterController = (settings: Settings, connection: Connection | undefined): Controller =>
  defineKeyedController({
    name: 'usage-meter',
    keys: [
      keysOfKinds(settings, (loaded) => loaded?.rules.map(({ type }) => untypedKind(type)) ?? [], { connection }),
      keysFrom({ kind: ResourceUsage, connection }, ({ spec }) => [refOfIdentity(spec.resource, connection)]),
    ],
    writes: [[{ kind: ResourceUsage, connection }, 'create', 'patch', 'status', 'delete']],
    reconcile({ key, now, view }) {
      const own = view.derived(
        settings,
        (loaded) =>
          loaded && { rule: loaded.rules.find(({ type }) => sameType(type, key)), retention: loaded.retention },
      )
      // Without a config to go by, "not loaded yet" would look like "not tracked".
      if (!own) return []

      const cluster = view.on(connection)
      const object = observe(cluster, key, own.rule)
      if (object.state === 'namespace missing') return [fail(`Namespace ${key.namespace} was not found`)]
      const records = cluster.list(ResourceUsage, { index: [byIdentity, identityKey(identityOf(key))] })

      // In this order, the latest record is never collected before its successor exists.
      return [...meter({ key, now: toMinute(now), object, records }), ...collect(records, own.retention, now)]
    },
  })

/** Records when each object of the configured kinds existed, and what its traits were meanwhile. */
export function usagePolicy({ providerName = 'usage', configCluster, recordsCluster }: UsageOptions = {}): Operator {
  const config = watchConfig(providerName, configCluster)
  const settings = defineSettings(config)
  return defineOperator({
    name: 'usage',
    needsAllObjects: true,
    kinds: [UsageServiceConfig],
    kindsInUse: trackedKinds(providerName),
    controllers: [
      defineConfigController(config, settings),
      defineKindsController(config, settings, recordsCluster),
      defineMeterController(settings, recordsCluster),
    ],
  })
}
