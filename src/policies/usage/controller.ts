import * as E from 'fp-ts/lib/Either.js'
import {
  type Connection,
  type Controller,
  defineKeyedController,
  type Effect,
  fail,
  keysFrom,
  keysOfKinds,
  metadataOf,
  type ObjectRef,
  remember,
  requeueAt,
  untypedKind,
  type View,
} from '../../entry/index.js'
import { collect } from './collect.js'
import { sameType } from './config.js'
import { type DatedObservation, dateByLastRun, dateByRecords } from './dating.js'
import { type LongHistory, readRecords, summarise } from './history.js'
import { identityKey, identityOf, refOfIdentity, unfinishedByIdentity } from './identity.js'
import { ResourceUsage } from './kinds.js'
import { latestOf, meter } from './meter.js'
import { EXCLUDED, kindOf } from './observe.js'
import { type Shared, typeKey } from './passed-over.js'
import { allOf, observeAsServed } from './retired.js'
import { isOpen } from './spans.js'
import { toMinute } from './time.js'

/** What each run of a key keeps for the next. */
type Note = { readonly object: DatedObservation; readonly history?: LongHistory }

/** No record is written without a config, but an open span must later end when its object went, and not when the config came. */
function noteIfGone(cluster: View, key: ObjectRef, since: number): Effect[] {
  const unfinished = cluster.list(ResourceUsage, { index: [unfinishedByIdentity, identityKey(identityOf(key))] })
  if (!unfinished.some(({ spec }) => isOpen(spec.usage?.[0]))) return []
  const exists = cluster.tryGet(metadataOf(untypedKind(key)), key, () => true)
  return E.isRight(exists) && !exists.right ? [remember({ object: { state: 'gone', since } } satisfies Note)] : []
}

/** One key per identity: each object of a configured kind, and whatever a record is about, even if it is gone. */
export const defineMeterController = (
  { settings, cutoffs, retired }: Shared,
  connection: Connection | undefined,
): Controller =>
  defineKeyedController({
    name: 'usage-meter',
    keys: [
      keysOfKinds(settings, (loaded) => loaded?.rules.map(kindOf) ?? [], { connection }),
      keysOfKinds(retired, (unserved) => allOf(unserved).map((type) => metadataOf(untypedKind(type))), { connection }),
      keysFrom({ kind: ResourceUsage, connection }, ({ spec }) => [refOfIdentity(spec.resource, connection)]),
    ],
    reads: [cutoffs],
    writes: [[{ kind: ResourceUsage, connection }, 'create', 'patch', 'status', 'delete']],
    reconcile({ key, now, view, remembered }) {
      const cluster = view.on(connection)
      const minute = toMinute(now)
      const note = remembered as Note | undefined
      const own = view.derived(
        settings,
        (loaded) =>
          loaded && { rule: loaded.rules.find(({ type }) => sameType(type, key)), retention: loaded.retention },
      )
      // Without a config to go by, "not loaded yet" would look like "not tracked".
      if (!own) return note ? [] : noteIfGone(cluster, key, minute)
      const { rule, retention } = own

      const { records, isAll } = readRecords(cluster, key, { known: note?.history, retention, now })

      const observed = rule ? observeAsServed(cluster, retired, key, rule, () => latestOf(records, minute)) : EXCLUDED
      if (observed.state === 'namespace missing') return [fail(`Namespace ${key.namespace} was not found`)]
      const wasPassedOver = (createdAt: number): boolean =>
        view.derived(cutoffs, (all) => createdAt <= (all[typeKey(key)] ?? Number.POSITIVE_INFINITY))
      const object = note
        ? dateByLastRun(note.object, observed, minute)
        : dateByRecords(observed, latestOf(records, minute), minute, wasPassedOver)

      const collecting = isAll ? collect(records, retention, now) : []
      // While there is something to delete, each run reads all the records.
      const isTidy = collecting.every(({ type }) => type !== 'delete')
      const history = isAll ? (isTidy ? summarise(records, retention, now) : undefined) : note?.history

      // In this order, the latest record is never collected before its successor exists.
      return [
        remember({ object, history } satisfies Note),
        ...meter({ key, now: minute, object, records }),
        ...collecting,
        ...(history?.readAgainAt === undefined ? [] : [requeueAt(history.readAgainAt)]),
      ]
    },
  })
