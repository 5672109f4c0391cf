import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { openConnections } from '../../src/adapters/kubernetes/connections.js'
import { kubeconfigText } from '../kubernetes/mock-server.js'
import {
  bodyOf,
  ConfigMap,
  clientFor,
  create,
  failureOf,
  get,
  QUICK,
  recorder,
  Secret,
  Widget,
} from '../kubernetes/support.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually } from '../support/control-plane.js'

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'

function definition(group: string, scope = 'Namespaced') {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
  const version = (name) => ({ name, served: true, storage: name === 'v1', schema, subresources: { status: {} } })
  const names = { plural: 'widgets', kind: 'Widget', shortNames: ['wd'] }
  return {
    metadata: { name: `widgets.${group}` },
    spec: { group, scope, names, versions: ['v1beta1', 'v1'].map(version) },
  }
}

const patch = (target, change, extra = {}) => ({ verb: 'patch', target, patch: change, fieldManager: 'test', ...extra })
const named = (name: string, type = ConfigMap) => ({ ...type, namespace: 'default', fields: { 'metadata.name': name } })

describeWithCluster('the client on a real API server', () => {
  const cluster = useControlPlane()
  const admin = (options?) => clientFor({ kubeconfig: cluster.kubeconfig }, options)
  const kubectl = (line: string) => cluster.kubectl(line.split(' '))

  function watching(client, scope) {
    const watch = recorder()
    client.watch(scope, watch.listener)
    return watch
  }

  /** A server that has just filled its cache of a kind may refuse the list's version, and then a new list follows. */
  const arrives = (watch, name: string) => watch.next(`changed ${name}`, `listed ${name}`)

  async function install(client, group: string, scope?: string) {
    const type = { apiVersion: `${group}/v1`, kind: 'Widget' }
    await eventually(async () => (await cluster.api('POST', CRDS, definition(group, scope))).code === 201)
    await eventually(() => bodyOf(client.request({ verb: 'list', scope: type })))
    return type
  }

  test('a paged list gives every item its type, and a watch goes on from it', async () => {
    const client = await admin({ sizes: { pageItems: 2 } })
    const labelled = (name, labels = { set: 'paged' }) =>
      create(name, { metadata: { name, namespace: 'default', labels } })
    for (const name of ['a', 'b', 'c', 'd', 'e']) await bodyOf(client.request(labelled(name)))
    const watch = watching(client, { ...ConfigMap, labels: { matchLabels: { set: 'paged' } } })
    const { items, resource } = await watch.next('listed a b c d e')
    expect(items).toMatchObject(Array(5).fill(ConfigMap))
    expect(resource).toEqual({
      ...ConfigMap,
      plural: 'configmaps',
      namespaced: true,
      shortNames: ['cm'],
      subresources: [],
    })
    await bodyOf(client.request(labelled('f')))
    await bodyOf(client.request(patch(get('a').target, { type: 'merge', body: { metadata: { labels: null } } })))
    await watch.next('changed f')
    await watch.next('deleted a')
  })

  test('a metadata-only watch gives objects their own type and nothing else', async () => {
    const client = await admin()
    await bodyOf(client.request(create('lean', { stringData: { password: 'hunter2' } }, Secret)))
    const watch = watching(client, { ...named('lean', Secret), metadataOnly: true })
    const { items } = await watch.next('listed lean')
    await bodyOf(client.request({ ...get('lean', Secret), verb: 'delete', propagation: 'Background' }))
    const { object } = await watch.next('deleted lean')
    for (const each of [items[0], object])
      expect(each).toEqual({ ...Secret, metadata: expect.objectContaining({ name: 'lean' }) })
  })

  test('odd names and selector values address just what they say', async () => {
    const client = await admin()
    const Role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' }
    const name = 'a,b=c\\ é?#&:+'
    await bodyOf(client.request(create(name, {}, Role)))
    expect((await bodyOf(client.request(get(name, Role)))).metadata.name).toBe(name)
    const namesFor = async (value) =>
      (await bodyOf(client.request({ verb: 'list', scope: named(value, Role) }))).items.map(
        (item) => item.metadata.name,
      )
    expect(await namesFor(name)).toEqual([name])
    expect(await namesFor('')).toEqual([])
  })

  test('JSON Patch works on a custom kind and can set null, as each other write works', async () => {
    const client = await admin()
    const type = await install(client, 'writes.dev')
    const { target } = get('one', type)
    const created = await bodyOf(client.request(create('one', { spec: { size: 1 } }, type)))
    const setNull = { type: 'json', operations: [{ op: 'replace', path: '/spec/size', value: null }] }
    expect((await bodyOf(client.request(patch(target, setNull)))).spec).toEqual({ size: null })
    const ready = { type: 'merge', body: { status: { ready: true } } }
    expect((await bodyOf(client.request(patch(target, ready, { subresource: 'status' })))).status).toEqual({
      ready: true,
    })
    const stale = await failureOf(client.request({ verb: 'update', target, body: created, fieldManager: 'test' }))
    expect(stale).toMatchObject({ code: 409, reason: 'Conflict' })
    const generated = create('', { metadata: { name: '', generateName: 'many-', namespace: 'default' } }, type)
    expect((await bodyOf(client.request(generated))).metadata.name).toMatch(/^many-.{5}$/)
  })

  test('an apply keeps every character, and takes over a field only when forced', async () => {
    const client = await admin()
    const apply = (text, fieldManager, force) => {
      const { object } = create('applied', { data: { text } })
      return client.request(patch(get('applied').target, { type: 'apply', body: object, force }, { fieldManager }))
    }
    const text = 'é😀 \u007f \u0085 \u009f \u2028 \ufeff \uffff\t\n'
    expect((await bodyOf(apply(text, 'one', false))).data).toEqual({ text })
    expect(await failureOf(apply('other', 'two', false))).toMatchObject({
      code: 409,
      causes: [{ field: '.data.text' }],
    })
    expect((await bodyOf(apply('other', 'two', true))).data).toEqual({ text: 'other' })
  })

  test('deleting a Job orphans nothing unless asked, and honours preconditions and dry runs', async () => {
    const client = await admin()
    const Job = { apiVersion: 'batch/v1', kind: 'Job' }
    const spec = { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'none' }] } } }
    const remove = (name, options) =>
      client.request({ ...get(name, Job), verb: 'delete', propagation: 'Background', ...options })
    for (const name of ['gone', 'orphaning']) await bodyOf(client.request(create(name, { spec }, Job)))
    await bodyOf(client.request({ ...create('dry', { spec }, Job), dryRun: true }))
    await bodyOf(remove('gone', { dryRun: true }))
    expect((await failureOf(remove('gone', { preconditions: { uid: 'other' } }))).reason).toBe('Conflict')
    await bodyOf(remove('gone', {}))
    await bodyOf(remove('orphaning', { propagation: 'Orphan' }))
    const { items } = await bodyOf(client.request({ verb: 'list', scope: Job }))
    expect(items).toMatchObject([{ metadata: { name: 'orphaning', finalizers: ['orphan'] } }])
  })

  test('discovery lists the preferred version first, and nothing for an unknown group', async () => {
    const client = await admin()
    await install(client, 'found.dev')
    const discover = async (group) => (await bodyOf(client.request({ verb: 'discover', group }))).resources
    await eventually(async () => (await discover('found.dev')).length === 2)
    expect(await discover('found.dev')).toMatchObject([
      { apiVersion: 'found.dev/v1', plural: 'widgets', shortNames: ['wd'], subresources: ['status'] },
      { apiVersion: 'found.dev/v1beta1' },
    ])
    expect(await discover('')).toContainEqual(expect.objectContaining({ kind: 'Node', namespaced: false }))
    expect(await discover('absent.dev')).toEqual([])
  })

  test('an aggregated API that is down fails alone, and is not called unserved', async () => {
    const client = await admin()
    const services = '/apis/apiregistration.k8s.io/v1/apiservices'
    const spec = { group: 'dead.dev', version: 'v1', groupPriorityMinimum: 100, versionPriority: 100 }
    const service = { namespace: 'default', name: 'absent' }
    await cluster.api('POST', services, { metadata: { name: 'v1.dead.dev' }, spec: { ...spec, service } })
    onTestFinished(() => cluster.api('DELETE', `${services}/v1.dead.dev`))
    await eventually(async () => (await cluster.api('GET', '/apis/dead.dev/v1')).code === 503)
    const watch = watching(client, { apiVersion: 'dead.dev/v1', kind: 'Metric' })
    await watch.next('failed 503')
    expect(watch.story()).not.toContain('unserved')
    expect((await failureOf(client.request(get('absent')))).reason).toBe('NotFound')
  })

  test("a watch follows a CRD's installation and removal, with no permission on CRDs", async () => {
    await kubectl('create clusterrole widgets --verb=* --resource=*.example.dev')
    await kubectl('create clusterrolebinding widgets --clusterrole=widgets --user=widgets')
    const connectUser = () =>
      clientFor({ kubeconfig: cluster.kubeconfigFor('widgets', { token: 'admin-token', as: 'widgets' }) })
    const [watcher, client] = [await connectUser(), await connectUser()]
    const watch = watching(watcher, Widget)
    await watch.next('unserved')
    expect(await failureOf(client.request(get('one', Widget)))).toMatchObject({ code: 404, reason: 'NotServed' })

    await install(client, 'example.dev')
    await watch.next('listed')
    expect((await failureOf(client.request(get('one', Widget)))).reason).toBe('NotFound')
    await bodyOf(client.request(create('one', {}, Widget)))
    await arrives(watch, 'one')

    await cluster.api('DELETE', `${CRDS}/widgets.example.dev`)
    await watch.next('deleted one')
    await watch.next('unserved')
    expect((await failureOf(client.request(get('one', Widget)))).reason).toBe('NotServed')
  })

  test("the first watch of a new CRD is no failure, though the server's own cache may not be filled yet", async () => {
    const client = await admin()
    const types = Array.from({ length: 20 }, (_, at) => ({ apiVersion: `new-${at}.example.dev/v1`, kind: 'Widget' }))
    for (const { apiVersion } of types) await cluster.api('POST', CRDS, definition(apiVersion.split('/')[0]))
    await cluster.crdsServed()
    const watches = types.map((type) => watching(client, type))
    for (const watch of watches) await watch.next('listed')
    for (const type of types) await bodyOf(client.request(create('first', {}, type)))
    for (const watch of watches) await arrives(watch, 'first')
    expect(watches.flatMap((watch) => watch.story()).filter((event) => event.startsWith('failed'))).toEqual([])
  })

  test('a kind that is installed again with another scope is found at its new path', async () => {
    const client = await admin()
    const type = await install(client, 'moved.dev')
    await cluster.api('DELETE', `${CRDS}/widgets.moved.dev`)
    await eventually(async () => (await cluster.api('GET', '/apis/moved.dev/v1')).code === 404)
    await install(await admin(), 'moved.dev', 'Cluster')
    expect((await bodyOf(client.request(create('one', {}, type)))).metadata).not.toHaveProperty('namespace')
  })

  test("a revoked permission fails the watch with the server's message, and heals with nothing missed", async () => {
    await kubectl('create role reader --verb=list,watch --resource=configmaps')
    const grant = () => kubectl('create rolebinding reader --role=reader --user=reader')
    await grant()
    const kubeconfig = cluster.kubeconfigFor('reader', { token: 'admin-token', as: 'reader' })
    const watch = watching(await clientFor({ kubeconfig }, { timing: { watchTimeout: 500 } }), named('missed'))
    await watch.next('listed')
    await kubectl('delete rolebinding reader')
    expect((await watch.next('failed 403')).failure.message).toContain('User "reader" cannot ')
    await kubectl('create configmap missed')
    await grant()
    await watch.next('listed missed')
  })

  test('streams that the server ends on time are resumed with no further list', async () => {
    const samples = []
    const options = { timing: { watchTimeout: 500 }, onRequest: (sample) => samples.push(sample) }
    const watch = watching(await clientFor({ kubeconfig: cluster.kubeconfig }, options), named('resumed'))
    await eventually(() => samples.length > 6)
    await kubectl('create configmap resumed')
    await watch.next('changed resumed')
    expect(watch.story().filter((event) => event !== 'bookmark')).toEqual(['listing', 'listed', 'changed resumed'])
  })

  test('a kind that cannot be watched is listed again and again', async () => {
    const watch = watching(await admin(), { apiVersion: 'v1', kind: 'ComponentStatus' })
    await eventually(() => watch.events.filter(({ type }) => type === 'listed').length > 2)
    expect(watch.events.filter(({ type }) => type === 'failed')).toEqual([])
  })

  test('failures on a Secret quote none of its data, and keep the messages that name only objects', async () => {
    const client = await admin()
    const stringData = { password: 'hunter2' }
    const { target } = get('db', Secret)
    await bodyOf(client.request(create('db', { stringData }, Secret)))
    const mistyped = { type: 'json', operations: [{ op: 'add', path: '/data/port', value: 5432 }] }
    const applied = {
      type: 'apply',
      force: true,
      body: create('db', { stringData: { password: ['hunter2'] } }, Secret).object,
    }
    for (const change of [mistyped, applied]) {
      expect(JSON.stringify(await failureOf(client.request(patch(target, change))))).not.toMatch(/hunter2|aHVudGVyMg/)
    }
    expect((await failureOf(client.request(create('db', {}, Secret)))).message).toBe('secrets "db" already exists')
  })

  test('a kubeconfig Secret needs permission on that Secret alone, impersonates and rotates', async () => {
    const client = await admin()
    await kubectl('create role edge --verb=list,watch --resource=secrets --resource-name=edge')
    await kubectl('create rolebinding edge --role=edge --user=operator')
    const server = { server: cluster.url, 'certificate-authority-data': readFileSync(cluster.caFile, 'base64') }
    const contentFor = (token) => ({ stringData: { value: kubeconfigText(server, { token }) } })
    await bodyOf(client.request(create('edge', contentFor('expired'), Secret)))
    const home = { kubeconfig: cluster.kubeconfigFor('operator', { token: 'admin-token', as: 'operator' }) }
    const connections = await openConnections({ home, timing: QUICK })
    onTestFinished(() => connections.close())

    const edge = { secret: { namespace: 'default', name: 'edge', key: 'value' } }
    const watch = recorder()
    connections.watch(edge, named('remote'), watch.listener)
    await watch.next('failed 401')
    await bodyOf(client.request(patch(get('edge', Secret).target, { type: 'merge', body: contentFor('admin-token') })))
    await watch.next('listed')
    const createAs = (impersonate) => connections.request({ ...edge, impersonate }, create('remote'))
    expect((await failureOf(createAs({ user: 'zoë' }))).message).toContain('User "zoë" cannot create')
    await bodyOf(createAs({ user: 'zoë', groups: ['tenants', 'system:masters'] }))
    await watch.next('changed remote')
  })

  test('a watch outlives a restart of the server', async () => {
    const client = await admin()
    const watch = watching(client, named('after'))
    await watch.next('listed')
    await bodyOf(client.request(create('moves-the-version-on', {}, Secret)))
    await cluster.killApiServer()
    await watch.next('failed 0')
    await cluster.startApiServer()
    await watch.next('listed')
    await bodyOf(client.request(create('after')))
    await arrives(watch, 'after')
    expect(watch.story()).not.toContain('unserved')
  })
})
