import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { folderWith } from '../cli/support.js'
import { install, signIn } from '../manager/replicas.js'
import { runsIn } from '../replay/support.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually, kill } from '../support/control-plane.js'
import { reckon, spawnReckon } from '../support/reckon.js'

const OPERATOR = 'test/replay/fixtures/operator.ts'
const MARKER = 'hunter2'

describeWithCluster('a run that is recorded on a real server', () => {
  const cluster = useControlPlane()
  const send = (kind, namespace, name, fields) => {
    const apiVersion = kind === 'Parcel' ? 'example.dev/v1' : 'v1'
    const object = { apiVersion, kind, metadata: { namespace, name }, ...fields }
    return cluster.kubectl(['apply', '-f', '-'], JSON.stringify(object))
  }
  const sendParcel = (namespace, name, kilos, to) => send('Parcel', namespace, name, { spec: { kilos, to } })
  const statusIs = (namespace, name, status) =>
    eventually(async () => {
      const { body } = await cluster.api('GET', `/apis/example.dev/v1/namespaces/${namespace}/parcels/${name}`)
      return expect(body.status).toMatchObject(status) ?? true
    })

  test('replays the same, shows just what a changed line affects, and holds no Secret data', async () => {
    const source = readFileSync(OPERATOR, 'utf8')
    const folder = folderWith({ 'changed.ts': source.replace('kilos > 20 ? 5 : 0', 'kilos > 20 ? 7 : 0') })
    const file = join(folder, 'runs.jsonl')
    const { kubeconfig } = await signIn(cluster, await install(cluster, ['--operator', OPERATOR]))
    await cluster.kubectl(['create', 'namespace', 'vault'])
    await send('ConfigMap', 'default', 'rate', { data: { perKilo: '2' } })
    await send('Secret', 'vault', 'safe', { stringData: { code: MARKER } })

    const child = spawnReckon(['run', '--operator', OPERATOR, '--kubeconfig', kubeconfig, '--record', file])
    onTestFinished(() => kill(child))
    const log = text(child.stderr)
    await sendParcel('default', 'light', 1, 'york')
    await statusIs('default', 'light', { price: 6 })
    await send('ConfigMap', 'default', 'rate', { data: { perKilo: 'unusable' } })
    await sendParcel('default', 'heavy', 30, 'bath')
    await statusIs('default', 'heavy', { price: 69 })
    await sendParcel('default', 'lost', 1, 'nowhere')
    await statusIs('default', 'lost', { note: 'HandlerFailed' })
    await sendParcel('vault', 'safe', 1, 'vault')
    const copy = () => cluster.api('GET', '/api/v1/namespaces/vault/configmaps/safe')
    await eventually(async () => (await copy()).body.data?.code === MARKER)
    // This one lists the copy.
    await sendParcel('vault', 'neighbour', 1, 'york')
    await statusIs('vault', 'neighbour', { price: 5 })
    child.kill('SIGTERM')
    expect(await once(child, 'close')).toEqual([0, null])

    const replay = (operator) => reckon(['replay', file, '--operator', operator, '-o', 'json', '--detailed-exitcode'])
    const [same, different] = await Promise.all([replay(OPERATOR), replay(join(folder, 'changed.ts'))])
    expect([same.code, different.code]).toEqual([0, 2])
    const runs = await runsIn(file)
    const linesOf = (some) => some.map(({ line }) => line)
    expect(runs.some(({ key }) => key.namespace === 'vault')).toBe(true)
    expect(JSON.parse(same.stdout)).toMatchObject({ same: runs.length, different: [], notReplayable: [] })
    expect(linesOf(JSON.parse(different.stdout).different)).toEqual(
      linesOf(runs.filter(({ key }) => key.name === 'heavy')),
    )
    const everything = JSON.stringify([readFileSync(file, 'utf8'), same, different, await log])
    for (const form of [MARKER, btoa(MARKER)]) expect(everything).not.toContain(form)
  })
})
