/** The controllers that tell a config's author what became of it. Metering depends on neither. */
import * as E from 'fp-ts/lib/Either.js'
import {
  anyKind,
  type Connection,
  type Controller,
  defineController,
  type Effect,
  emitEvent,
  fail,
  isTerminating,
  patch,
  type RawObject,
  type TypeRef,
  untypedKind,
  type View,
} from '../../index.js'
import { compileConfig, type Rule } from './config.js'
import { type ConfigWatch, type Loaded, OPERATION, operationOf, type Settings } from './settings.js'

const isHeeded = (config: RawObject): boolean => !isTerminating(config) && operationOf(config) !== 'ignore'

const tell = (config: RawObject, type: 'Normal' | 'Warning', reason: string, message: string): Effect =>
  emitEvent(config, type, reason, message, { action: 'Reconcile' })

const describeType = ({ apiVersion, kind }: TypeRef): string => `${kind} (${apiVersion})`

const announce = (config: RawObject, { added, dropped }: Loaded): Effect[] => [
  ...added.map((type) => tell(config, 'Normal', 'WatchStarted', `Now metering ${describeType(type)}`)),
  ...dropped.map((type) => tell(config, 'Normal', 'WatchStopped', `No longer metering ${describeType(type)}`)),
  tell(config, 'Normal', 'ReconcileSuccess', 'The config is in effect'),
]

const refuse = (config: RawObject, problem: string): Effect[] => [
  tell(config, 'Warning', 'ReconcileError', problem),
  fail(problem, { terminal: true }),
]

const acknowledge = (config: RawObject): Effect =>
  patch(config, ({ metadata }) => {
    if (operationOf(config) === 'reconcile') delete metadata.annotations?.[OPERATION]
  })

export const defineConfigController = (watch: ConfigWatch, settings: Settings): Controller =>
  defineController({
    name: 'usage-config',
    for: watch,
    reads: [settings],
    writes: [[{ kind: watch.kind, connection: watch.connection }, 'patch']],
    reconcile({ object: config, view }) {
      if (!isHeeded(config)) return []
      const compiled = compileConfig(config)
      if (E.isLeft(compiled)) return [acknowledge(config), ...refuse(config, compiled.left)]
      const loaded = view.derived(settings)
      return loaded ? [...announce(config, loaded), acknowledge(config)] : []
    },
  })

function warnAbout({ type, needsNamespace }: Rule, config: RawObject, cluster: View): Effect[] {
  const warn = (reason: string, problem: string) => [
    tell(config, 'Warning', reason, `${describeType(type)} ${problem}`),
  ]
  const served = cluster.tryServed(untypedKind(type))
  // An outage passes by itself, and the engine reports it.
  if (E.isLeft(served)) return served.left.reason === 'Forbidden' ? warn('KindForbidden', 'may not be listed') : []
  if (!served.right) return warn('KindNotServed', 'is not served, and will be metered once it is')
  if (served.right.namespaced || !needsNamespace) return []
  return warn('KindHasNoNamespace', 'is cluster-scoped: .namespace traits are null, a namespace filter matches nothing')
}

/** A controller of its own, so that a change in what the cluster serves does not announce the config again. */
export const defineKindsController = (
  watch: ConfigWatch,
  settings: Settings,
  recordsCluster: Connection | undefined,
): Controller =>
  defineController({
    name: 'usage-kinds',
    for: watch,
    reads: [settings, { kind: anyKind, connection: recordsCluster }],
    reconcile({ object: config, view }) {
      const rules = isHeeded(config) ? view.derived(settings, (loaded) => loaded?.rules) : undefined
      return rules?.flatMap((rule) => warnAbout(rule, config, view.on(recordsCluster))) ?? []
    },
  })
