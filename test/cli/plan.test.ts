import * as t from 'io-ts'
import { defineController, defineEffect, defineOperator, handle } from 'kube-reckon'
import { describe, expect, test } from 'vitest'
import { FORMATS } from '../../src/cli/plan/formats.js'
import { planAsText } from '../../src/cli/plan/text.js'
import { crdOf } from '../../src/core/kinds/crd.js'
import { plan } from '../../src/entry/plan.js'
import notes, { Note } from './fixtures/operator.js'
import { note, secret } from './support.js'

const now = Date.parse('2027-03-01T00:00:00Z')
const planOf = (objects, options = {}) => plan(notes, { objects, now, ...options })
const textOf = (result) => [...planAsText(result, false)].join('')
const namesOf = ({ objects }) => objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`)
const inCluster = (name: string) => ({ annotations: { 'kube-reckon/cluster': name } })
const configMap = (metadata) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata })

describe('objects', () => {
  test('hold what was given and made, with no implied namespace, CRD or version of the simulator', async () => {
    const result = await planOf([note('a', { text: 'hi' }), note('b', {}, { namespace: 'shop' })])
    expect(namesOf(result)).toEqual(['Note default/a', 'Note shop/b', 'ConfigMap default/a', 'ConfigMap shop/b'])
    expect(result.objects[0].metadata).toEqual({
      name: 'a',
      namespace: 'default',
      uid: expect.any(String),
      creationTimestamp: '2027-03-01T00:00:00Z',
      generation: 1,
    })
  })

  test('keep their status, uid and age; nulls are as the server reads them', async () => {
    const kept = { uid: 'u-1', creationTimestamp: '2026-01-01T00:00:00Z' }
    const given = { ...note('a', {}, { ...kept, annotations: null, labels: { empty: null } }), status: { runs: 4 } }
    expect((await planOf([given])).objects[0]).toMatchObject({
      metadata: { ...kept, labels: { empty: '' } },
      status: { runs: 4 },
    })
  })

  test('feed the next plan, which finds nothing to do', async () => {
    const first = await planOf([note('a', { text: 'hi' })])
    const second = await planOf(first.objects, { now: now + 1000 })
    expect(second).toMatchObject({ settled: true, timeline: [], warnings: [] })
    expect(second.objects).toEqual(first.objects)
  })

  test('given twice, the later counts and stays the same object, so an apply can drop a field', async () => {
    const first = await planOf([note('a', { text: 'hi' })])
    const second = await planOf([...first.objects, note('a', {}), first.objects[1]])
    expect(second.warnings).toEqual(['objects[2]: Note default/a replaces the one at objects[0].'])
    expect(second.objects[0].metadata).toMatchObject({ uid: first.objects[0].metadata.uid, generation: 2 })
    expect(textOf(second)).toContain('~ change ConfigMap default/a\n      - data: {text: "hi"}\n')
  })

  test("a CRD among them replaces the operator's, wherever it stands", async () => {
    const crd = structuredClone(crdOf(Note))
    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.text.default = 'from the CRD'
    const { objects } = await planOf([note('a', {}), crd])
    expect(objects.map(({ kind }) => kind)).toEqual(['CustomResourceDefinition', 'Note', 'ConfigMap'])
    expect(objects[2].data).toEqual({ text: 'from the CRD' })
  })

  test('the annotation places one in another cluster, and comes back out', async () => {
    const { objects } = await planOf([note('a', {}, inCluster('far')), configMap({ name: 'b' })])
    expect(objects.map(({ kind, metadata }) => [kind, metadata.annotations])).toEqual([
      ['ConfigMap', undefined],
      ['Note', inCluster('far').annotations],
    ])
  })

  test('a field that the server drops is named', async () => {
    const { warnings } = await planOf([note('a', { txet: 'hi' }), secret], { places: ['in:3'] })
    expect(warnings).toEqual(['in:3: Note default/a: unknown fields are left out: spec.txet.'])
  })

  test('a dropped field is named even if it holds only false and 0', async () => {
    const misspelt = note('a', { securty: { privileged: false, user: 0 } })
    const { warnings } = await planOf([misspelt], { places: ['in:3'] })
    expect(warnings).toEqual(['in:3: Note default/a: unknown fields are left out: spec.securty.'])
  })

  test.each([
    [{ ...note('a'), kind: 'Memo' }, 'Memo a: unknown kind Memo in example.dev/v1. Add its CustomResourceDefinition'],
    [{ ...note('a'), apiVersion: 'example.dev/v2' }, 'or use Note in example.dev/v1.'],
    [note('a', { text: 1 }), 'Note default/a: spec.text: Invalid value'],
    [note('a', {}, { labels: { ready: true } }), 'Note a: metadata.labels.ready is not a string. Put quotes'],
    [note('a', {}, { namespace: 'No_' }), 'its namespace cannot exist'],
    [{ apiVersion: 'v1', kind: 'Pod' }, 'Pod: metadata.name is missing.'],
  ])('a wrong one is refused with its place: %#', async (object, message) => {
    const error = await planOf([object], { places: ['in:3'] }).catch((thrown) => thrown)
    expect(error.message).toMatch(/^in:3: /)
    expect(error.message).toContain(message)
  })
})

describe('deletions', () => {
  const deleting = (deletion, objects = [note('a')]) =>
    planOf(objects, { deletions: [{ kind: 'note', name: 'a', ...deletion }] })

  test.each(['Note', 'notes', 'nt', 'notes.example.dev', 'note.v1.example.dev'])('the kind may be %s', async (kind) => {
    expect(await deleting({ kind })).toMatchObject({ objects: [], counts: { created: 1, changed: 0, deleted: 2 } })
  })

  test('an orphaned dependent stays', async () => {
    const result = await deleting({ propagation: 'Orphan' })
    expect(namesOf(result)).toEqual(['ConfigMap default/a'])
    expect(textOf(result)).toContain('- metadata.ownerReferences[0]: Note a (controller)')
  })

  test('one that a finalizer holds is a change', async () => {
    const result = await deleting({ kind: 'cm' }, [configMap({ name: 'a', finalizers: ['example.dev/hold'] })])
    expect(textOf(result)).toContain('  --delete\n    - start deleting ConfigMap default/a\n')
    expect(result.counts).toMatchObject({ changed: 1, deleted: 0 })
  })

  test('a refused one is shown', async () => {
    expect(textOf(await deleting({ kind: 'ns', name: 'default' }))).toMatch(
      /! refused to delete Namespace default: .*forbidden/,
    )
  })

  test('one in another cluster is found, unless several have it', async () => {
    const both = ['near', 'far'].map((name) => note('a', {}, inCluster(name)))
    expect((await deleting({}, both.slice(1))).objects).toEqual([])
    await expect(deleting({}, both)).rejects.toThrow('it could be Note default/a in cluster near')
    expect((await deleting({ cluster: 'far' }, both)).objects).toMatchObject([{ metadata: inCluster('near') }])
  })

  test.each([
    [{ kind: 'notes.other.dev' }, 'no kind is called "notes.other.dev"'],
    [{ namespace: 'shop' }, 'there is no such Note in namespace shop. There is one in namespace default.'],
    [{ cluster: 'far' }, 'the plan has no cluster named far'],
  ])('%j is an error', async (deletion, message) => {
    await expect(deleting(deletion)).rejects.toThrow(message)
  })
})

describe('a plan that does not settle', () => {
  test('stops at a key that keeps writing, and names it', async () => {
    const result = await planOf([note('calm'), note('busy', { fault: 'loop' })], { advance: 60_000 })
    expect(result).toMatchObject({ settled: false, until: now })
    expect(result.unsettled).toMatchObject([{ key: { name: 'busy' }, place: 'objects[1]', state: 'restless' }])
    expect(result.unsettled[0].reason).toContain('patch Note default/busy (status.runs)')
    expect(textOf(result)).toContain('~ status.runs: 1 -> 2\n')
  })

  test('folds the repeats of a failure', async () => {
    const result = await planOf([note('a', { fault: 'fail', text: 'it' })], { advance: 3_600_000 })
    expect(result.timeline).toHaveLength(1)
    expect(textOf(result)).toMatch(
      /! failed: cannot publish it \(and \d\d more times, until 2027-03-01T00:\d\d:\d\dZ\)/,
    )
    expect(result.unsettled).toMatchObject([{ state: 'failing', reason: 'cannot publish it' }])
  })
})

describe('secrets', () => {
  const objects = [secret, ...[undefined, 'fail', 'throw'].map((fault, at) => note(`n${at}`, { secret: 'db', fault }))]
  const MARKER = /hunter2|aHVudGVyMg/

  test('are in no part of a plan, also when a controller copies one', async () => {
    const result = await planOf(objects)
    expect(JSON.stringify(result)).not.toMatch(MARKER)
    expect(textOf(result)).toContain('+ data: {text: (redacted)}')
    await expect(planOf(result.objects)).rejects.toThrow(/ConfigMap default\/n0: .* --show-secrets/)
  })

  test('are in every format when asked for, and hidden again when that output is planned', async () => {
    const shown = await planOf(objects, { showSecrets: true })
    for (const format of Object.values(FORMATS)) expect([...(await format(shown))].join('')).toMatch(MARKER)
    expect(JSON.stringify(await planOf(shown.objects))).not.toMatch(MARKER)
  })
})

test("colour is asked for, and an object's text can bring none of its own", async () => {
  const result = await planOf([note('a', { fault: 'fail', text: 'x\u001b[2J\u009b\u202E\nPlan: fine' })])
  expect(textOf(result)).toContain('! failed: cannot publish x[2J Plan: fine\n')
  expect([...planAsText(result, true)].join('')).toContain('\u001b[31m! failed: cannot publish x[2J')
})

test('a user-defined effect is shown and counted, and marked if it has no simulated handler', async () => {
  const announce = defineEffect({ name: 'announce', input: t.type({ name: t.string }) })
  const controller = defineController({
    name: 'announcer',
    for: Note,
    writes: [announce],
    reconcile: ({ object }) => [announce({ name: object.metadata.name })],
  })
  const handlers = [handle(announce, { simulated: () => null })]
  const options = { objects: [note('a')], now }
  const text = textOf(await plan(defineOperator({ name: 'announcer', controllers: [controller], handlers }), options))
  expect(text).toContain('> announce {name: "a"}\n\nPlan: 0 to create, 0 to change, 0 to delete, 1 other effect.')
  const unsimulated = await plan(controller, options)
  expect(unsimulated).toMatchObject({
    settled: true,
    unknowns: [{ type: 'notSimulated' }],
    counts: { otherEffects: 1 },
  })
  expect(textOf(unsimulated)).toContain('> announce {name: "a"} (not simulated)')
})
