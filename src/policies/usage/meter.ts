/** The decisions about one identity's records. Every state that a crash can leave is a row of the table in `decide`. */
import {
  compareText,
  confirmReads,
  create,
  type Effect,
  emitEvent,
  jsonEquals,
  type ObjectRef,
  patch,
  patchStatus,
  requeueAt,
  SECOND,
} from '../../index.js'
import { identityOf, recordName } from './identity.js'
import { isCompleted, ResourceUsage } from './kinds.js'
import type { Tracked, Untracked } from './observe.js'
import { extended, lastChangeOf, type RecordSpec, runsUntil, stopped, totalOf } from './spans.js'
import { type Dated, type Interval, NO_PERIOD, periodOf, toMinute, toNextMinute } from './time.js'

/** After a long downtime one run writes this many records, and the next run goes on from there. */
const MOST_FILLED = 100

export type Facts = {
  readonly key: ObjectRef
  /** Rounded down to the minute. */
  readonly now: number
  readonly object: Tracked | Untracked
  readonly records: readonly ResourceUsage[]
}

export function meter(facts: Facts): Effect[] {
  const { now, records } = facts
  const dated: Dated[] = []
  const skipped: Effect[] = []
  for (const record of records) {
    const period = periodOf(record)
    if (period) dated.push({ record, period })
    else skipped.push(reportSkipped(record))
  }
  dated.sort(oldestFirst)
  const begun = dated.filter(({ period }) => period.start <= now)
  const upcoming = dated.find(({ period }) => period.start > now)
  return [
    ...skipped,
    ...completeSuperseded(begun),
    ...decide(facts, begun.at(-1)),
    ...(upcoming ? [wakeAfter(upcoming.period.start)] : []),
  ]
}

function decide(facts: Facts, latest: Dated | undefined): Effect[] {
  const { object, now } = facts
  if (!latest) return object.state === 'tracked' ? begin(facts, object, toMinute(object.createdAt)) : []

  if (now >= latest.period.end) {
    const successors = object.state === 'tracked' ? succeed(facts, object, latest) : []
    return [...complete(latest.record, latest.period.end), ...successors]
  }

  // A clock ahead of ours wrote it. Spans written now would overlap those.
  const lastChange = Math.min(lastChangeOf(latest.record.spec), latest.period.end)
  if (lastChange > now) return [wakeAfter(lastChange)]

  if (object.state === 'tracked') return extend(latest, object, now)
  return isCompleted(latest.record) ? [] : stop(latest, now)
}

const extend = ({ record, period }: Dated, { traits }: Tracked, now: number): Effect[] => [
  ...rewrite(record, extended(record.spec, traits, now)),
  ...markOngoing(record),
  ...traits.flatMap(({ name, problem }) =>
    problem ? emitEvent(record, 'Warning', 'TraitUnreadable', `Trait ${name} is null: its path ${problem}`) : [],
  ),
  wakeAfter(period.end),
]

const stop = ({ record, period }: Dated, now: number): Effect[] => [
  ...rewrite(record, stopped(record.spec, now)),
  ...markOngoing(record),
  wakeAfter(period.end),
]

function complete(record: ResourceUsage, at: number): Effect[] {
  if (isCompleted(record)) return []
  const spec = stopped(record.spec, at)
  return [...rewrite(record, spec), markCompleted(record, spec)]
}

/** Two replicas can each begin a record. The older ends where the newer begins, so that no minute counts twice. */
const completeSuperseded = (begun: readonly Dated[]): Effect[] =>
  begun.flatMap(({ record, period }, at) => {
    const next = begun[at + 1]
    return next ? complete(record, Math.min(period.end, next.period.start)) : []
  })

function succeed(facts: Facts, object: Tracked, { record, period }: Dated): Effect[] {
  const end = toNextMinute(period.end)
  const neverLeft = object.createdAt < period.end && runsUntil(record.spec, period.end)
  return neverLeft ? catchUp(facts, object, end) : begin(facts, object, Math.max(end, toMinute(object.createdAt)))
}

/** Back-dates the record to `since`, unless it would then be over already. */
function begin(facts: Facts, object: Tracked, since: number): Effect[] {
  if (since > facts.now) return [requeueAt(since)]
  const backDated = periodFrom(since, object)
  return createOngoing(facts, object, backDated.end > facts.now ? backDated : periodFrom(facts.now, object))
}

/** Covers all the time from `since`, however many periods went by while the operator was down. */
function catchUp(facts: Facts, object: Tracked, since: number): Effect[] {
  const missed: Interval[] = []
  let period = periodFrom(since, object)
  while (period.end <= facts.now && missed.length < MOST_FILLED) {
    missed.push(period)
    period = periodFrom(period.end, object)
  }
  return [
    // A Completed record is final, so none is written on the word of a stale cache.
    ...(missed.length > 0 ? [confirmReads(facts.key)] : []),
    ...missed.flatMap((past) => createCompleted(facts, object, past)),
    ...createOngoing(facts, object, period),
  ]
}

function createOngoing(facts: Facts, object: Tracked, period: Interval): Effect[] {
  const record = newRecord(facts, period, openSpec(facts, object, period))
  return [create(record), patchStatus(record, () => ({ phase: 'Ongoing' })), wakeAfter(period.end)]
}

function createCompleted(facts: Facts, object: Tracked, period: Interval): Effect[] {
  const record = newRecord(facts, period, stopped(openSpec(facts, object, period), period.end))
  return [create(record), markCompleted(record, record.spec)]
}

const openSpec = ({ key }: Facts, { traits }: Tracked, period: Interval): RecordSpec =>
  extended({ resource: identityOf(key), trackingPeriod: period }, traits, period.start)

function newRecord({ key, records }: Facts, period: Interval, spec: RecordSpec): ResourceUsage {
  const name = recordName(identityOf(key), period.start)
  // A record that lost its period keeps its name, and must not block the one that replaces it.
  const blocked = records.some((record) => record.metadata.name === name && !periodOf(record))
  return ResourceUsage.make(
    { metadata: { name: blocked ? `${name}-again` : name }, spec },
    { connection: key.connection },
  )
}

const periodFrom = (start: number, { period }: Tracked): Interval => ({ start, end: toMinute(start + period) })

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

/** Of two records with one start, the one that was kept up counts as the newer. */
const oldestFirst = (left: Dated, right: Dated): number =>
  left.period.start - right.period.start ||
  Math.max(left.period.start, lastChangeOf(left.record.spec)) -
    Math.max(right.period.start, lastChangeOf(right.record.spec)) ||
  Number(isCompleted(right.record)) - Number(isCompleted(left.record)) ||
  compareText(left.record.metadata.name, right.record.metadata.name)
