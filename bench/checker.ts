import { check } from 'kube-reckon/testing'
import expirePreviews from '../examples/previews/operator.js'
import { measure, zoo } from '../test/zoo/zoo.js'

const SEEDS = Number(process.env.ZOO_SEEDS ?? 3)

export async function run(): Promise<void> {
  for (const title of ['first default check', 'second, once warm']) {
    const began = performance.now()
    const { scenarios, faulted } = check({ operator: expirePreviews, log() {} })
    const seconds = (performance.now() - began) / 1000
    const rate = `${Math.round(faulted / seconds)} faulted scenarios a second`
    console.log(`expire-previews, ${title}: ${seconds.toFixed(2)} s, ${faulted} of ${scenarios} faulted, ${rate}`)
  }

  console.log(`\nTime to find and shrink each bug, median of ${SEEDS} seeds`)
  for (const specimen of zoo) {
    const { caught, mostSteps, medianTime } = measure(specimen, SEEDS)
    const time = `${Math.round(medianTime)} ms`.padStart(8)
    console.log(`${specimen.name.padEnd(32)}${time}   caught ${caught}/${SEEDS}, in at most ${mostSteps} steps`)
  }
}
