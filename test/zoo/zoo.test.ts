import { describe, expect, test } from 'vitest'
import { findingOf, measure, zoo } from './zoo.js'

// ZOO_SEEDS=20 takes the full measurement.
const seeds = Number(process.env.ZOO_SEEDS ?? 2)

describe.each(zoo)('$name', (specimen) => {
  test(`the bug is caught on 95% of ${seeds} seeds, and told in at most 8 steps`, { timeout: seeds * 120_000 }, () => {
    const { always, eventually } = specimen.suite(false)
    expect(Object.keys({ ...always, ...eventually }).length).toBeLessThanOrEqual(1)

    const { caught, mostSteps } = measure(specimen, seeds)
    if (seeds > 1) console.log(`${specimen.name}: caught on ${caught} of ${seeds} seeds, in at most ${mostSteps} steps`)
    expect(caught).toBeGreaterThanOrEqual(Math.ceil(0.95 * seeds))
    expect(mostSteps).toBeLessThanOrEqual(8)
  })

  test('its corrected twin passes', () => {
    expect(findingOf({ ...specimen.suite(true), seed: Number(process.env.SEED ?? 1) })).toBeUndefined()
  })
})
