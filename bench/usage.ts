import { Deployment, HOUR, MINUTE, Namespace } from 'kube-reckon'
import { plan } from 'kube-reckon/plan'
import { type Step, simulate } from 'kube-reckon/simulator'
import { UsageServiceConfig, usagePolicy } from 'kube-reckon/usage'
import { compareTenfold, verdict } from './support/measure.js'

const now = Date.parse('2027-03-01T00:00:00Z')

const config = UsageServiceConfig.make({
  metadata: { name: 'usage' },
  spec: {
    resourcesToTrack: [
      {
        group: 'apps',
        version: 'v1',
        kind: 'Deployment',
        resourceUsagePeriod: 720 * HOUR,
        traits: { replicas: { path: '.resource.spec.replicas' }, team: { path: '.namespace.metadata.labels.team' } },
      },
    ],
  },
})

const namespaces = Array.from({ length: 20 }, (_, team) =>
  Namespace.make({ metadata: { name: `team-${team}`, labels: { team: String(team) } } }),
)

const deployments = (count: number) =>
  Array.from({ length: count }, (_, number) => {
    const labels = { app: `app-${number}` }
    const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'app:1' }] } }
    return Deployment.make({
      metadata: { namespace: `team-${number % namespaces.length}`, name: labels.app, labels },
      spec: { replicas: 1, selector: { matchLabels: labels }, template },
    })
  })

const objectsRead = (steps: readonly Step[]): number =>
  steps
    .flatMap(({ reads }) => reads)
    .reduce(
      (sum, read) => sum + (read.type === 'list' ? read.found : Number(read.type === 'get' && !!read.resourceVersion)),
      0,
    )

/** Each object is created and later scaled, and the operator settles after every single change. */
function oneAtATime(count: number) {
  const cluster = simulate(usagePolicy(), [config, ...namespaces], { now })
  const objects = deployments(count)
  for (const object of objects) {
    cluster.create(object)
    cluster.settle()
  }
  cluster.advance('1h')
  for (const object of objects) {
    cluster.scale(object, 2)
    cluster.settle()
  }
  return cluster
}

export async function run(): Promise<void> {
  await compareTenfold('Plan of tracked Deployments', 1000, (count) => {
    const objects = [config, ...namespaces, ...deployments(count)]
    return () => plan(usagePolicy(), { objects, now })
  })

  const [rule] = config.spec.resourcesToTrack ?? []
  for (const [limits, garbageCollection] of [
    ['all kept', undefined],
    ['each kept for a day', { interval: 24 * HOUR, keepDuration: 24 * HOUR }],
  ] as const) {
    const spec = { resourcesToTrack: [{ ...rule, resourceUsagePeriod: MINUTE }], garbageCollection }
    const objects = [UsageServiceConfig.make({ metadata: config.metadata, spec }), ...namespaces, ...deployments(1)]
    await compareTenfold(
      `Plan of one object's periods, ${limits}`,
      1000,
      (count) => () => plan(usagePolicy(), { objects, now, advance: count * MINUTE }),
    )
  }

  const [few, many] = [objectsRead(oneAtATime(1000).steps), oneAtATime(10_000)]
  const read = objectsRead(many.steps)
  verdict(
    `Objects that the view returns, one change at a time: ${read} for 10,000, ${few} for 1,000; ratio`,
    read / few,
    { atMost: 12 },
  )

  const before = many.steps.length
  many.advance('1h')
  many.scale(deployments(1)[0], 3)
  many.settle()
  const keys = new Set(many.steps.slice(before).map(({ controller, key }) => `${controller} ${key.name}`))
  verdict('Keys run by a change to one object among 10,000', keys.size, { atMost: 1 })
}
