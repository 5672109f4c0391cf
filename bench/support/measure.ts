export const median = (values: readonly number[]): number =>
  values.toSorted((one, other) => one - other)[values.length >> 1] ?? Number.NaN

/** A count is given exactly. */
export const figure = (value: number): string =>
  value.toLocaleString('en', Number.isInteger(value) ? {} : { maximumSignificantDigits: 3 })

/** The median and the range. */
export const summary = (values: readonly number[]): string =>
  `${figure(median(values))} (${figure(Math.min(...values))} to ${figure(Math.max(...values))})`

export type Target = { atMost: number } | { atLeast: number }

/** Prints a figure beside its target. A miss fails the benchmark, after the rest has run. */
export function verdict(label: string, value: number, target: Target): void {
  const isMet = 'atMost' in target ? value <= target.atMost : value >= target.atLeast
  const wanted = 'atMost' in target ? `at most ${target.atMost}` : `at least ${target.atLeast}`
  console.log(`${label}: ${figure(value)} (target ${wanted}: ${isMet ? 'met' : 'MISSED'})`)
  if (!isMet) process.exitCode = 1
}

function liveHeap(): number {
  globalThis.gc?.()
  return process.memoryUsage().heapUsed
}

type Cost = { readonly milliseconds: number; readonly megabytes: number }

/** The time that `work` takes, and the heap that its result keeps alive. */
async function costOf(work: () => unknown): Promise<Cost> {
  const [heap, start] = [liveHeap(), performance.now()]
  const kept = [await work()]
  const milliseconds = performance.now() - start
  const megabytes = (liveHeap() - heap) / 2 ** 20
  kept.pop()
  return { milliseconds, megabytes }
}

const RUNS = 3

/**
 * Compares a size with ten times that size: medians of alternating runs, after a warm-up. `prepare` makes the input
 * and returns the work to measure, which should return its simulation or result so that its memory counts.
 */
export async function compareTenfold(
  label: string,
  size: number,
  prepare: (size: number) => () => unknown,
  target = { atMost: 12 },
): Promise<void> {
  await costOf(prepare(size))
  const [small, large]: [Cost[], Cost[]] = [[], []]
  for (let run = 0; run < RUNS; run++) {
    small.push(await costOf(prepare(size)))
    large.push(await costOf(prepare(10 * size)))
  }
  for (const [measure, unit] of [
    ['milliseconds', 'ms'],
    ['megabytes', 'MB'],
  ] as const) {
    const [base, tenfold] = [small, large].map((costs) => median(costs.map((cost) => cost[measure]))) as [
      number,
      number,
    ]
    const sides = `${figure(10 * size)} take ${figure(tenfold)} ${unit}, ${figure(size)} take ${figure(base)} ${unit}`
    verdict(`${label}: ${sides}; ratio`, tenfold / base, target)
  }
}
