import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import {
  addFinalizer,
  allow,
  answers,
  ConfigMap,
  create,
  Deployment,
  defineController,
  defineEffect,
  defineLoader,
  defineOperator,
  defineValidatingWebhook,
  deny,
  handle,
  metadataOf,
  patchStatus,
  remove,
  requeueAt,
} from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { breachesOf } from '../../src/cli/plan/disruptions.js'
import { progressOn } from '../../src/cli/plan/progress.js'
import { planAsText } from '../../src/cli/plan/text.js'
import { crdOf } from '../../src/core/kinds/crd.js'
import { causalChain, livePlan, plan } from '../../src/entry/plan.js'
import { ApiServer } from '../../src/simulator/server/api-server.js'
import notes, { Note } from '../cli/fixtures/operator.js'
import { note, secret } from '../cli/support.js'
import { deployment } from '../policies/idler/support.js'

const now = Date.parse('2027-03-01T00:00:00Z')
const FORBIDDEN = E.left({ code: 403, reason: 'Forbidden', message: 'cannot list resource' })

const configMap = (name, metadata = {}, data = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, ...metadata },
  data,
})
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
})
const withUid = (object) => ({ ...object, metadata: { ...object.metadata, uid: `uid-${object.metadata.name}` } })
const kindOf = (request) => (request.scope ?? request.target ?? request.object)?.kind

/** Another simulated server stands in for the real one. `intercept` may answer in its place. */
function clusterWith(objects, intercept = (_request) => undefined) {
  const server = new ApiServer({ now: () => now - 1000, seed: 7 })
  for (const { metadata, ...object } of objects) {
    expect(server.load({ ...object, metadata: { namespace: 'default', ...metadata } })).toMatchObject({ _tag: 'Right' })
  }
  const requests = []
  async function request(_connection, asked) {
    requests.push(asked)
    return structuredClone(intercept(asked) ?? server.request(asked))
  }
  return { server, requests, request }
}

const withNotes = (objects, intercept?) => clusterWith([crdOf(Note), ...objects], intercept)

const changesOf = ({ timeline }) =>
  timeline
    .flatMap((entry) => entry.changes ?? entry.change ?? [])
    .map(({ type, ref }) => `${type} ${ref.kind} ${ref.name}`)

const unknownsOf = ({ unknowns }, wanted) =>
  unknowns.filter(({ type }) => type === wanted).map(({ message }) => message)

describe('reading', () => {
  test('sends only reads, each once, and lists only what is declared', async () => {
    const cluster = withNotes([note('a', { text: 'hi' }), configMap('other')])
    const result = await livePlan(notes, cluster, { now, advance: 3_600_000 })
    expect(changesOf(result)).toEqual(['created ConfigMap a'])
    expect(result.objects.map(({ metadata }) => metadata.name)).toEqual(['a'])
    expect(new Set(cluster.requests.map(({ verb }) => verb))).toEqual(new Set(['discover', 'get', 'list']))
    expect(
      cluster.requests
        .filter(({ verb }) => verb === 'list')
        .map(kindOf)
        .sort(),
    ).toEqual(['Note', 'Secret'])
    expect(new Set(cluster.requests.map((each) => JSON.stringify(each))).size).toBe(cluster.requests.length)
  })

  test('a write meets the object that is there, though nothing watches its kind', async () => {
    const result = await livePlan(notes, withNotes([note('a', { text: 'hi' }), configMap('a')]), { now })
    expect(changesOf(result)).toEqual(['changed ConfigMap a'])
  })

  test('the names of many new objects are checked with one list', async () => {
    const many = Array.from({ length: 200 }, (_, at) => note(`n${at}`))
    const cluster = withNotes([...many, configMap('n99', {}, { kept: 'yes' })])
    const result = await livePlan(notes, cluster, { now })
    expect(result.counts).toMatchObject({ created: 199, changed: 1 })
    expect(result.objects.find(({ metadata }) => metadata.name === 'n99').data).toEqual({ kept: 'yes' })
    expect(cluster.requests.length).toBeLessThan(50)
  })

  test('a forbidden kind holds its reader, and never looks empty', async () => {
    const refusing = (request) => (kindOf(request) === 'Secret' ? FORBIDDEN : undefined)
    const result = await livePlan(notes, withNotes([note('a', { secret: 'db' }), note('b'), secret], refusing), { now })
    expect(changesOf(result)).toEqual(['created ConfigMap b'])
    expect(result.unsettled).toMatchObject([{ key: { name: 'a' }, reason: expect.stringContaining('cannot be read') }])
    expect(unknownsOf(result, 'unreadable')).toEqual(['Secret cannot be read: cannot list resource.'])
  })

  test('a cluster that does not answer is an error', async () => {
    const cluster = clusterWith([], () => E.left({ code: 0, reason: 'Unreachable', message: 'No answer' }))
    await expect(livePlan(notes, cluster)).rejects.toThrow('The cluster cannot be used: No answer')
  })

  test('an object that was fetched as metadata is made whole before a write', async () => {
    const marker = defineController({
      name: 'marker',
      for: metadataOf(Deployment),
      writes: [[Deployment, 'finalizer']],
      reconcile: ({ object }) => [addFinalizer(object, 'example.dev/mark')],
    })
    const result = await livePlan(marker, clusterWith([deployment('web', 2, 'default')]), { now })
    expect(result.objects).toMatchObject([{ metadata: { finalizers: ['example.dev/mark'] }, spec: { replicas: 2 } }])
    expect(result.timeline[0].changes[0].fields).toHaveLength(1)
  })

  test('a terminating namespace stays while something holds it', async () => {
    const ending = { name: 'old', deletionTimestamp: '2027-01-01T00:00:00Z' }
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: ending, spec: { finalizers: ['kubernetes'] } }
    const held = configMap('held', { ...ending, name: 'held', namespace: 'old', finalizers: ['example.dev/hold'] })
    const result = await livePlan(notes, withNotes([namespace, held, note('a', {}, { namespace: 'old' })]), { now })
    expect(changesOf(result)).not.toContain('deleted Namespace old')
  })
})

describe('kinds', () => {
  test("a CRD that is not installed is taken from the operator's own", async () => {
    const result = await livePlan(notes, clusterWith([]), { now, objects: [note('a')] })
    expect(changesOf(result)).toEqual(['created Note a', 'created ConfigMap a'])
    expect(unknownsOf(result, 'notModelled')).toContain("Note is not installed, so the operator's CRD is assumed.")
  })

  test('a kind whose CRD may not be read works without a schema', async () => {
    const refusing = (request) => (kindOf(request) === 'CustomResourceDefinition' ? FORBIDDEN : undefined)
    const result = await livePlan({ ...notes, kinds: [] }, withNotes([note('a')], refusing), { now })
    expect(changesOf(result)).toEqual(['created ConfigMap a'])
    expect(unknownsOf(result, 'notModelled').join()).toContain('neither defaulted nor validated')
  })
})

describe('files and deletions', () => {
  test('a file edits the live object, which keeps its identity, status and other fields', async () => {
    const cluster = withNotes([
      { ...withUid(note('a', { text: 'old' }, { labels: { kept: 'yes' } })), status: { runs: 3 } },
    ])
    const saved = note('a', { text: 'new' }, { uid: 'stale', resourceVersion: '1' })
    const result = await livePlan(notes, cluster, { now, objects: [saved] })
    expect(result.timeline[0]).toMatchObject({ actor: 'file', change: { fields: [{ before: 'old', after: 'new' }] } })
    expect(result.timeline[1].causes).toMatchObject([{ entry: 0 }])
    expect(result.objects).toMatchObject([
      { metadata: { uid: 'uid-a', generation: 2, labels: { kept: 'yes' } }, status: { runs: 3 } },
      { data: { text: 'new' } },
    ])
  })

  test('a file takes away what kubectl applied before', async () => {
    const cluster = withNotes([])
    const object = configMap('a', { namespace: 'default' }, { one: '1', two: '2' })
    cluster.server.request({ verb: 'create', object, fieldManager: 'kubectl-client-side-apply' })
    const result = await livePlan(notes, cluster, { now, objects: [configMap('a', {}, { one: '1' })] })
    expect(result.objects[0].data).toEqual({ one: '1' })
  })

  test('a file that the server would refuse is an error with its place', async () => {
    const planning = livePlan(notes, withNotes([]), {
      objects: [note('a', {}, { namespace: 'gone' })],
      places: ['a.yaml:1'],
    })
    await expect(planning).rejects.toThrow('a.yaml:1: Note gone/a: namespaces "gone" not found')
  })

  const web = withUid(deployment('web', 1, 'default'))
  const child = withUid(configMap('child', ownedBy(web)))
  const family = [
    web,
    child,
    { ...deployment('grandchild', 1, 'default'), metadata: { name: 'grandchild', ...ownedBy(child) } },
  ]

  test.each([
    ['Background', ['deleted Deployment web', 'deleted ConfigMap child', 'deleted Deployment grandchild']],
    ['Orphan', ['terminating Deployment web', 'changed ConfigMap child', 'deleted Deployment web']],
  ])('a %s deletion reaches dependents that nothing watches', async (propagation, expected) => {
    const deletions = [{ kind: 'deploy', name: 'web', propagation }]
    const result = await livePlan(notes, withNotes(family), { now, deletions })
    expect(changesOf(result)).toEqual(expected)
    expect(unknownsOf(result, 'unfetched')).toEqual([])
    expect(causalChain(result, ({ name }) => name === 'child')).toEqual([0, 1])
  })

  test("the operator's own deletion reaches them too", async () => {
    const sweep = defineController({
      name: 'sweep',
      for: { kind: Deployment, namespace: 'default', name: 'web' },
      writes: [[Deployment, 'delete']],
      reconcile: ({ object }) => [remove(object)],
    })
    const result = await livePlan(sweep, clusterWith(family), { now })
    expect(changesOf(result)).toContain('deleted Deployment grandchild')
    expect(unknownsOf(result, 'unfetched')).toEqual([])
  })

  describe('a gate on lost data', () => {
    const role = withUid({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: 'tenant' },
    })
    const between = withUid(configMap('between', ownedBy(role)))
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
    const claim = {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'data', ...ownedBy(between) },
      spec,
    }

    async function breachesIf(objects, forbiddenKind?) {
      const cluster = withNotes([role, ...objects], (request) =>
        kindOf(request) === forbiddenKind && request.scope ? FORBIDDEN : undefined,
      )
      const deletions = [{ kind: 'clusterrole', name: 'tenant' }]
      return breachesOf(await livePlan(notes, cluster, { now, deletions }), ['data-loss'])
    }

    test('sees a claim that a cluster-scoped object owns by way of another', async () => {
      expect(await breachesIf([between, claim])).toEqual([
        'PersistentVolumeClaim default/data: delete, after the deletion of their owner',
      ])
      expect(await breachesIf([between])).toEqual([])
    })

    test('fails if a kind on that way cannot be listed, but not for any other', async () => {
      expect(await breachesIf([between, claim], 'ConfigMap')).toEqual([expect.stringContaining('cannot be ruled out')])
      expect(await breachesIf([between], 'ConfigMap')).toEqual([])
    })
  })

  test('the kinds that a deletion could not look at are named', async () => {
    const refusing = (request) => (kindOf(request) === 'ConfigMap' ? FORBIDDEN : undefined)
    const result = await livePlan(notes, withNotes(family, refusing), {
      now,
      deletions: [{ kind: 'deploy', name: 'web' }],
    })
    expect(unknownsOf(result, 'unfetched')).toContainEqual(
      expect.stringContaining('may reach kinds that cannot be listed: ConfigMap.'),
    )
  })

  test("the operator's webhook reviews a deletion with what it reads on demand", async () => {
    const guard = defineValidatingWebhook({
      name: 'guard.example.dev',
      for: Note,
      operations: ['DELETE'],
      reads: [{ kind: ConfigMap, byName: true }],
      review: ({ view }) => {
        const lock = view.get(ConfigMap, { namespace: 'default', name: 'lock' })
        return lock ? deny(`locked by ${lock.data.holder}`) : allow()
      },
    })
    const cluster = withNotes([note('a'), configMap('lock', {}, { holder: 'ops' })])
    const operator = defineOperator({ name: 'guard', webhooks: [guard] })
    const result = await livePlan(operator, cluster, { now, deletions: [{ kind: 'note', name: 'a' }] })
    expect(result.timeline).toMatchObject([{ type: 'refusal', message: expect.stringContaining('locked by ops') }])
    expect(result.warnings).toEqual([])
  })

  test('a deletion finds a custom kind that the operator does not know', async () => {
    const idle = defineOperator({ name: 'idle' })
    const result = await livePlan(idle, withNotes([note('a')]), { now, deletions: [{ kind: 'nt', name: 'a' }] })
    expect(changesOf(result)).toEqual(['deleted Note a'])
  })
})

describe('the world beyond the cluster', () => {
  const known = defineLoader({ name: 'known', key: t.string, value: t.boolean, refresh: 60_000 })
  const register = defineEffect({
    name: 'register',
    input: t.string,
    output: t.boolean,
    changes: (name) => [answers(known, name)],
  })
  const counted = (object) =>
    patchStatus(object, (status) => {
      status.runs = (status.runs ?? 0) + 1
    })
  const registrar = defineController({
    name: 'registrar',
    for: Note,
    reads: [known],
    writes: [register, [Note, 'status']],
    reconcile: ({ object, view, now }) =>
      view.load(known, object.metadata.name) ? [] : [register(object.metadata.name), counted(object), requeueAt(now)],
  })

  async function planWith(simulated) {
    const asked = []
    const real = async (name) => asked.push(name) > 0 && name === 'old'
    const handlers = [
      handle(known, { real, simulated: () => true }),
      handle(register, { real: expect.unreachable, simulated }),
    ]
    const operator = defineOperator({ name: 'registrar', controllers: [registrar], handlers })
    return { asked, result: await livePlan(operator, withNotes([note('old'), note('new')]), { now, advance: 600_000 }) }
  }

  test('is read for real, once, and written only by simulated handlers', async () => {
    const { asked, result } = await planWith(() => true)
    expect(asked).toEqual(['new', 'old'])
    expect(result).toMatchObject({ settled: true, counts: { otherEffects: 1 } })
  })

  test('an effect with no simulated handler neither fails nor loops', async () => {
    const { result } = await planWith(undefined)
    expect(result.settled).toBe(true)
    expect(result.timeline[0].results[0]).toMatchObject({ effect: { name: 'register' }, notSimulated: true })
    expect(result.timeline.length).toBeLessThan(10)
  })
})

test('a server dry run judges first writes only, and its words lose the Secret data that they quote', async () => {
  const denying = (request) =>
    request.dryRun && request.target.name !== 'fine'
      ? E.left({ code: 403, reason: 'Forbidden', message: `denied: ${JSON.stringify(request.patch.body.data)}` })
      : undefined
  const cluster = withNotes(
    [note('fine'), note('plain', { text: 'hi' }), note('copy', { secret: 'db' }), secret],
    denying,
  )
  const objects = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'fine' } },
    note('later', {}, { namespace: 'fine' }),
  ]
  const result = await livePlan(notes, cluster, { now, objects, serverDryRun: true })
  expect(result.serverDryRun).toEqual({ accepted: 2, refused: 2, notJudged: 2 })
  const messages = result.timeline.flatMap((entry) => entry.serverRefusals ?? []).map(({ message }) => message)
  expect(messages).toEqual(['denied: {"text":"(redacted)"}', 'denied: {"text":"hi"}'])
  expect(JSON.stringify(result)).not.toMatch(/hunter2|aHVudGVyMg/)
  expect(cluster.requests.filter(({ verb, dryRun }) => !['discover', 'get', 'list'].includes(verb) && !dryRun)).toEqual(
    [],
  )
})

test('a causal chain leads through timers and other objects, and leaves the rest out', async () => {
  const later = defineController({
    name: 'later',
    for: Note,
    writes: [[ConfigMap, 'create']],
    reconcile: ({ object: { metadata }, now: at }) =>
      at === now
        ? [requeueAt(now + 60_000)]
        : [create(ConfigMap.make({ metadata: { namespace: 'default', name: metadata.name } }))],
  })
  const marker = defineController({
    name: 'marker',
    for: ConfigMap,
    writes: [[ConfigMap, 'finalizer']],
    reconcile: ({ object }) => [addFinalizer(object, 'example.dev/mark')],
  })
  const operator = defineOperator({ name: 'chain', controllers: [later, marker] })
  const result = await plan(operator, { objects: [note('a'), note('b')], now, advance: 60_000 })
  const only = new Set(causalChain(result, ({ name }) => name === 'b'))
  expect([...planAsText(result, false, { explains: true, only })].join('')).toMatchInlineSnapshot(`
    "2027-03-01T00:00:00Z
      #2 later for Note default/b
        ? woken by Note default/b, seen for the first time
        ? read Note default/b
        . requeue at 2027-03-01T00:01:00Z

    2027-03-01T00:01:00Z
      #4 later for Note default/b
        ? woken by its timer, set in #2
        ? read Note default/b
        + create ConfigMap default/b
      #6 marker for ConfigMap default/b
        ? woken by ConfigMap default/b, created in #4
        ? read ConfigMap default/b, as left by #4
        ~ change ConfigMap default/b
          + metadata.finalizers: "example.dev/mark"

    Plan: 2 to create, 0 to change, 0 to delete. Settled at 2027-03-01T00:01:00Z.
    "
  `)
})

test('progress is shown only once a plan is long, and a terminal is left clean', () => {
  let [time, written] = [0, '']
  const progress = progressOn({ isTTY: true, write: (text) => (written += text) }, () => time)
  for (time of [100, 2500, 2550]) progress.show({ fetched: 12_000, steps: time, judged: 0, at: now })
  progress.end()
  expect(written).toBe('\r\u001b[Kplanning: 12,000 objects read, 2,500 steps, at 2027-03-01T00:00:00Z\r\u001b[K')
})
