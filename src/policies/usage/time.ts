import { MINUTE } from '../../index.js'
import type { ResourceUsage } from './kinds.js'

/** A span with both its ends. It includes `start` and not `end`. */
export type Interval = { readonly start: number; readonly end: number }

export const toMinute = (time: number): number => Math.floor(time / MINUTE) * MINUTE

/** Undefined unless the record's period has a start and a later end. */
export function periodOf({ spec }: ResourceUsage): Interval | undefined {
  const { start, end } = spec.trackingPeriod ?? {}
  return start !== undefined && end !== undefined && start < end ? { start, end } : undefined
}

export const NO_PERIOD = 'spec.trackingPeriod needs a start and a later end'
