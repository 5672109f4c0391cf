import { readFileSync } from 'node:fs'
import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import {
  apply,
  ConfigMap,
  create,
  defineDerived,
  defineIndex,
  defineLoader,
  lookUp,
  metadataOf,
  Namespace,
  patchStatus,
  refOf,
  Secret,
  secretText,
} from 'kube-reckon'
import { addonsPolicy } from 'kube-reckon/addons'
import { idlerPolicy } from 'kube-reckon/idler'
import { protectionPolicy } from 'kube-reckon/protection'
import { replayRun } from 'kube-reckon/replay'
import { simulate } from 'kube-reckon/simulator'
import { usagePolicy } from 'kube-reckon/usage'
import { describe, expect, test } from 'vitest'
import { at, brokenWidget, configMap, widget, widgets } from '../engine/support.js'
import dns, { DnsRecord } from '../manager/fixtures/dns.js'
import { newFile, objectsIn, record, runsIn, verdicts, writeSteps } from './support.js'

const note = (object, value) => [patchStatus(object, () => ({ note: JSON.stringify(value ?? null) }))]
const distinct = async (operator, file) => [...new Set(await verdicts(operator, file))].sort()

test('the engine keeps no inputs unless it is asked to', () => {
  const cluster = simulate(
    widgets(() => []),
    [widget('a')],
  )
  cluster.settle()
  expect(cluster.steps[0]).not.toHaveProperty('inputs')
})

describe('unchanged code replays the same', () => {
  test.each([
    ['usage', usagePolicy, ['examples/usage/config.yaml', 'examples/usage/workloads.yaml'], '744h'],
    ['idler', idlerPolicy, ['examples/idler/staging.yaml'], '72h'],
    ['protection', protectionPolicy, ['examples/protection/shop.yaml', 'examples/protection/usage.yaml'], '1h'],
  ])('the %s policy', async (_name, policy, files, time) => {
    const file = await record(policy(), await objectsIn(...files), { act: (cluster) => cluster.advance(time) })
    expect(await distinct(policy(), file)).toEqual(['same'])
  })

  test('the add-ons policy, across clusters', async () => {
    const cluster = simulate(
      addonsPolicy(),
      await objectsIn('examples/addons/fleet.yaml', 'examples/addons/dns.yaml'),
      {
        impliedClusters: true,
        strict: false,
        settings: { traces: true },
      },
    )
    cluster.advance('1m')
    expect(await distinct(addonsPolicy(), await writeSteps(cluster.steps))).toEqual(['same'])
  })

  test("loaders, and an effect's reply that became a loader's value", async () => {
    const file = await record(dns, [DnsRecord.make({ metadata: at('www'), spec: { address: '192.0.2.1' } })])
    expect(readFileSync(file, 'utf8')).toContain('{"type":"value"')
    expect(await distinct(dns, file)).toEqual(['same'])
  })

  test('failed effects, exceptions and objects that do not decode', async () => {
    const operator = widgets(({ object, key, failures }) => {
      if (key.name === 'throws') throw new Error('No')
      return failures.length > 0 ? note(object, failures[0].reason) : [create(configMap('Not a name'))]
    })
    const file = await record(operator, [widget('a'), widget('throws'), brokenWidget('broken')])
    const runs = await runsIn(file)
    expect(runs.filter(({ failures }) => failures).length).toBeGreaterThan(0)
    expect(new Set(runs.filter(({ error }) => error).map(({ key }) => key.name))).toEqual(new Set(['throws', 'broken']))
    expect(await distinct(operator, file)).toEqual(['same'])
    expect(
      await distinct(
        widgets(() => []),
        file,
      ),
    ).toEqual(['different', 'same'])
  })

  test('a cluster that is out of reach', async () => {
    const operator = widgets(({ object, view }) => note(object, view.on('edge').tryList(ConfigMap)), {
      reads: [{ kind: ConfigMap, connection: 'edge' }],
    })
    const file = await record(operator, [widget('a')], { act: (cluster) => cluster.on('edge').setReachable(false) })
    expect(JSON.stringify((await runsIn(file)).at(-1).reads)).toContain('Unreachable')
    expect(await distinct(operator, file)).toEqual(['same'])
  })

  test('the cache limits that the operator ran with', async () => {
    const operator = widgets(({ object, view }) => note(object, view.list(ConfigMap).length))
    const limits = { namespaces: ['shop', 'mail'], kinds: [{ kind: ConfigMap, selector: { matchLabels: { a: 'b' } } }] }
    const objects = [widget('a'), configMap('in', {}, { labels: { a: 'b' } }), configMap('out')]
    expect(await distinct(operator, await record(operator, objects, { limits }))).toEqual(['same'])
  })
})

describe('a read that the recorded code did not make', () => {
  const byColour = defineIndex(ConfigMap, { name: 'colour', keys: ({ data }) => [data.colour] })
  const changedIndex = defineIndex(ConfigMap, { name: 'colour', keys: () => ['red'].slice(1) })
  const weather = defineLoader({ name: 'weather', key: t.string, value: t.string, refresh: 'never' })
  const count = defineDerived({ name: 'count', reads: [ConfigMap], derive: ({ view }) => view.list(ConfigMap).length })
  const labelled = (matchLabels) => (view) => view.list(ConfigMap, { selector: { matchLabels } })
  const READS = {
    'get one': (view) => view.get(ConfigMap, at('one')),
    'get two': (view) => view.get(ConfigMap, at('two')),
    'get missing': (view) => view.get(ConfigMap, at('missing')),
    'try to get two': (view) => E.isRight(view.tryGet(ConfigMap, at('two'))),
    'metadata of one': (view) => view.get(metadataOf(ConfigMap), at('one'))?.metadata,
    'list all': (view) => view.list(ConfigMap),
    'list shop': (view) => view.list(ConfigMap, { namespace: 'shop' }),
    'list a': labelled({ a: '1' }),
    'list a and b': labelled({ a: '1', b: '2' }),
    'list red': (view) => view.list(ConfigMap, { index: [byColour, 'red'] }),
    'list blue': (view) => view.list(ConfigMap, { index: [byColour, 'blue'] }),
    'list red by a changed index': (view) => view.list(ConfigMap, { index: [changedIndex, 'red'] }),
    'another kind': (view) => view.served(Namespace),
    'a loader': (view) => view.tryLoad(weather, 'today'),
    'a derived value': (view) => view.derived(count),
  }
  const objects = [
    widget('a'),
    configMap('one', { colour: 'red' }, { labels: { a: '1', b: '2' } }),
    configMap('two', { colour: 'blue' }, { labels: { b: '2' } }),
    configMap('far', { colour: 'red' }, { namespace: 'mail', labels: { a: '1' } }),
  ]
  const reading = (read, reads = [ConfigMap, Namespace, weather, count]) =>
    widgets(({ object, view }) => note(object, READS[read](view)), { reads })
  const firstRun = async (operator) => (await runsIn(await record(operator, objects)))[0]

  test.each([
    ['list all', ['get two', 'get missing', 'list shop', 'list a', 'list red', 'a derived value']],
    ['list shop', ['get two', 'get missing']],
    ['list a', ['list a and b', 'get one']],
    ['get one', ['metadata of one']],
  ])('is answered after "%s" as the cluster would have', async (recorded, reads) => {
    const run = await firstRun(reading(recorded))
    for (const read of reads) {
      expect(replayRun(reading(read), run).today?.effects, read).toEqual((await firstRun(reading(read))).effects)
    }
  })

  test.each([
    [
      'get one',
      ['get two', 'try to get two', 'get missing', 'list shop', 'another kind', 'a loader', 'a derived value'],
    ],
    ['list shop', ['list all', 'list a']],
    ['list a and b', ['list a', 'get two']],
    ['list red', ['list blue', 'list all', 'get two', 'list red by a changed index']],
  ])('is not replayable after "%s" when the answer is in doubt', async (recorded, reads) => {
    const run = await firstRun(reading(recorded))
    for (const read of reads) expect(replayRun(reading(read), run).reason, read).toBe('unrecordedRead')
  })

  test('nor when it goes beyond the watch that was recorded', async () => {
    const narrow = await firstRun(reading('list all', [{ kind: ConfigMap, selector: { matchLabels: { a: '1' } } }]))
    expect(replayRun(reading('get two'), narrow).message).toBe(
      'it now reads ConfigMap shop/two, which the recording lacks',
    )
    const metadataOnly = await firstRun(reading('metadata of one', [metadataOf(ConfigMap)]))
    expect(replayRun(reading('get one'), metadataOnly).reason).toBe('unrecordedRead')
  })

  test('nor when the effects happen to be equal', async () => {
    const curious = widgets(({ view }) => view.tryGet(ConfigMap, at('two')) && [])
    expect(replayRun(curious, await firstRun(widgets(() => []))).type).toBe('notReplayable')
  })
})

describe('a derived value', () => {
  const using = (derive) => {
    const derived = defineDerived({ name: 'size', reads: [ConfigMap], derive })
    return widgets(({ object, view }) => note(object, view.derived(derived)), { reads: [derived] })
  }
  const sizeIn = (view) => Number(view.get(ConfigMap, at('size')).data.is)
  const lastGood = using(({ view, previous }) => sizeIn(view) || previous)
  const sizes = (...values) => ({
    act(cluster) {
      for (const is of values) {
        cluster.apply(configMap('size', { is }))
        cluster.settle()
      }
      cluster.create(widget('late'))
    },
  })
  const objects = [widget('a'), configMap('other')]
  const start = (cluster) => cluster.apply(configMap('size', { is: '1' }))
  const recordSizes = (operator, values) =>
    record(operator, objects, { act: (cluster) => start(cluster) && sizes(...values).act(cluster) })

  test("is derived again by today's code, from its previous value too", async () => {
    const file = await recordSizes(lastGood, ['2', 'bad', 'worse'])
    expect(await distinct(lastGood, file)).toEqual(['same'])
    const late = (await runsIn(file)).find(({ key }) => key.name === 'late')
    const doubled = using(({ view, previous }) => 2 * sizeIn(view) || previous)
    expect(replayRun(doubled, late).today.effects).toMatchObject([{ changes: [{ value: '4' }] }])
  })

  test('is not replayable once it needs a previous value that was not kept', async () => {
    const forgetful = using(({ view }) => sizeIn(view) || 0)
    expect((await verdicts(lastGood, await recordSizes(forgetful, ['2', 'bad']))).at(-1)).toBe('unrecordedRead')
    const manyUnread = ['2', ...Array.from({ length: 120 }, (_, at) => `bad ${at}`)]
    expect((await verdicts(lastGood, await recordSizes(lastGood, manyUnread))).at(-1)).toBe('unrecordedRead')
  })
})

describe('Secret data', () => {
  const MARKER = 'hunter2'
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': MARKER }
  const secret = Secret.make({ metadata: { ...at('login'), annotations }, stringData: { password: MARKER } })
  const declared = {
    reads: [Secret, ConfigMap, lookUp],
    writes: [
      [ConfigMap, 'apply', 'create'],
      [Secret, 'create'],
    ],
  }
  const passwordIn = (view) => secretText(view.get(Secret, at('login')), 'password')
  const copy = (view) => [apply(configMap('copy', { text: passwordIn(view) }))]
  const expectNoMarker = (file) => expect(readFileSync(file, 'utf8')).not.toMatch(/hunter2|aHVudGVyMg/)

  test.each([
    ['a copy', ({ view }) => copy(view)],
    ['an exception', ({ view }) => JSON.parse(passwordIn(view))],
    ['a read of metadata from a watch of whole Secrets', ({ view }) => view.get(metadataOf(Secret), at('login')) && []],
    ['a look-up', ({ view }) => view.load(lookUp, refOf(secret)) && []],
    ['a refused write', ({ failures }) => (failures[0] ? [] : [create({ ...secret, metadata: at('Not a name') })])],
  ])('in %s is left out, and the run replays with a stand-in', async (_name, reconcile) => {
    const operator = widgets(reconcile, declared)
    const file = await record(operator, [secret, widget('a')])
    expectNoMarker(file)
    expect(await distinct(operator, file)).toEqual(['same'])
  })

  test.each([
    ['named', copy],
    ['with a generated name', (view) => [create(configMap('', { text: passwordIn(view) }, { generateName: 'copy-' }))]],
  ])('in a copy %s is left out for its readers too, after a restart as well', async (_name, makeCopy) => {
    const operator = widgets(
      ({ key, view }) => (key.name === 'copier' ? makeCopy(view) : view.list(metadataOf(ConfigMap)) && []),
      declared,
    )
    const file = newFile()
    const cluster = simulate(operator, [secret, widget('copier'), widget('reader')], { settings: { traces: true } })
    cluster.settle()
    const before = cluster.steps.length
    await writeSteps(cluster.steps, { file })
    cluster.delete(widget('copier'))
    cluster.restart()
    cluster.settle()
    await writeSteps(cluster.steps.slice(before), { file })
    expect((await runsIn(file)).at(-1)).toMatchObject({ key: { name: 'reader' }, omitted: undefined })
    expectNoMarker(file)
  })

  test("that today's code writes is redacted in the difference", async () => {
    const [run] = await runsIn(
      await record(
        widgets(() => []),
        [widget('a')],
      ),
    )
    const replayed = replayRun(
      widgets(() => [create(secret)], declared),
      run,
    )
    expect(replayed.type).toBe('different')
    expect(JSON.stringify(replayed)).not.toMatch(/hunter2|aHVudGVyMg/)
  })
})
