import { Deployment, EndpointSlice } from 'kube-reckon'
import { Idler, idlerPolicy } from 'kube-reckon/idler'
import { simulate } from 'kube-reckon/simulator'
import { compareTenfold } from './support/measure.js'

/** One namespace for all, so that any scan of a namespace would show. */
const namespace = 'shop'

const schedule = { timeZone: 'Europe/Berlin', windows: [{ sleep: '0 20 * * *', wake: '0 21 * * *' }] }

function app(name: string) {
  const labels = { app: name }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'app:1' }] } }
  const targetScalables = [{ group: 'apps', resource: 'deployments', name }]
  return [
    Deployment.make({
      metadata: { namespace, name },
      spec: { replicas: 2, selector: { matchLabels: labels }, template },
    }),
    EndpointSlice.make({
      metadata: { namespace, name, labels: { 'kubernetes.io/service-name': name } },
      addressType: 'IPv4',
      endpoints: [{ addresses: ['10.1.0.1'] }],
    }),
    Idler.make({ metadata: { namespace, name }, spec: { targetScalables, triggerServiceNames: [name], schedule } }),
  ]
}

export async function run(): Promise<void> {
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
