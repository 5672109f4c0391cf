/** What happens to a record's spans. Each function returns a new spec, which is equal to the old if nothing does. */
import { jsonEquals } from '../../index.js'
import type { ResourceUsage, Span, TraitEntry } from './kinds.js'
import type { Reading } from './observe.js'
import { toMinute } from './time.js'

export type RecordSpec = ResourceUsage['spec']

type Spans = readonly Span[] | undefined

const isOpen = (span: Span | undefined): boolean => span?.start !== undefined && span.end === undefined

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
function withTraits(spec: RecordSpec, readings: readonly Reading[], at: number): RecordSpec {
  const stored = new Map(Object.entries(spec.traits ?? {}))
  const traits = new Map([...stored].map(([name, entries]) => [name, entries.map((entry) => closedEntry(entry, at))]))
  for (const reading of readings) traits.set(reading.name, withValue(stored.get(reading.name) ?? [], reading, at))
  return traits.size === 0 ? spec : { ...spec, traits: Object.fromEntries(traits) }
}

/** The object counts from `at` on, with these traits. */
export const extended = (spec: RecordSpec, readings: readonly Reading[], at: number): RecordSpec =>
  withTraits({ ...spec, usage: opened(spec.usage, at) }, readings, at)

/** Nothing counts from `at` on. */
export const stopped = (spec: RecordSpec, at: number): RecordSpec =>
  withTraits({ ...spec, usage: closed(spec.usage, at) }, [], at)

export const totalOf = ({ usage = [] }: RecordSpec): number =>
  toMinute(
    usage.reduce((sum, { start, end }) => (start === undefined || end === undefined ? sum : sum + end - start), 0),
  )

/** Whether the object still counted when `end` came. */
export function runsUntil({ usage = [] }: RecordSpec, end: number): boolean {
  const [newest] = usage
  return newest !== undefined && (newest.end ?? end) >= end
}

/** The latest time that any span names. */
export function lastChangeOf({ usage = [], traits = {} }: RecordSpec): number {
  const spans = [...usage, ...Object.values(traits).flatMap((entries) => entries.flatMap((entry) => entry.usage ?? []))]
  return spans.reduce((latest, { start = 0, end = 0 }) => Math.max(latest, start, end), 0)
}
