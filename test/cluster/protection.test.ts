import { ownerReferenceTo } from 'kube-reckon'
import { beforeAll, expect, test } from 'vitest'
import { deployWithWebhooks } from '../admission/deployed.js'
import { INVALID_SAMPLES, readSample, referenceCrds, VALID_SAMPLES } from '../policies/protection/samples.js'
import { aUsage, named } from '../policies/protection/support.js'
import { ENFORCE_OWNERS } from '../support/admission-plugins.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually, kill } from '../support/control-plane.js'
import { describeWithReferences, referenceFile } from '../support/requirements.js'

const example = (name) => `examples/protection/${name}.yaml`

/** Given to each replica too, since there is no kubelet to mount the ConfigMap. */
const CONFIG = `--protection-config=${example('config')}`

describeWithCluster('protection on a real server, with the RBAC that it prints', () => {
  const cluster = useControlPlane({ controllerManager: true, apiServerFlags: [ENFORCE_OWNERS] })
  const deployed = {}

  beforeAll(async () => {
    Object.assign(
      deployed,
      await deployWithWebhooks(cluster, ['--policy', 'protection', CONFIG, '-f', example('usage'), '--grant=crds']),
    )
    await cluster.kubectl(['create', 'namespace', 'crossplane-system'])
  })

  const send = (verb, object, ...flags) => cluster.kubectl([verb, '-f', '-', ...flags], JSON.stringify(object))
  const get = async (...args) =>
    JSON.parse((await cluster.kubectl(['get', ...args, '--ignore-not-found', '-o', 'json'])) || 'null')
  const isGone = async (object) => (await send('get', object, '--ignore-not-found')) === ''
  const recordOfShop = async () =>
    (await get('resourceusages'))?.items.find(({ spec }) => spec.targetRef.name === 'shop')
  const refusalOf = (deleting) => deleting.then(expect.unreachable, ({ stderr }) => stderr)

  async function serve(flags = []) {
    const replica = await deployed.start([CONFIG, ...flags])
    await deployed.route(replica)
    return replica
  }

  /** A killed replica keeps its Lease, which the next test would have to wait for. */
  const UNELECTED = '--leader-elect=false'

  test('kubectl delete is refused by a standby, naming the user, and replayed across a kill -9', async () => {
    const leader = await deployed.start([CONFIG])
    await cluster.kubectl(['apply', '-f', example('shop'), '-f', example('usage')])
    await cluster.kubectl(['wait', '--for=condition=Ready', 'usage/shop-needs-prices'])
    const standby = await serve()

    const dryRun = () => refusalOf(cluster.kubectl(['delete', 'configmap/prices', '--dry-run=server']))
    await eventually(async () => (await dryRun()).includes('by Deployment/shop'))
    expect(JSON.stringify(await get('configmap/prices'))).not.toContain('deletion-attempt')

    expect(await refusalOf(cluster.kubectl(['delete', 'configmap/prices', '--cascade=foreground']))).toBe(
      'Error from server (Conflict): admission webhook "nousages.protection.crossplane.io" denied the request: ' +
        'ConfigMap default/prices is in use. It has 1 usage: Usage default/shop-needs-prices, by Deployment/shop\n',
    )
    const { annotations } = (await get('configmap/prices')).metadata
    expect(annotations['usage.crossplane.io/deletion-attempt-with-policy']).toBe('Foreground')
    expect(await standby.metrics()).toContain('leader_election_master_status{name="protection"} 0')

    await Promise.all([kill(leader.child), kill(standby.child)])
    await cluster.kubectl(['delete', 'deployment/shop'])
    await serve([UNELECTED])
    await eventually(async () => !(await get('configmap/prices')) && !(await get('usage/shop-needs-prices')))
    await eventually(async () => !(await recordOfShop()))
  })

  async function expectRecordsToHold() {
    const replica = await serve([UNELECTED])
    await cluster.kubectl(['apply', '-f', example('shop')])
    const record = await eventually(recordOfShop)
    await send('delete', record, '--wait=false')
    await cluster.kubectl(['delete', 'configmap/prices', '--wait=false'])
    const events = () =>
      cluster.kubectl(['get', 'events', '--field-selector', `involvedObject.uid=${record.spec.sourceRef.uid}`])
    await eventually(async () => (await events()).includes('In use by Deployment default/shop.'))
    await eventually(async () =>
      (await cluster.kubectl(['get', 'events'])).includes(`resourceusage/${record.metadata.name}`),
    )
    const held = await get('resourceusage', record.metadata.name)

    await cluster.kubectl(['delete', 'deployment/shop'])
    await eventually(async () => !(await get('configmap/prices')) && (await isGone(record)))
    expect(replica.log().filter(({ level }) => level === 'error')).toEqual([])
    return held
  }

  test('a recorded object waits for its user', async () => {
    expect((await expectRecordsToHold()).status.conditions).toMatchObject([{ type: 'Terminating', reason: 'InUse' }])
  })

  test('a user that owns its Usage and what it uses is deleted in the foreground, and goes first', async () => {
    await serve([UNELECTED])
    const make = (name, more) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ...more } })
    const parent = JSON.parse(await send('create', make('parent', { finalizers: ['example.dev/slow'] }), '-o', 'json'))
    const ownerReferences = [ownerReferenceTo(parent)]
    const database = make('database', { ownerReferences })
    const usage = aUsage('needs', { of: named(database), by: named(parent), replayDeletion: true }, { ownerReferences })
    for (const object of [database, usage]) await send('create', object)
    await send('wait', usage, '--for=condition=Ready')

    await send('delete', parent, '--cascade=foreground', '--wait=false')
    await eventually(async () => !(await get('configmap/parent')).metadata.finalizers.includes('foregroundDeletion'))
    expect(await isGone(database)).toBe(false)
    await cluster.kubectl(['patch', 'configmap/parent', '--type=merge', '-p', '{"metadata":{"finalizers":null}}'])
    await eventually(async () => (await isGone(database)) && (await isGone(usage)))
  })

  describeWithReferences("with the references' files", () => {
    async function expectInvalidRefused() {
      for (const name of INVALID_SAMPLES) {
        expect(await refusalOf(send('create', readSample(name).usage))).toMatch(/is invalid: .*spec\.by/)
      }
    }

    test('our CRDs refuse the invalid samples', expectInvalidRefused)

    test('under their CRDs, the samples behave as described', async () => {
      for (const crd of referenceCrds()) await send('apply', crd)
      await serve([UNELECTED])
      await expectInvalidRefused()
      for (const name of VALID_SAMPLES) {
        const { used, using, usage } = readSample(name)
        for (const object of [used, using ?? [], usage].flat()) await send('create', object)
        await send('wait', usage, '--for=condition=Ready')
        const cause = using?.metadata.name ?? usage.spec.reason
        await eventually(async () => (await refusalOf(send('delete', used))).includes(cause))

        // The garbage collector would take half a minute to discover the new kinds.
        if (using) await send('delete', using)
        await send('delete', usage, '--ignore-not-found')
        if (!usage.spec.replayDeletion) await send('delete', used)
        await eventually(() => isGone(used))
      }
    })

    test("under the provider's CRD, which has no status, a recorded object waits too", async () => {
      await cluster.kubectl([
        'replace',
        '-f',
        referenceFile('protection/btp/btp.sap.crossplane.io_resourceusages.yaml'),
      ])
      expect((await expectRecordsToHold()).status).toBeUndefined()
    })
  })
})
