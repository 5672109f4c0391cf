import * as E from 'fp-ts/lib/Either.js'
import {
  anyKind,
  type Connection,
  type Controller,
  type Derived,
  defineController,
  defineDerived,
  type Effect,
  emitEvent,
  fail,
  isTerminating,
  patch,
  type RawObject,
  type TypeRef,
  untypedKind,
  type View,
  type Watch,
} from '../../index.js'
import { type Compiled, compileConfig, type Rule, sameType } from './config.js'
import { UsageServiceConfig } from './kinds.js'

/** The last good config, with the kinds that it added and dropped. Undefined, which holds everything, until then. */
export type Settings = (Compiled & { readonly added: TypeRef[]; readonly dropped: TypeRef[] }) | undefined

type ConfigWatch = Watch<RawObject> & { readonly name: string }

const OPERATION = 'openmcp.cloud/operation'

const operationOf = (config: RawObject): string | undefined => config.metadata.annotations?.[OPERATION]

/** Untyped, so that a config that does not decode can still be given an event. */
export const watchConfig = (name: string, connection: Connection | undefined): ConfigWatch => ({
  kind: untypedKind(UsageServiceConfig),
  name,
  connection,
})

/** Undefined when the settings should stay as they are. */
function load(config: RawObject | undefined): Compiled | undefined {
  if (config && operationOf(config) === 'ignore') return undefined
  if (!config || isTerminating(config)) return { rules: [], retention: {} }
  return E.getOrElseW(() => undefined)(compileConfig(config))
}

const typesOnlyIn = (one: Compiled | undefined, other: Compiled | undefined): TypeRef[] =>
  (one?.rules ?? []).map(({ type }) => type).filter((type) => !other?.rules.some((rule) => sameType(rule.type, type)))

export const defineSettings = (watch: ConfigWatch): Derived<Settings> =>
  defineDerived<Settings>({
    name: 'usage/settings',
    reads: [watch],
    derive({ view, previous }) {
      // Metering goes on while the config's cluster is out of reach.
      const config = view.on(watch.connection).tryGet(watch.kind, watch.name)
      const next = (E.isRight(config) ? load(config.right) : undefined) ?? previous
      return next && { ...next, added: typesOnlyIn(next, previous), dropped: typesOnlyIn(previous, next) }
    },
  })

const tell = (config: RawObject, type: 'Normal' | 'Warning', reason: string, message: string): Effect =>
  emitEvent(config, type, reason, message, { action: 'Reconcile' })

const describeType = ({ apiVersion, kind }: TypeRef): string => `${kind} (${apiVersion})`

function warnAbout({ type, needsNamespace }: Rule, config: RawObject, metered: View): Effect[] {
  const served = metered.tryServed(untypedKind(type))
  const warn = (reason: string, problem: string) => [
    tell(config, 'Warning', reason, `${describeType(type)} ${problem}`),
  ]
  if (E.isLeft(served)) return warn('KindUnreadable', `cannot be read: ${served.left.message}`)
  if (!served.right) return warn('KindNotServed', 'is not served. Metering starts once it is.')
  if (served.right.namespaced || !needsNamespace) return []
  return warn(
    'KindHasNoNamespace',
    'is cluster-scoped: .namespace traits are null, a namespace filter matches nothing.',
  )
}

const announce = (config: RawObject, settings: NonNullable<Settings>, metered: View): Effect[] => [
  ...settings.added.map((type) => tell(config, 'Normal', 'WatchStarted', `Now metering ${describeType(type)}`)),
  ...settings.dropped.map((type) => tell(config, 'Normal', 'WatchStopped', `No longer metering ${describeType(type)}`)),
  ...settings.rules.flatMap((rule) => warnAbout(rule, config, metered)),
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

/** Tells the config's author what became of it. */
export const defineConfigController = (
  watch: ConfigWatch,
  settings: Derived<Settings>,
  recordsCluster: Connection | undefined,
): Controller =>
  defineController({
    name: 'usage-config',
    for: watch,
    reads: [settings, { kind: anyKind, connection: recordsCluster }],
    writes: [[{ kind: watch.kind, connection: watch.connection }, 'patch']],
    reconcile({ object: config, view }) {
      if (isTerminating(config) || operationOf(config) === 'ignore') return []
      const compiled = compileConfig(config)
      if (E.isLeft(compiled)) return [acknowledge(config), ...refuse(config, compiled.left)]
      const loaded = view.derived(settings)
      return loaded ? [...announce(config, loaded, view.on(recordsCluster)), acknowledge(config)] : []
    },
  })
