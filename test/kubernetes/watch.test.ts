import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { LineSplitter } from '../../src/adapters/kubernetes/lines.js'
import { settingsOf } from '../../src/adapters/kubernetes/options.js'
import { backoff } from '../../src/adapters/kubernetes/waits.js'
import { eventually } from '../support/control-plane.js'
import { mockServer, object, page, status } from './mock-server.js'
import { ConfigMap, recorder } from './support.js'

/** Each list holds one object, named after its version: 10, 20 and so on. Watches are answered by `script` in turn. */
async function watching(script, options = {}) {
  const server = await mockServer((call, earlier) => {
    const version = String(10 * (earlier + 1))
    if (!call.query.watch) return call.reply(200, page(version, [object(`v${version}`, '3')]))
    return earlier < script.length ? script[earlier](call) : call.stream(['ADDED', object('last', '99')])
  })
  const client = await server.client(options)
  const watch = recorder()
  const stop = client.watch(ConfigMap, watch.listener)
  return { server, client, watch, stop, versions: () => server.watches().map(({ query }) => query.resourceVersion) }
}

const RELISTED = ['listing', 'listed v10', 'listing', 'listed v20', 'changed last']

test("A6: a list names no version, and the watch starts from the list's own", async () => {
  const { server, watch } = await watching([])
  await watch.next('changed last')
  expect(server.lists()[0].query).toEqual({ limit: '500' })
  expect(server.watches()[0].query).toMatchObject({ resourceVersion: '10', allowWatchBookmarks: 'true' })
})

test('a cut resumes from the last event or bookmark, and is no failure', async () => {
  const { watch, versions } = await watching([
    (call) => call.stream(['MODIFIED', object('a', '11')]).write('{"type":"ADD', () => call.socket.destroy()),
    (call) => call.stream(['DELETED', object('a', '12')], ['BOOKMARK', object('', '15')]).end(),
  ])
  await watch.next('changed last')
  expect(watch.story()).toEqual(['listing', 'listed v10', 'changed a', 'deleted a', 'bookmark', 'changed last'])
  expect(versions()).toEqual(['10', '11', '15'])
})

test('A1: a watch that goes silent is dropped after its own deadline, and resumed', async () => {
  const { server, watch, versions } = await watching([(call) => call.stream(['BOOKMARK', object('', '11')])], {
    timing: { watchTimeout: 400, watchGrace: 100 },
  })
  await watch.next('changed last')
  const [silent] = server.watches()
  expect(silent.query.timeoutSeconds).toBe('1')
  await eventually(() => silent.socket.destroyed)
  expect(versions().slice(0, 2)).toEqual(['10', '11'])
  expect(watch.story()).not.toContain('failed 0')
})

test('A1: a watch whose answer never begins is a failure', async () => {
  const { watch } = await watching([() => {}], { requestTimeout: 1000 })
  await watch.next('changed last')
  expect(watch.story()).toEqual(['listing', 'listed v10', 'failed 0', 'resumed', 'changed last'])
})

const tooLarge = status(504, 'Timeout', 'Timeout: Too large resource version: 10, current: 4')

test.each([
  ['A2: 410 in the stream', (call) => call.stream(['ERROR', status(410, 'Expired')])],
  ['A2: 410 as the answer', (call) => call.reply(410, status(410, 'Gone'))],
  ['A5: "too large resource version" in the stream', (call) => call.stream(['ERROR', tooLarge])],
  ['A5: "too large resource version" as the answer', (call) => call.reply(504, tooLarge)],
])('%s leads to a new list with no version', async (_name, expire) => {
  const { server, watch, versions } = await watching([expire])
  await watch.next('changed last')
  expect(watch.story()).toEqual(RELISTED)
  expect(server.lists()[1].query).toEqual({ limit: '500' })
  expect(versions()).toEqual(['10', '20'])
})

test('a 200 that only brings a 410 is not reported as resumed', async () => {
  const { watch } = await watching(
    [(call) => call.reply(500), (call) => call.stream(['ERROR', status(410, 'Expired')])],
    {
      timing: { watchSettle: 60_000 },
    },
  )
  await watch.next('changed last')
  expect(watch.story()).toEqual(RELISTED.toSpliced(2, 0, 'failed 500'))
})

test("a refusal carries the server's message, and heals even if no event follows", async () => {
  const { watch, versions } = await watching([
    (call) => call.reply(403, status(403, 'Forbidden', 'cannot watch configmaps')),
    (call) => call.stream(),
  ])
  expect((await watch.next('failed 403')).failure.message).toBe('cannot watch configmaps')
  await watch.next('resumed')
  expect(versions()).toEqual(['10', '10'])
})

test('A4: a watch obeys Retry-After', async () => {
  const { server, watch } = await watching([(call) => call.reply(429, {}, { 'retry-after': '1' })])
  await watch.next('changed last')
  const [first, second] = server.watches()
  expect(second.at - first.at).toBeGreaterThanOrEqual(1000)
})

test('A4: streams that end at once are tried ever more slowly, and reported', async () => {
  const timing = { firstBackoff: 40, longestBackoff: 10_000, watchSettle: 60_000 }
  const { server, watch } = await watching(
    Array(4).fill((call) => call.stream().end()),
    { timing },
  )
  await watch.next('changed last')
  const starts = server.watches().map(({ at }) => at)
  for (const turn of [0, 1, 2, 3]) expect(starts[turn + 1] - starts[turn]).toBeGreaterThanOrEqual(19 * 2 ** turn)
  expect(watch.story().slice(2)).toEqual(['failed 0', 'failed 0', 'resumed', 'changed last'])
})

test('A4: backoff is jittered and capped', () => {
  const pauses = Array.from({ length: 50 }, () => backoff(5000, settingsOf({})))
  expect(new Set(pauses).size).toBeGreaterThan(40)
  expect(pauses.filter((pause) => !(pause >= 5000 && pause <= 10_000))).toEqual([])
})

test('A19: a watch that is quiet for longer than 300 s stays open', async () => {
  // undici's coarse clock for body timeouts, which its own tests advance in the same way.
  const { default: undiciTimers } = await import('undici/lib/util/timers.js')
  const { server, watch } = await watching([(call) => call.stream(['ADDED', object('a', '11')])])
  await watch.next('changed a')
  for (let minute = 0; minute < 10; minute++) undiciTimers.tick(60_000)
  server.watches()[0].stream(['ADDED', object('b', '12')])
  await watch.next('changed b')
  expect(server.watches()).toHaveLength(1)
})

test('A20: a character split between chunks arrives whole', async () => {
  const line = Buffer.from(`${JSON.stringify({ type: 'ADDED', object: object('é😀', '11') })}\n`)
  const { watch } = await watching([
    (call) => {
      for (const byte of line) call.response.write(Buffer.of(byte))
    },
  ])
  expect((await watch.next('changed é😀')).object).toEqual(object('é😀', '11', ConfigMap))
})

test('A20: lines are the same wherever the chunks are cut', () => {
  const lines = fc.array(fc.string({ unit: 'grapheme' }))
  fc.assert(
    fc.property(lines, fc.array(fc.nat(300)), (sent, cuts) => {
      const bytes = Buffer.from(sent.map((line) => `${line}\n`).join(''))
      const starts = [0, ...cuts.toSorted((left, right) => left - right)]
      const splitter = new LineSplitter(1000)
      expect(starts.flatMap((start, at) => splitter.push(bytes.subarray(start, starts[at + 1])))).toEqual(sent)
    }),
  )
})

test.each([
  ['a line past the limit', 'hunter2'.repeat(200), 'over 1000 bytes'],
  ['broken JSON', '{"hunter2\n', 'no watch event'],
  ['an event with no object', '{"type":"ADDED","object":"hunter2"}\n', 'no watch event'],
])('%s is a failure that quotes nothing, and a list takes its place', async (_name, sent, message) => {
  const { watch } = await watching([(call) => call.response.write(sent)], { sizes: { watchLineBytes: 1000 } })
  expect((await watch.next('failed 0')).failure.message).toContain(message)
  await watch.next('changed last')
  expect(watch.story()).toEqual(RELISTED.toSpliced(2, 0, 'failed 0'))
  expect(JSON.stringify(watch.events)).not.toContain('hunter2')
})

test('a stopped watch says no more, even from the same chunk, and frees its socket', async () => {
  const event = (name) => `${JSON.stringify({ type: 'ADDED', object: object(name, '2') })}\n`
  const server = await mockServer((call) =>
    call.query.watch ? call.response.write(event('a') + event('b')) : call.reply(200, page('1')),
  )
  const watch = recorder()
  const stop = (await server.client()).watch(ConfigMap, (told) => {
    watch.listener(told)
    if (told.type === 'changed') stop()
  })
  await eventually(() => server.watches()[0].socket.destroyed)
  expect(watch.story()).toEqual(['listing', 'listed', 'changed a'])
})

test('closing leaves no timer behind', async () => {
  const { client, watch } = await watching([(call) => call.reply(500)], {
    timing: { firstBackoff: 1e6, longestBackoff: 1e6 },
  })
  const started = vi.spyOn(globalThis, 'setTimeout')
  const cleared = vi.spyOn(globalThis, 'clearTimeout')
  onTestFinished(() => vi.restoreAllMocks())
  await watch.next('failed 500')
  await client.close()
  const long = started.mock.results.filter((_result, at) => started.mock.calls[at][1] > 5000).map(({ value }) => value)
  const holding = long.filter((timer) => timer.hasRef() && !cleared.mock.calls.some(([each]) => each === timer))
  expect(long).not.toEqual([])
  expect(holding).toEqual([])
})

test('a scope that cannot be sent is a failure', async () => {
  const client = await (await mockServer()).client()
  for (const scope of [{ namespace: '..' }, { fields: { 'metadata.name': undefined } }]) {
    const watch = recorder()
    client.watch({ ...ConfigMap, ...scope }, watch.listener)
    await watch.next('failed 400')
  }
})
