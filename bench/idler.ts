import { Deployment, EndpointSlice } from 'kube-reckon'
import { Idler, idlerPolicy } from 'kube-reckon/idler'
import { simulate } from 'kube-reckon/simulator'
import { compareTenfold } from './support/measure.js'

/** One namespace for all, so that any scan of a namespace would show. */
const namespace = 'shop'

const schedule = { timeZone: 'Europe/Berlin', windows: [{ sleep: '0 20 * * *', wake: '0 21 * * *' }] }

const targetOf = (name: string) => ({ group: 'apps', resource: 'deployments', name })

function deployment(name: string) {
  const labels = { app: name }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'app:1' }] } }
  return Deployment.make({
    metadata: { namespace, name },
    spec: { replicas: 2, selector: { matchLabels: labels }, template },
  })
}

function targetsOfOne(count: number) {
  const names = Array.from({ length: count }, (_, number) => `app-${number}`)
  const idler = Idler.make({
    metadata: { namespace, name: 'nights' },
    spec: { targetScalables: names.map(targetOf), schedule },
  })
  const objects = [idler, ...names.map(deployment)]
  return () => {
    const cluster = simulate(idlerPolicy(), objects, { now: '2027-03-01T18:30:00Z' })
    for (const size of [0, 2]) {
      cluster.advance('1h')
      if (cluster.list(Deployment).some(({ spec }) => spec.replicas !== size))
        throw new Error(`Not all are at ${size}.`)
    }
    return cluster
  }
}

function app(name: string) {
  const targetScalables = [targetOf(name)]
  return [
    deployment(name),
    EndpointSlice.make({
      metadata: { namespace, name, labels: { 'kubernetes.io/service-name': name } },
      addressType: 'IPv4',
      endpoints: [{ addresses: ['10.1.0.1'] }],
    }),
    Idler.make({ metadata: { namespace, name }, spec: { targetScalables, triggerServiceNames: [name], schedule } }),
  ]
}

export async function run(): Promise<void> {
  await compareTenfold('Targets of one Idler', 500, targetsOfOne)
  await compareTenfold('Idlers that sleep and wake on a schedule', 100, (count) => {
    const objects = Array.from({ length: count }, (_, number) => app(`app-${number}`)).flat()
    return () => {
      const cluster = simulate(idlerPolicy(), objects, { now: '2027-03-01T18:30:00Z' })
      cluster.advance('2h')
      const woken = cluster.events().filter(({ reason }) => reason === 'SuccesfullyUnidled').length
      if (woken !== count) throw new Error(`Only ${woken} of ${count} Idlers slept and woke.`)
      return cluster
    }
  })
}
