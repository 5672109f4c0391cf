/** The decisions about one identity's records. `decide` has a case for every state that a crash can leave. */
import {
  compareText,
  confirmReads,
  create,
  type Effect,
  emitEvent,
  jsonEquals,
  MINUTE,
  type ObjectRef,
  patch,
  patchStatus,
  requeueAt,
  SECOND,
} from '../../entry/index.js'
import type { Counting, DatedObservation } from './dating.js'
import { identityOf, recordName } from './identity.js'
import { isCompleted, ResourceUsage } from './kinds.js'
import { isFull, isOversized } from './size.js'
import {
  begun,
  extended,
  lastChangeOf,
  type RecordSpec,
  restOf,
  runsUntil,
  startOfNewest,
  stopped,
  totalOf,
} from './spans.js'
import { type Dated, datedOf, type Interval, NO_PERIOD, periodOf, toMinute, toNextMinute } from './time.js'

/** After a long downtime one run writes this many records, and the next run goes on from there. */
const MOST_FILLED = 100

/** How many spans leave an oversized record at once. Each costs one of the 10,000 operations that a patch may have. */
const SPANS_MOVED = 100

export type Facts = {
  readonly key: ObjectRef
  /** Rounded down to the minute. */
  readonly now: number
  readonly object: DatedObservation
  readonly records: readonly ResourceUsage[]
}

const datedOldestFirst = (records: readonly ResourceUsage[]): Dated[] =>
  records.flatMap((record) => datedOf(record) ?? []).sort(oldestFirst)

/** The record that the present belongs to, or else the last one before it. */
export const latestOf = (records: readonly ResourceUsage[], now: number): Dated | undefined =>
  datedOldestFirst(records).findLast(({ period }) => period.start <= now)

export function meter(facts: Facts): Effect[] {
  const { now, records } = facts
  const dated = datedOldestFirst(records)
  const started = dated.filter(({ period }) => period.start <= now)
  const upcoming = dated.find(({ period }) => period.start > now)
  return [
    ...records.filter((record) => !periodOf(record)).map(reportSkipped),
    ...completeSuperseded(started),
    ...decide(facts, started.at(-1)),
    ...(upcoming ? [wakeAfter(upcoming.period.start)] : []),
  ]
}

function decide(facts: Facts, latest: Dated | undefined): Effect[] {
  const { object, now } = facts
  if (!latest) return object.state === 'tracked' ? begin(facts, object, toMinute(object.createdAt)) : []
  const { record, period } = latest

  const splitting = splitIfOversized(facts, latest)
  if (splitting) return splitting

  // The span ends when the object was seen to stop counting, however late this write is.
  const lastChange = Math.min(lastChangeOf(record.spec), period.end)
  const endedAt = Math.max(object.since ?? now, lastChange, period.start)

  if (now >= period.end) {
    if (object.state !== 'tracked') return complete(record, Math.min(endedAt, period.end))
    return [...complete(record, period.end), ...succeed(facts, object, latest)]
  }

  // A replica whose clock is ahead wrote this record. Spans written now would overlap its spans.
  if (lastChange > now) return [wakeAfter(lastChange)]

  if (object.state === 'tracked') return extend(facts, object, latest)
  if (isCompleted(record)) return []
  // A cache that is behind, as after a restart, may not have the object yet.
  const isDeletion = object.state === 'gone' && runsUntil(record.spec, period.end)
  return [...(isDeletion ? [confirmReads(facts.key)] : []), ...stop(latest, endedAt)]
}

/** An object that was made anew after its last span, while the operator was down, counts from its creation. */
function returnOf({ createdAt, since }: Counting, spec: RecordSpec, now: number): number {
  const isMadeAnew = spec.usage?.[0]?.end !== undefined && createdAt >= lastChangeOf(spec)
  return isMadeAnew && since === undefined ? Math.min(toMinute(createdAt), now) : now
}

function extend(facts: Facts, object: Counting, { record, period }: Dated): Effect[] {
  const { now } = facts
  const spec = extended(record.spec, object.traits, returnOf(object, record.spec, now))
  const overflows = !jsonEquals(record.spec, spec) && isFull(spec)
  if (overflows && now > period.start) return completeEarly(facts, object, { record, period })
  return [
    // A record that overflows in its first minute drops its earlier values, whose spans all have zero length.
    ...rewrite(record, overflows ? restOf(spec, now) : spec),
    ...markOngoing(record),
    ...object.traits.flatMap(({ name, problem }) =>
      problem ? emitEvent(record, 'Warning', 'TraitUnreadable', `Trait ${name} is null: its path ${problem}`) : [],
    ),
    wakeAfter(period.end),
  ]
}

/** The period is cut short in the first write, so after a crash the next run sees a record that ended as any other. */
function completeEarly(facts: Facts, object: Counting, { record, period }: Dated): Effect[] {
  const { now } = facts
  const spec = { ...stopped(record.spec, now), trackingPeriod: { start: period.start, end: now } }
  return [
    ...rewrite(record, spec),
    markCompleted(record, spec),
    ...createOngoing(facts, object, periodFrom(now, object)),
  ]
}

/**
 * A record that is at the server's limit has no room for the ends of its spans. Its newest spans are copied to a new
 * record, and the next run takes them out of the old one, as it does whenever two overlap.
 */
function splitIfOversized(facts: Facts, { record, period }: Dated): Effect[] | undefined {
  if (isCompleted(record) || !isOversized(record.spec)) return undefined
  const before = toMinute(startOfNewest(record.spec, SPANS_MOVED) ?? period.start) - MINUTE
  const rest = { start: Math.max(before, toMinute(period.start) + MINUTE), end: period.end }
  if (rest.start >= period.end || rest.start > facts.now) return undefined
  const spec = { ...restOf(record.spec, rest.start), trackingPeriod: rest }
  // If the present values alone are that large, each new record would be split again.
  return isOversized(spec) ? undefined : [create(newRecord(facts, rest, spec))]
}

const stop = ({ record, period }: Dated, at: number): Effect[] => [
  ...rewrite(record, stopped(record.spec, at)),
  ...markOngoing(record),
  wakeAfter(period.end),
]

function complete(record: ResourceUsage, at: number): Effect[] {
  if (isCompleted(record)) return []
  const spec = stopped(record.spec, at)
  return [...rewrite(record, spec), markCompleted(record, spec)]
}

/** Two replicas can each begin a record. The older ends where the newer begins, so that no minute counts twice. */
const completeSuperseded = (started: readonly Dated[]): Effect[] =>
  started.flatMap(({ record, period }, at) => {
    const next = started[at + 1]
    return next ? complete(record, Math.min(period.end, next.period.start)) : []
  })

function succeed(facts: Facts, object: Counting, { record, period }: Dated): Effect[] {
  const end = toNextMinute(period.end)
  const neverLeft = object.createdAt < period.end && (object.since ?? end) <= end && runsUntil(record.spec, period.end)
  return neverLeft ? catchUp(facts, object, end) : begin(facts, object, Math.max(end, toMinute(object.createdAt)))
}

/** Back-dates the record as far as `earliest`, but not over time in which the object was seen not to count. */
function begin(facts: Facts, object: Counting, earliest: number): Effect[] {
  const since = Math.max(earliest, object.since ?? earliest)
  if (since > facts.now) return [requeueAt(since)]
  const backDated = periodFrom(since, object)
  return createOngoing(facts, object, backDated.end > facts.now ? backDated : periodFrom(facts.now, object))
}

/** Covers all the time from `since`, however many periods went by while the operator was down. */
function catchUp(facts: Facts, object: Counting, since: number): Effect[] {
  const missed: Interval[] = []
  let period = periodFrom(since, object)
  while (period.end <= facts.now && missed.length < MOST_FILLED) {
    missed.push(period)
    period = periodFrom(period.end, object)
  }
  return [
    // A Completed record is never corrected, so the object is confirmed before past periods are filled in.
    ...(missed.length > 0 ? [confirmReads(facts.key)] : []),
    ...missed.flatMap((past) => createCompleted(facts, object, past)),
    ...createOngoing(facts, object, period),
  ]
}

function createOngoing(facts: Facts, object: Counting, period: Interval): Effect[] {
  const record = newRecord(facts, period, openSpec(facts, object, period))
  return [create(record), patchStatus(record, () => ({ phase: 'Ongoing' })), wakeAfter(period.end)]
}

function createCompleted(facts: Facts, object: Counting, period: Interval): Effect[] {
  const record = newRecord(facts, period, stopped(openSpec(facts, object, period), period.end))
  return [create(record), markCompleted(record, record.spec)]
}

const openSpec = ({ key }: Facts, { traits }: Counting, period: Interval): RecordSpec =>
  begun(identityOf(key), period, traits)

function newRecord({ key, records }: Facts, period: Interval, spec: RecordSpec): ResourceUsage {
  const name = recordName(identityOf(key), period.start)
  // A record that lost its period keeps its name, and must not block the one that replaces it.
  const blocked = records.some((record) => record.metadata.name === name && !periodOf(record))
  return ResourceUsage.make(
    { metadata: { name: blocked ? `${name}-again` : name }, spec },
    { connection: key.connection },
  )
}

const periodFrom = (start: number, { period }: Counting): Interval => ({ start, end: toMinute(start + period) })

const rewrite = (record: ResourceUsage, spec: RecordSpec): Effect[] =>
  jsonEquals(record.spec, spec) ? [] : [patch(record, () => ({ ...record, spec }))]

function markOngoing(record: ResourceUsage): Effect[] {
  if (record.status?.phase === 'Ongoing' && record.status.totalTrackedDuration === undefined) return []
  return [
    patchStatus(record, (status) => {
      status.phase = 'Ongoing'
      delete status.totalTrackedDuration
    }),
  ]
}

const markCompleted = (record: ResourceUsage, spec: RecordSpec): Effect =>
  patchStatus(record, (status) => {
    status.phase = 'Completed'
    status.totalTrackedDuration = totalOf(spec)
  })

const reportSkipped = (record: ResourceUsage): Effect =>
  emitEvent(record, 'Warning', 'RecordSkipped', `This record is left as it is: ${NO_PERIOD}`)

const wakeAfter = (time: number): Effect => requeueAt(toNextMinute(time) + SECOND)

/** Of two records with the same start, the one that was updated last counts as the newer. */
const oldestFirst = (left: Dated, right: Dated): number =>
  left.period.start - right.period.start ||
  Math.max(left.period.start, lastChangeOf(left.record.spec)) -
    Math.max(right.period.start, lastChangeOf(right.record.spec)) ||
  Number(isCompleted(right.record)) - Number(isCompleted(left.record)) ||
  compareText(left.record.metadata.name, right.record.metadata.name)
