/** What happens to a record's spans. Each function returns a new spec, which is equal to the old if nothing does. */
import { type Json, jsonEquals } from '../../entry/index.js'
import type { Identity, ResourceUsage, Span, TraitEntry } from './kinds.js'
import type { Reading, SeenReading } from './readings.js'
import { type Interval, toMinute } from './time.js'

export type RecordSpec = ResourceUsage['spec']

type Spans = readonly Span[] | undefined

export const isOpen = (span: Span | undefined): boolean => span?.start !== undefined && span.end === undefined

const opened = (spans: Spans, at: number): Spans => (isOpen(spans?.[0]) ? spans : [{ start: at }, ...(spans ?? [])])

const closed = (spans: Spans, at: number): Spans =>
  spans?.filter(({ start = at }) => start <= at).map((span) => ({ ...span, end: Math.min(span.end ?? at, at) }))

const closedEntry = (entry: TraitEntry, at: number): TraitEntry => ({ ...entry, usage: closed(entry.usage, at) })

function withValue(entries: readonly TraitEntry[], { value }: Reading, at: number): TraitEntry[] {
  const present = entries.find((entry) => jsonEquals(entry.value, value))
  const kept = entries.map((entry) =>
    entry === present ? { ...entry, usage: opened(entry.usage, at) } : closedEntry(entry, at),
  )
  return present ? kept : [{ value, usage: [{ start: at }] }, ...kept]
}

/** Opens the value that each reading has, and closes all the others. */
function traitsAt({ traits }: RecordSpec, readings: readonly Reading[], at: number): RecordSpec['traits'] {
  const stored = Object.entries(traits ?? {})
  const byName = new Map(readings.map((reading) => [reading.name, reading]))
  const updated = stored.map(([name, entries]) => {
    const reading = byName.get(name)
    return [name, reading ? withValue(entries, reading, at) : entries.map((entry) => closedEntry(entry, at))] as const
  })
  for (const reading of readings)
    if (!traits || !Object.hasOwn(traits, reading.name)) updated.push([reading.name, withValue([], reading, at)])
  return updated.length > 0 ? Object.fromEntries(updated) : traits
}

const withSpans = (spec: RecordSpec, usage: Spans, traits: RecordSpec['traits']): RecordSpec =>
  Object.assign({}, spec, traits ? { usage, traits } : { usage })

/** The object counts from `at` on, with these traits. */
export const extended = (spec: RecordSpec, readings: readonly Reading[], at: number): RecordSpec =>
  withSpans(spec, opened(spec.usage, at), traitsAt(spec, readings, at))

function firstEntries({ value, since, before }: SeenReading, { start, end }: Interval): TraitEntry[] {
  if (since === undefined || since <= start) return [{ value, usage: [{ start }] }]
  const isWithin = since < end
  return [
    ...(isWithin ? [{ value, usage: [{ start: since }] }] : []),
    ...(before === undefined ? [] : [{ value: before, usage: [isWithin ? { start, end: since } : { start }] }]),
  ]
}

/** The spec of a new record. A value that was seen to come after the period's start is not dated back to it. */
export function begun(resource: Identity, period: Interval, readings: readonly SeenReading[]): RecordSpec {
  const traits = readings.map((reading) => [reading.name, firstEntries(reading, period)] as const)
  const spec = { resource, trackingPeriod: period }
  return withSpans(spec, [{ start: period.start }], traits.length > 0 ? Object.fromEntries(traits) : undefined)
}

/** Nothing counts from `at` on. */
export const stopped = (spec: RecordSpec, at: number): RecordSpec =>
  withSpans(spec, closed(spec.usage, at), traitsAt(spec, [], at))

const from = (spans: Spans, at: number): Span[] =>
  (spans ?? [])
    .filter(({ end }) => end === undefined || end > at)
    .map((span) => ({ ...span, start: Math.max(span.start ?? at, at) }))

/** The spans from `at` on, and the values that have any. */
export function restOf(spec: RecordSpec, at: number): RecordSpec {
  const traits = Object.entries(spec.traits ?? {}).map(([name, entries]) => {
    const kept = entries.map(({ value, usage }) => ({ value, usage: from(usage, at) }))
    return [name, kept.filter(({ usage }) => usage.length > 0)] as const
  })
  return withSpans(spec, from(spec.usage, at), spec.traits && Object.fromEntries(traits))
}

const spansOf = ({ usage = [], traits = {} }: RecordSpec): Span[] =>
  usage.concat(Object.values(traits).flatMap((entries) => entries.flatMap((entry) => entry.usage ?? [])))

/** When the oldest of the newest `count` spans began. Of a few spans, the newer half counts. */
export function startOfNewest(spec: RecordSpec, count: number): number | undefined {
  const starts = spansOf(spec)
    .flatMap(({ start }) => start ?? [])
    .sort((left, right) => left - right)
  return starts.at(-Math.min(count, Math.ceil(starts.length / 2)))
}

export const totalOf = ({ usage = [] }: RecordSpec): number =>
  toMinute(
    usage.reduce((sum, { start, end }) => (start === undefined || end === undefined ? sum : sum + end - start), 0),
  )

/** Whether the object still counted when `end` came. */
export function runsUntil({ usage = [] }: RecordSpec, end: number): boolean {
  const [newest] = usage
  return newest !== undefined && (newest.end ?? end) >= end
}

/** The value that a trait has, or had when the record's spans were closed. */
export function lastValueOf({ traits = {} }: RecordSpec, trait: string): Json {
  const endOf = ({ usage: [newest] = [] }: TraitEntry): number => (newest ? (newest.end ?? Number.MAX_VALUE) : 0)
  const entries = Object.hasOwn(traits, trait) ? traits[trait] : undefined
  return entries?.toSorted((left, right) => endOf(right) - endOf(left))[0]?.value ?? null
}

/** The latest time that any span names. */
export function lastChangeOf(spec: RecordSpec): number {
  return spansOf(spec).reduce((latest, { start = 0, end = 0 }) => Math.max(latest, start, end), 0)
}
