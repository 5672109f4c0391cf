import { setTimeout as sleep } from 'node:timers/promises'
import { afterEach, expect, test } from 'vitest'
import { aConfig, aRecord, PLAN } from '../policies/usage/support.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { type ControlPlane, eventually, kill } from '../support/control-plane.js'
import { reckon, spawnReckon } from '../support/reckon.js'
import { describeWithReferences, referenceFile } from '../support/requirements.js'

const GROUP = '/apis/usage.open-control-plane.io/v1alpha1'
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments'

const config = aConfig({ group: 'apps', kind: 'Deployment', traits: PLAN })

const aDeployment = (name, labels) => ({
  metadata: { name, labels },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name, image: 'example.dev/app' }] } },
  },
})

async function send(cluster: ControlPlane, method, path, body?) {
  const reply = await cluster.api(method, path, body, method === 'PATCH' ? 'application/merge-patch+json' : undefined)
  expect(reply.code, JSON.stringify(reply.body)).toBeLessThan(300)
  return reply.body
}

const setPlan = (cluster, name, plan) =>
  send(cluster, 'PATCH', `${DEPLOYMENTS}/${name}`, { metadata: { labels: { plan } } })

async function recordsOf(cluster, name) {
  const { items } = await send(cluster, 'GET', `${GROUP}/resourceusages?fieldSelector=spec.resource.name=${name}`)
  return items
}

/** Real minutes pass as they please, so only the shape of the spans is compared. */
const shapeOf = (spans) => spans.map(({ end }) => (end ? 'closed' : 'open')).join()

/** Waits until the object has exactly one record, with these spans for itself and for each plan. */
const expectRecord = (cluster, name, usage, plans, phase = 'Ongoing') =>
  eventually(async () => {
    const shapes = (await recordsOf(cluster, name)).map(({ spec, status }) => ({
      phase: status?.phase,
      usage: shapeOf(spec.usage),
      plans: Object.fromEntries(spec.traits.plan.map((entry) => [entry.value, shapeOf(entry.usage)])),
    }))
    expect(shapes).toEqual([{ phase, usage, plans }])
    return true
  })

async function install(cluster: ControlPlane, source, input?) {
  await cluster.kubectl(['apply', ...source], input)
  await cluster.crdsServed()
}

async function installOurs(cluster, flags = []) {
  const { code, stdout } = await reckon(['manifests', '--policy', 'usage', '--only', 'crds'])
  expect(code).toBe(0)
  await install(cluster, ['-f', '-', ...flags], stdout)
}

const installTheirs = (cluster) =>
  install(
    cluster,
    ['resourceusages', 'usageserviceconfigs'].map(
      (plural) => `--filename=${referenceFile(`usage/usage.open-control-plane.io_${plural}.yaml`)}`,
    ),
  )

const operators = []
let log = ''

function startOperator(cluster, flags = []) {
  const operator = spawnReckon(['run', '--policy', 'usage', '--kubeconfig', cluster.kubeconfig, ...flags])
  operator.stderr.on('data', (chunk) => {
    log += chunk
  })
  operators.push(operator)
  return operator
}

afterEach(async ({ task }) => {
  await Promise.all(operators.splice(0).map((operator) => kill(operator)))
  if (task.result?.state === 'fail') console.error(log)
  log = ''
})

function metersDeployments(installCrds) {
  const cluster = useControlPlane({ audit: true })
  const operatorWrites = () => cluster.writes().filter(({ userAgent }) => !/^(test|kubectl)/.test(userAgent))

  test('a creation, a trait change and a deletion are recorded', async () => {
    await installCrds(cluster)
    await send(cluster, 'POST', `${GROUP}/usageserviceconfigs`, config)
    startOperator(cluster)

    const { metadata } = await send(cluster, 'POST', DEPLOYMENTS, aDeployment('api'))
    await expectRecord(cluster, 'api', 'open', { null: 'open' })
    const [{ spec }] = await recordsOf(cluster, 'api')
    expect(spec.trackingPeriod.start).toBe(metadata.creationTimestamp.replace(/\d\dZ$/, '00Z'))
    expect(spec.traits.plan[0].value).toBeNull()

    await setPlan(cluster, 'api', 'l')
    await expectRecord(cluster, 'api', 'open', { null: 'closed', l: 'open' })
    await send(cluster, 'DELETE', `${DEPLOYMENTS}/api`)
    await expectRecord(cluster, 'api', 'closed', { null: 'closed', l: 'closed' })

    const { items } = await send(cluster, 'GET', '/api/v1/events?fieldSelector=involvedObject.name=usage')
    expect(items.map(({ reason }) => reason).sort()).toEqual(['ReconcileSuccess', 'WatchStarted'])
  })

  test('a record that the reference left open is completed', async () => {
    const record = JSON.stringify(aRecord({ traits: { plan: [[null, '1 09:05..']] } })).replaceAll('2027-', '2020-')
    await send(cluster, 'POST', `${GROUP}/resourceusages`, {
      ...JSON.parse(record),
      metadata: { generateName: 'old-' },
    })
    startOperator(cluster)
    await expectRecord(cluster, 'ledger', 'closed', { null: 'closed' }, 'Completed')
    expect((await recordsOf(cluster, 'ledger'))[0].status.totalTrackedDuration).toBe('24h0m0s')
  })

  test('kill -9 in the middle of its writes loses no record and doubles none', async () => {
    const names = Array.from({ length: 30 }, (_item, count) => `worker-${count}`)
    for (const name of names) await send(cluster, 'POST', DEPLOYMENTS, aDeployment(name, { plan: 's' }))
    const operator = startOperator(cluster)
    await eventually(async () => (await recordsOf(cluster, 'worker-0')).length)
    await kill(operator, 'SIGKILL')

    await setPlan(cluster, 'worker-0', 'l')
    await send(cluster, 'POST', DEPLOYMENTS, aDeployment('meanwhile', { plan: 's' }))
    await send(cluster, 'POST', DEPLOYMENTS, aDeployment('doomed', { plan: 's' }))
    const second = startOperator(cluster)
    await expectRecord(cluster, 'doomed', 'open', { s: 'open' })
    await kill(second, 'SIGKILL')

    await send(cluster, 'DELETE', `${DEPLOYMENTS}/doomed`)
    startOperator(cluster)
    await expectRecord(cluster, 'worker-0', 'open', { s: 'closed', l: 'open' })
    await expectRecord(cluster, 'doomed', 'closed', { s: 'closed' })
    for (const name of ['meanwhile', ...names.slice(1)]) await expectRecord(cluster, name, 'open', { s: 'open' })
  })

  test('it outlasts a restart of the API server, and writes nothing once settled', async () => {
    const operator = startOperator(cluster)
    await send(cluster, 'POST', DEPLOYMENTS, aDeployment('web', { plan: 's' }))
    await expectRecord(cluster, 'web', 'open', { s: 'open' })

    await cluster.killApiServer()
    await cluster.startApiServer()
    await eventually(() => setPlan(cluster, 'web', 'l'))
    await expectRecord(cluster, 'web', 'open', { s: 'closed', l: 'open' })
    await expectRecord(cluster, 'worker-1', 'open', { s: 'open' })

    // Silence can only be shown by waiting.
    const settled = await eventually(async () => {
      const before = operatorWrites().length
      await sleep(2000)
      return operatorWrites().length === before && before
    })
    await send(cluster, 'PATCH', `${DEPLOYMENTS}/web/status`, { status: { replicas: 1 } })
    await send(cluster, 'PATCH', `${DEPLOYMENTS}/web`, { spec: { replicas: 3 } })
    await sleep(3000)
    expect(
      operatorWrites()
        .slice(settled)
        .map(({ requestURI }) => requestURI),
    ).toEqual([])
    expect(operator.exitCode).toBeNull()
  })

  test('the steps for switching change no record', async () => {
    const before = await send(cluster, 'GET', `${GROUP}/resourceusages`)
    const kinds = 'usageserviceconfigs,resourceusages,namespaces,deployments'
    const input = await cluster.kubectl(['get', kinds, '-A', '-o', 'yaml'])
    const plan = await reckon(['plan', '--policy', 'usage', '-f', '-', '-o', 'json'], { input })
    const planned = JSON.parse(plan.stdout).steps.flatMap(({ effects }) => effects)
    expect(planned.filter(({ target }) => target?.kind === 'ResourceUsage')).toEqual([])

    await installOurs(cluster)
    expect((await send(cluster, 'GET', `${GROUP}/resourceusages`)).items).toEqual(before.items)
  })
}

describeWithCluster('the usage policy with our CRDs', () => metersDeployments(installOurs))

describeWithCluster("the usage policy with the reference's CRDs", () =>
  describeWithReferences('installed as they are', () => metersDeployments(installTheirs)),
)

describeWithCluster('the usage policy on two clusters', () => {
  const [platform, onboarding] = [useControlPlane(), useControlPlane()]

  test('it reads the config on one, and meters the other', async () => {
    await installOurs(platform, ['--selector=openmcp.cloud/cluster=platform'])
    await installOurs(onboarding, ['--selector=openmcp.cloud/cluster=onboarding'])
    await send(platform, 'POST', `${GROUP}/usageserviceconfigs`, { ...config, metadata: { name: 'billing' } })
    await send(platform, 'POST', DEPLOYMENTS, aDeployment('elsewhere'))
    await send(onboarding, 'POST', DEPLOYMENTS, aDeployment('api', { plan: 's' }))
    startOperator(platform, ['--provider-name=billing', `--cluster=onboarding=${onboarding.kubeconfig}`])
    await expectRecord(onboarding, 'api', 'open', { s: 'open' })

    await send(platform, 'DELETE', `${GROUP}/usageserviceconfigs/billing`)
    await expectRecord(onboarding, 'api', 'closed', { s: 'closed' })
    expect(await recordsOf(onboarding, 'elsewhere')).toEqual([])
  })

  test('a kind that it may not list shows on the config, with the rule to add', async () => {
    await send(platform, 'POST', `${GROUP}/usageserviceconfigs`, config)
    await onboarding.kubectl(['create', 'serviceaccount', 'powerless'])
    const token = (await onboarding.kubectl(['create', 'token', 'powerless'])).trim()
    startOperator(platform, [`--cluster=onboarding=${onboarding.kubeconfigFor('powerless', { token })}`])
    const warning = await eventually(
      async () => (await send(platform, 'GET', '/api/v1/events?fieldSelector=reason=KindForbidden')).items[0],
    )
    expect(warning.message).toMatch(/^Deployment \(apps\/v1\) may not be listed: .*Add to its role: .*deployments/)
    const { status } = await eventually(async () => {
      const stored = await send(platform, 'GET', `${GROUP}/usageserviceconfigs/usage`)
      return stored.status && stored
    })
    expect(status.conditions).toMatchObject([{ type: 'KindsReadable', status: 'False', message: warning.message }])
  })
})
