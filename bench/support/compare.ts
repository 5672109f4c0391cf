import { figure, median, summary, type Target, verdict } from './measure.js'

const SCALE = Number(process.env.BENCH_SCALE ?? 1)
if (!(SCALE > 0)) throw new Error('BENCH_SCALE must be a number above 0, such as 0.1')

/** `BENCH_SCALE=0.1` makes a quick trial at a tenth of the size. */
export const scaled = (size: number): number => Math.ceil(size * SCALE)

/** Runs the sides in turn, a different one first in each round, and gives each side's results. */
export async function alternate<Side extends string, Result>(
  rounds: number,
  sides: Record<Side, () => Promise<Result>>,
): Promise<Record<Side, Result[]>> {
  const names = Object.keys(sides) as Side[]
  const results = Object.fromEntries(names.map((name) => [name, [] as Result[]])) as Record<Side, Result[]>
  for (let round = 0; round < rounds; round++) {
    const first = round % names.length
    for (const name of [...names.slice(first), ...names.slice(0, first)]) results[name].push(await sides[name]())
  }
  return results
}

/** Prints one measure of Reckon and of a peer, each as median and range, and the ratio of the medians. */
export function compare<Side extends string, Measure extends string>(
  results: Record<Side | 'Reckon', Record<Measure, number>[]>,
  peer: NoInfer<Side>,
  measure: NoInfer<Measure>,
  label: string,
  target?: Target,
): void {
  const [ours, theirs] = [results.Reckon, results[peer]].map((runs) => runs.map((run) => run[measure]))
  const line = `${label}: Reckon ${summary(ours)}, ${peer} ${summary(theirs)}; ratio`
  const ratio = median(ours) / median(theirs)
  if (target) verdict(line, ratio, target)
  else console.log(`${line}: ${figure(ratio)}`)
}
