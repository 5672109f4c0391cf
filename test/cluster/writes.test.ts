import {
  anyKind,
  apply,
  crdOf,
  create,
  defineController,
  defineOperator,
  independently,
  jsonEquals,
  Namespace,
  patch,
  patchStatus,
  Secret,
  setCondition,
  untypedKind,
} from 'kube-reckon'
import { beforeAll, expect, test } from 'vitest'
import { openConnections } from '../../src/adapters/kubernetes/connections.js'
import { Driver } from '../../src/adapters/kubernetes/driver.js'
import { predictorFor } from '../../src/adapters/manager/prediction.js'
import { CASES, contentOf, foreignCrd, Route } from '../engine/reapplied.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually } from '../support/control-plane.js'

describeWithCluster('writes on a real server', () => {
  const cluster = useControlPlane()
  const list = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items })
  const applyAs = (manager, ...items) =>
    cluster.kubectl(['apply', '--server-side', `--field-manager=${manager}`, '-f', '-'], list(items))
  const stored = async (...items) => {
    const found = JSON.parse(await cluster.kubectl(['get', '-o', 'json', '-f', '-'], list(items)))
    return found.items ?? [found]
  }

  /** The outcome of one effect for each object, in the first run that has neither a conflict nor a failed read. */
  async function run(objects, effectOf, isShadow = false) {
    const controller = defineController({
      name: 'app',
      for: { kind: Namespace, name: 'default' },
      reads: [anyKind],
      writes: [[anyKind, 'create', 'apply', 'patch', 'status']],
      reconcile: ({ view }) => [
        independently(objects.map((each, at) => [effectOf(each, view.get(untypedKind(each), each.metadata), at)])),
      ],
    })
    const operator = defineOperator({ name: 'app', controllers: [controller], kinds: [Route] })
    const settings = isShadow ? { withhold: () => 'skip', changesNothing: predictorFor(operator) } : {}
    const connections = await openConnections({ home: { kubeconfig: cluster.kubeconfig } })
    const steps = []
    const driver = new Driver(operator, connections, { settings, onStep: (step) => steps.push(step), onNotice() {} })
    try {
      const { results } = await eventually(() =>
        steps.find(({ outcome }) => !['conflict', 'held'].includes(outcome.type)),
      )
      return objects.map(({ metadata }) => results.find(({ effect }) => effect.target.name === metadata.name).outcome)
    } finally {
      driver.stop()
      await connections.close()
    }
  }

  beforeAll(async () => {
    await applyAs('test', crdOf(Route), foreignCrd)
    await cluster.crdsServed()
  })

  test('an apply changes an object just when shadow mode says that it would', async () => {
    const [firsts, seconds] = ['first', 'second'].map((each) => CASES.map((given) => given[each]))
    const changed = CASES.filter(({ changes }) => changes).map(({ title }) => title)
    const titles = (flags) => CASES.filter((_case, at) => flags[at]).map(({ title }) => title)
    await run(firsts, (object) => apply(object))
    const before = (await stored(...firsts)).map(contentOf)

    const predicted = await run(seconds, (object) => apply(object), true)
    expect(titles(predicted.map(({ type }) => type === 'withheld'))).toEqual(changed)
    await run(seconds, (object) => apply(object))
    const after = (await stored(...firsts)).map(contentOf)
    expect(titles(after.map((content, at) => !jsonEquals(content, before[at])))).toEqual(changed)
  })

  test("a Secret that was applied with stringData loses the keys that were dropped, and keeps others' keys", async () => {
    const metadata = { namespace: 'default', name: 'logins' }
    const logins = (stringData) => Secret.make({ metadata, stringData })
    await applyAs('app', logins({ admin: 'x', guest: 'x' }))
    await applyAs('other', logins({ other: 'x' }))
    await run([logins({ admin: 'y' })], (object) => apply(object))
    expect((await stored(logins({})))[0].data).toEqual({ admin: 'eQ==', other: 'eA==' })
  })

  test('a condition is stored on a Deployment, which has no place for its observedGeneration', async () => {
    const { first } = CASES.find(({ title }) => title === 'quantities')
    await applyAs('app', first)
    const condition = { type: 'Checked', status: true, reason: 'Fine' }
    expect(await run([first], (_object, live) => setCondition(live, 0, condition))).toEqual([{ type: 'done' }])
    expect((await stored(first))[0].status.conditions).toContainEqual(expect.objectContaining({ type: 'Checked' }))
  })

  test('a write of which the server would drop a part fails', async () => {
    const route = (name) => Route.make({ metadata: { namespace: 'default', name }, spec: {} })
    const map = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'default', name } })
    await applyAs('test', route('status'), route('unknown'), map('plain'))
    const writes = [
      [route('status'), (_object, live) => patch(live, (draft) => void (draft.status = { phase: 'Ready' }))],
      [route('unknown'), (_object, live) => patch(live, ({ spec }) => void (spec.off = true))],
      [map('plain'), (_object, live) => patchStatus(live, () => ({ phase: 'Ready' }))],
      [map('new'), (object) => create({ ...object, date: {} })],
    ]
    const objects = writes.map(([object]) => object)
    expect(await run(objects, (object, live, at) => writes[at][1](object, live))).toMatchObject([
      { reason: 'StatusIgnored' },
      { reason: 'UnknownField', message: "The server's Route has no field spec.off" },
      { reason: 'NoSubresource' },
      { reason: 'UnknownField', message: "The server's ConfigMap has no field date" },
    ])
  })
})
