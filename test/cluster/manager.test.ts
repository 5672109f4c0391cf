import { spawnSync } from 'node:child_process'
import { createManager } from 'kube-reckon/manager'
import { beforeAll, expect, onTestFinished, test } from 'vitest'
import previews from '../../examples/previews/operator.js'
import { install, signIn, startReplica } from '../manager/replicas.js'
import { memoryLogger } from '../manager/support.js'
import { findProgram } from '../support/binaries.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually } from '../support/control-plane.js'
import { reckon } from '../support/reckon.js'
import { describeUnless } from '../support/requirements.js'

const OPERATOR = ['--operator', 'examples/previews/operator.ts']

describeWithCluster('the manager on a real server, with the RBAC that it prints', () => {
  const cluster = useControlPlane()
  const deployment = {}

  beforeAll(async () => {
    Object.assign(deployment, await install(cluster, OPERATOR))
  })

  const previewsIn = (namespace) => `/apis/example.dev/v1/namespaces/${namespace}/previews`
  const addPreview = (namespace, name, ttl) =>
    cluster.api('POST', previewsIn(namespace), {
      apiVersion: 'example.dev/v1',
      kind: 'Preview',
      metadata: { name },
      spec: { ttl },
    })
  const preview = (namespace, name) => cluster.api('GET', `${previewsIn(namespace)}/${name}`)
  const isGone = async (namespace, name) => (await preview(namespace, name)).code === 404

  test("the Deployment's command works on its ServiceAccount alone, and rides out an outage", async () => {
    const replica = await startReplica(cluster, deployment, ['--leader-elect-rejoin'])
    await addPreview('default', 'old', '0s')
    await addPreview('default', 'new', '1h')
    await eventually(() => isGone('default', 'old'))
    await eventually(async () => (await preview('default', 'new')).body.status?.phase === 'Active')
    expect(await (await replica.probe('/readyz')).text()).toBe('ok')
    expect(replica.log().filter(({ level }) => level !== 'info')).toEqual([])
    await eventually(() => replica.log().some(({ effects }) => effects?.[0] === 'delete Preview default/old'))

    const metrics = await replica.metrics()
    for (const line of [
      'controller_runtime_reconcile_total{controller="expire-previews",result="error"} 0',
      'controller_runtime_max_concurrent_reconciles{controller="expire-previews"} 16',
      'reckon_effects_total{controller="expire-previews",type="delete",outcome="done"} 1',
      'reckon_watches{cluster="",api_version="v1",kind="Namespace",state="ready"} 1',
      'leader_election_master_status{name="expire-previews"} 1',
      `rest_client_requests_total{code="200",method="DELETE",host="${new URL(cluster.url).host}"} 1`,
    ]) {
      expect(metrics).toContain(line)
    }

    await cluster.killApiServer()
    await eventually(async () => (await replica.probe('/readyz')).status === 500)
    expect((await replica.probe('/healthz')).status).toBe(200)
    await cluster.startApiServer()
    await addPreview('default', 'later', '0s')
    await eventually(() => isGone('default', 'later'))
    await eventually(async () => (await replica.probe('/readyz')).status === 200)

    replica.child.kill('SIGTERM')
    expect(await replica.exitCode).toBe(0)
    const lease = '/apis/coordination.k8s.io/v1/namespaces/expire-previews-system/leases/expire-previews'
    expect((await cluster.api('GET', lease)).body.spec).toMatchObject({ holderIdentity: '', leaseDurationSeconds: 1 })
  })

  describeUnless(findProgram('promtool') ? undefined : 'promtool is not on PATH', 'promtool', () => {
    test('finds no fault in /metrics', async () => {
      const replica = await startReplica(cluster, deployment)
      await addPreview('default', 'counted', '0s')
      await eventually(() => isGone('default', 'counted'))
      const input = await replica.metrics()
      expect(input).toContain('process_resident_memory_bytes')
      const checked = spawnSync(findProgram('promtool'), ['check', 'metrics'], { input, encoding: 'utf8' })
      expect(checked).toMatchObject({ status: 0, stdout: '', stderr: '' })
    })
  })

  test('credentials that the server refuses give one message', async () => {
    const kubeconfig = cluster.kubeconfigFor('stranger', { token: 'hunter2' })
    const { code, stderr } = await reckon(['run', ...OPERATOR, '--kubeconfig', kubeconfig])
    expect(code).toBe(1)
    expect(stderr).toMatch(/^error: The cluster cannot be used: .*Unauthorized.*\n$/)
  })

  test('a revoked permission is reported by verb and resource, deletes nothing, and heals when granted again', async () => {
    const rolePath = '/apis/rbac.authorization.k8s.io/v1/clusterroles/expire-previews-system:expire-previews'
    const { rules } = (await cluster.api('GET', rolePath)).body
    const setRules = (changed) => cluster.api('PATCH', rolePath, { rules: changed }, 'application/merge-patch+json')
    const revoke = (resource, verbs) =>
      setRules(
        rules.flatMap((rule) => {
          const kept = rule.verbs.filter((verb) => !rule.resources.includes(resource) || !verbs.includes(verb))
          return kept.length > 0 ? { ...rule, verbs: kept } : []
        }),
      )

    const logger = memoryLogger()
    const { kubeconfig } = await signIn(cluster, deployment)
    // The server checks a watch's permission only when it begins.
    const timing = { watchTimeout: 1500, longestBackoff: 500 }
    const manager = await createManager({
      operator: previews,
      kubeconfig,
      logger,
      timing,
      healthAddress: '127.0.0.1:0',
    })
    const stopping = new AbortController()
    const running = manager.run(stopping.signal)
    onTestFinished(() => stopping.abort() ?? running)
    await eventually(() => manager.status().phase === 'running')
    const readiness = async () =>
      (await fetch(`http://127.0.0.1:${manager.status().ports.health}/readyz/caches`)).text()
    const reports = (text) => logger.lines.filter(({ msg, error }) => `${msg} ${error}`.includes(text))

    await revoke('namespaces', ['get', 'list', 'watch'])
    await eventually(async () => /cannot (list|watch) resource "namespaces"/.test(await readiness()))
    await cluster.api('POST', '/api/v1/namespaces', { metadata: { name: 'kept', labels: { pinned: 'yes' } } })
    await addPreview('kept', 'pinned', '0s')
    await addPreview('default', 'overdue', '0s')
    const heldKeys = () => reports('resource "namespaces"').map(({ key }) => key)
    await eventually(() => ['Preview kept/pinned', 'Preview default/overdue'].every((key) => heldKeys().includes(key)))
    expect([await isGone('kept', 'pinned'), await isGone('default', 'overdue')]).toEqual([false, false])

    await revoke('previews', ['delete'])
    await eventually(async () => (await readiness()) === 'ok')
    const refusals = () => manager.context.registry.getSingleMetricAsString('reckon_effects_total')
    await eventually(async () => /type="delete",outcome="failed"} ([4-9]|\d\d)/.test(await refusals()))
    expect(reports('cannot delete resource "previews"')).toMatchObject([
      { level: 'error', key: 'Preview default/overdue' },
    ])

    await setRules(rules)
    await eventually(() => isGone('default', 'overdue'))
    await eventually(() => reports('Recovered').some(({ key }) => key === 'Preview default/overdue'))
    expect(await isGone('kept', 'pinned')).toBe(false)
  })
})
