/** One story with no waiting in it, told to the simulator and to a real API server. */
import { setTimeout } from 'node:timers/promises'
import { crdOf, defineOperator, rawOf, refOf } from 'kube-reckon'
import { type Step, simulate } from 'kube-reckon/simulator'
import { openConnections } from '../dist/adapters/kubernetes/connections.js'
import { Driver } from '../dist/adapters/kubernetes/driver.js'
import apps, { App } from '../examples/apps/operator.js'
import { installPrograms } from '../test/support/binaries.js'
import { startControlPlane } from '../test/support/control-plane.js'
import { median, summary, verdict } from './support/measure.js'

const WARM_UP = 5

const operator = defineOperator({ name: 'apps', controllers: [apps] })

/** Ten Apps are created, changed, emptied and deleted. The operator settles after each act. */
const story = Array.from({ length: 10 }, (_, number) => ({ namespace: 'default', name: `app-${number}` })).flatMap(
  (metadata) => {
    const [first, ...later] = [['a', 'b'], ['b', 'c'], []].map((parts) => App.make({ metadata, spec: { parts } }))
    const target = refOf(first)
    return [
      { verb: 'create', object: rawOf(first), fieldManager: 'person' },
      ...later.map(({ spec }) => ({
        verb: 'patch',
        target,
        patch: { type: 'merge', body: { spec } },
        fieldManager: 'person',
      })),
      { verb: 'delete', target, propagation: 'Background' },
    ]
  },
)

const writesIn = ({ results }: Step): number =>
  results.filter(({ effect, outcome }) => 'target' in effect && outcome.type === 'done').length

function inSimulator(): number {
  const cluster = simulate(operator)
  for (const request of story) {
    cluster.server.request(request)
    cluster.settle()
  }
  return cluster.steps.reduce((sum, step) => sum + writesIn(step), 0)
}

async function onServer(kubeconfig: string) {
  const connections = await openConnections({ home: { kubeconfig } })
  let onStep = (_step: Step): void => {}
  const driver = new Driver(operator, connections, { onStep: (step) => onStep(step), onNotice: () => {} })
  async function tell(): Promise<number> {
    let writes = 0
    for (const request of story) {
      const before = writes
      // Each act makes the operator write, and the first run after that with nothing to write ends it.
      const settled = new Promise<void>((resolve) => {
        onStep = (step) => {
          writes += writesIn(step)
          if (writes > before && step.outcome.type === 'done' && writesIn(step) === 0) resolve()
        }
      })
      await Promise.all([connections.request(undefined, request), settled])
    }
    return writes
  }
  return { tell, close: () => Promise.resolve(driver.stop()).then(() => connections.close()) }
}

/** The mean of tellings back to back, as a test suite makes them. */
async function timed(tell: () => number | Promise<number>, times: number) {
  const start = performance.now()
  let writes = 0
  for (let count = 0; count < times; count++) writes = await tell()
  return { writes, milliseconds: (performance.now() - start) / times }
}

export async function run(): Promise<void> {
  installPrograms()
  const cluster = await startControlPlane()
  try {
    await cluster.kubectl(['create', '-f', '-'], JSON.stringify(crdOf(App)))
    await cluster.kubectl(['wait', '--for=condition=Established', 'crd/apps.example.dev'])
    const real = await onServer(cluster.kubeconfig)
    const rounds = []
    for (let round = 0; round < WARM_UP + 7; round++) {
      const simulated = await timed(inSimulator, 40)
      const served = await timed(real.tell, 2)
      // Both sides are warm, as the simulator is in a checker's run and the server in a test suite.
      if (round >= WARM_UP) rounds.push([simulated, served])
      // The server goes on working for a moment, which is not the simulator's time.
      await setTimeout(500)
    }
    await real.close()

    const [simulated, served] = [0, 1].map((side) => rounds.map((round) => round[side].milliseconds))
    const writes = rounds[0].map((side) => side.writes).join(' and ')
    console.log(`${story.length} acts; the operator's writes in the simulator and on the server: ${writes}`)
    const ratio = median(served) / median(simulated)
    verdict(`Milliseconds: simulator ${summary(simulated)}, server ${summary(served)}; times faster`, ratio, {
      atLeast: 40,
    })
    verdict('Times faster', ratio, { atLeast: 100 })
  } finally {
    await cluster.stop()
  }
}
