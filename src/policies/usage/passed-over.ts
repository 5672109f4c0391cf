/**
 * An object that counts and has no record was either created while no operator looked, and is back-dated, or was there
 * without counting, and is not. For a process that has not seen it before, its creation time tells the two apart.
 */
import * as E from 'fp-ts/lib/Either.js'
import {
  anyKind,
  type Connection,
  type Controller,
  createdAt,
  type Derived,
  defineController,
  defineDerived,
  fieldOf,
  formatTime,
  isJsonObject,
  MINUTE,
  metadataOf,
  parseJson,
  parseTime,
  patch,
  type RawObject,
  type ReadFailure,
  remember,
  requeueAt,
  type TypeRef,
  untypedKind,
  type View,
} from '../../index.js'
import { type Rule, sameType } from './config.js'
import { refOfIdentity } from './identity.js'
import { ResourceUsage } from './kinds.js'
import { selectedBy } from './observe.js'
import { type ConfigWatch, isHeeded, type Settings } from './settings.js'

/** On the config, as JSON: for each kind, when the newest object that was seen outside its selectors was created. */
const PASSED_OVER = 'kube-reckon/passed-over'

const NEVER = Number.NEGATIVE_INFINITY

export const typeKey = ({ apiVersion, kind }: TypeRef): string => `${apiVersion}/${kind}`

const marksOf = (config: RawObject | undefined) => parseJson(config?.metadata.annotations?.[PASSED_OVER] ?? '{}')

function markOf(config: RawObject | undefined, type: TypeRef): number {
  const mark = fieldOf(marksOf(config), typeKey(type))
  return (typeof mark === 'string' ? parseTime(mark) : undefined) ?? NEVER
}

function newestCreation(
  cluster: View,
  type: TypeRef,
  isWanted: (object: RawObject) => boolean = () => true,
): E.Either<ReadFailure, number> {
  const listing = cluster.tryList(metadataOf(untypedKind(type)), {}, ({ apiVersion, kind, metadata }) => {
    const { name, namespace, labels, creationTimestamp } = metadata
    return { apiVersion, kind, metadata: { name, namespace, labels, creationTimestamp } }
  })
  if (E.isLeft(listing)) return listing
  return E.right(
    listing.right.items.filter(isWanted).reduce((newest, each) => Math.max(newest, createdAt(each)), NEVER),
  )
}

function hasRecords(cluster: View, type: TypeRef): boolean {
  const listing = cluster.tryList(ResourceUsage, {}, ({ spec }) => sameType(refOfIdentity(spec.resource), type))
  return E.isRight(listing) && listing.right.items.includes(true)
}

/** By `typeKey`: an object that was created up to this time is not back-dated when it is first seen. */
export type Horizons = Derived<Readonly<Record<string, number>>>

/** A kind's horizon is fixed when it is first metered in this process, and nothing is read for it after that. */
export const defineHorizons = (watch: ConfigWatch, settings: Settings, connection: Connection | undefined): Horizons =>
  defineDerived({
    name: 'usage/horizons',
    reads: [settings, watch, { kind: ResourceUsage, connection }, { kind: anyKind, connection }],
    needsAllObjects: true,
    derive({ view, previous }) {
      const cluster = view.on(connection)
      const { rules = [], fromStart = [] } = view.derived(settings) ?? {}

      function horizonOf(type: TypeRef): E.Either<ReadFailure, number> {
        if (!fromStart.some((other) => sameType(other, type))) return newestCreation(cluster, type)
        const config = E.getOrElseW(() => undefined)(view.on(watch.connection).tryGet(watch.kind, watch.name))
        const mark = markOf(config, type)
        // Nothing shows that the kind was ever metered, so an edit may have added it while no operator ran.
        const mayBeNew = mark === NEVER && (config?.metadata.generation ?? 1) > 1 && !hasRecords(cluster, type)
        return mayBeNew ? newestCreation(cluster, type) : E.right(mark)
      }

      return Object.fromEntries(
        rules.flatMap(({ type }) => {
          const known = previous?.[typeKey(type)]
          const horizon = known === undefined ? horizonOf(type) : E.right(known)
          return E.isRight(horizon) ? [[typeKey(type), horizon.right]] : []
        }),
      )
    },
  })

const hasSelectors = ({ selector, namespaceFilter }: Rule): boolean =>
  namespaceFilter !== undefined || Object.keys(selector).length > 0

/** The kinds for which an object that is newer than the config's mark lies outside the selectors, with the new marks. */
const newMarks = (config: RawObject, rules: readonly Rule[], cluster: View): [string, string][] =>
  rules.filter(hasSelectors).flatMap((rule) => {
    const mark = markOf(config, rule.type)
    const isSelected = selectedBy(cluster, rule)
    const isNews = (object: RawObject) => createdAt(object) > mark && !isSelected(object)
    const newest = E.getOrElse(() => NEVER)(newestCreation(cluster, rule.type, isNews))
    return newest > mark ? [[typeKey(rule.type), formatTime(newest)]] : []
  })

/** Keeps the annotation up to date for the next process. This one has what each key remembers to go by. */
export const defineMarksController = (
  watch: ConfigWatch,
  settings: Settings,
  horizons: Horizons,
  connection: Connection | undefined,
): Controller =>
  defineController({
    name: 'usage-passed-over',
    for: watch,
    reads: [settings, horizons, { kind: anyKind, connection }],
    writes: [[{ kind: watch.kind, connection: watch.connection }, 'patch']],
    reconcile({ object: config, view, now, remembered }) {
      // The horizons must be fixed before this process moves the marks that they come from.
      view.derived(horizons, () => true)
      const rules = isHeeded(config) ? view.derived(settings, (loaded) => loaded?.rules) : undefined
      if (!rules?.some(hasSelectors)) return []

      // Going through every object for each one that is created would be quadratic, so it is done once a minute.
      const listedAt = typeof remembered === 'number' ? remembered : NEVER
      if (now < listedAt + MINUTE) return [requeueAt(listedAt + MINUTE)]

      const added = newMarks(config, rules, view.on(connection))
      if (added.length === 0) return [remember(now)]
      const marks = marksOf(config)
      const text = JSON.stringify({ ...(isJsonObject(marks) && marks), ...Object.fromEntries(added) })
      return [
        remember(now),
        patch(config, ({ metadata }) => {
          metadata.annotations = { ...metadata.annotations, [PASSED_OVER]: text }
        }),
      ]
    },
  })
