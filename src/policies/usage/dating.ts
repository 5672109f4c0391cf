/** Tracks since when an object has been in its state, so that back-dating never contradicts what was observed. */
import { jsonEquals } from '../../entry/index.js'
import { isCompleted } from './kinds.js'
import type { Tracked, Untracked } from './observe.js'
import type { Reading, SeenReading } from './readings.js'
import { lastChangeOf, runsUntil } from './spans.js'
import { type Dated, toMinute } from './time.js'

/** `since` is the minute in which this state was first observed. No record extends the state back before it. */
export type DatedObservation = (Untracked | (Omit<Tracked, 'traits'> & { readonly traits: readonly SeenReading[] })) & {
  readonly since?: number
}

export type Counting = Extract<DatedObservation, { readonly state: 'tracked' }>

const stoppedAt = ({ deletedAt }: Untracked, now: number): number => Math.min(toMinute(deletedAt ?? now), now)

function dated(reading: Reading, earlier: SeenReading | undefined, now: number): SeenReading {
  if (!earlier || !jsonEquals(earlier.value, reading.value)) return { ...reading, since: now, before: earlier?.value }
  return earlier.since === undefined ? reading : { ...reading, since: earlier.since, before: earlier.before }
}

/** Compares an object with the last run's observation of it. `now` is rounded down to the minute. */
export function dateByLastRun(before: DatedObservation, object: Tracked | Untracked, now: number): DatedObservation {
  if (object.state !== 'tracked')
    return { ...object, since: before.state === 'tracked' ? stoppedAt(object, now) : before.since }
  if (before.state === 'excluded') return { ...object, since: now }
  // A new object counts from its creation, which a watch that was interrupted reports late.
  if (before.state !== 'tracked' || before.createdAt !== object.createdAt) return object
  const earlier = new Map(before.traits.map((reading) => [reading.name, reading]))
  const traits = object.traits.map((reading) => dated(reading, earlier.get(reading.name), now))
  return { ...object, since: before.since, traits }
}

/**
 * For an object that this process sees for the first time. It may be back-dated, unless an earlier process saw it not
 * counting. Its latest record can show that, and otherwise `wasPassedOver` is asked.
 */
export function dateByRecords(
  object: Tracked | Untracked,
  latest: Dated | undefined,
  now: number,
  wasPassedOver: (createdAt: number) => boolean,
): DatedObservation {
  if (object.state !== 'tracked') return object.deletedAt ? { ...object, since: stoppedAt(object, now) } : object
  const wasStopped = latest !== undefined && !runsUntil(latest.record.spec, latest.period.end)
  // If this record is deleted, the next must not reach back over the time before its open span.
  if (latest && !wasStopped && !isCompleted(latest.record))
    return { ...object, since: latest.record.spec.usage?.[0]?.start }
  const wasThereThen = wasStopped && object.createdAt < lastChangeOf(latest.record.spec)
  const wasExcluded = wasThereThen || wasPassedOver(object.createdAt)
  return wasExcluded ? { ...object, since: now } : object
}
