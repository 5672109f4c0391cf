import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { LineSplitter } from '../../src/adapters/kubernetes/lines.js'
import { settingsOf } from '../../src/adapters/kubernetes/options.js'
import { backoff } from '../../src/adapters/kubernetes/waits.js'
import { eventually } from '../support/control-plane.js'
import { mockServer, object, page, status } from './mock-server.js'
import { ConfigMap, recorder, Widget } from './support.js'

/** Each list holds one object, named after its version: 10, 20 and so on. Watches are answered by `script` in turn. */
async function watching(script, options = {}, probed = '10') {
  const server = await mockServer((call, earlier) => {
    const version = String(10 * (earlier + 1))
    if (call.query.limit === '1') return call.reply(200, page(probed))
    if (!call.query.watch) return call.reply(200, page(version, [object(`v${version}`, '3')]))
    return earlier < script.length ? script[earlier](call) : call.stream(['ADDED', object('last', '999')])
  })
  const client = await server.client(options)
  const watch = recorder()
  const stop = client.watch(ConfigMap, watch.listener)
  return { server, client, watch, stop, versions: () => server.watches().map(({ query }) => query.resourceVersion) }
}

const RELISTED = ['listing', 'listed v10', 'listing', 'listed v20', 'changed last']

test("a list names no version, and the watch starts from the list's own", async () => {
  const { server, watch } = await watching([])
  await watch.next('changed last')
  expect(server.lists()[0].query).toEqual({ limit: '500' })
  expect(server.watches()[0].query).toMatchObject({ resourceVersion: '10', allowWatchBookmarks: 'true' })
})

/** Streams of one second, which is the least that a server can be asked for. */
const BRIEF = { timing: { shortWatchTimeout: 400, watchSettle: 500 } }

const endOnTime = (call) => setTimeout(() => call.response.end(), call.query.timeoutSeconds * 1000)

const onTime =
  (...events) =>
  (call) => {
    call.stream(...events)
    endOnTime(call)
  }

test('a stream that ends on time is resumed from its last event or bookmark, for longer', async () => {
  const { server, watch, versions } = await watching(
    [onTime(['MODIFIED', object('a', '11')], ['DELETED', object('a', '12')], ['BOOKMARK', object('', '15')])],
    BRIEF,
  )
  await watch.next('changed last')
  expect(watch.story()).toEqual(['listing', 'listed v10', 'changed a', 'deleted a', 'bookmark', 'changed last'])
  expect(versions()).toEqual(['10', '15'])
  expect(server.lists()).toHaveLength(1)
  expect(Number(server.watches()[1].query.timeoutSeconds)).toBeGreaterThanOrEqual(60)
})

test.each([
  ['breaks', (call) => call.stream().write('{"type":"ADD', () => call.socket.destroy())],
  ['ends early', (call) => call.stream().end()],
  ['sends an older event', (call) => call.stream(['MODIFIED', object('a', '9')])],
  ['sends an older bookmark', (call) => call.stream(['BOOKMARK', object('', '9')])],
])('a stream that %s may mean a restored server, so a list follows, with no failure', async (_name, end) => {
  const { watch, versions } = await watching([end])
  await watch.next('changed last')
  expect(watch.story()).toEqual(RELISTED)
  expect(versions()).toEqual(['10', '20'])
})

test('an end that a paused process sees late is not trusted', async () => {
  const { server, watch } = await watching([(call) => call.stream(['BOOKMARK', object('', '11')])], BRIEF)
  await watch.next('bookmark')
  const now = performance.now.bind(performance)
  vi.spyOn(performance, 'now').mockImplementation(() => now() + 8000)
  onTestFinished(() => vi.restoreAllMocks())
  server.watches()[0].response.end()
  await watch.next('changed last')
  expect(watch.story()).toEqual(RELISTED.toSpliced(2, 0, 'bookmark'))
})

test('versions that are not integers are never taken to have gone back', async () => {
  const { watch } = await watching([(call) => call.stream(['ADDED', object('a', 'zz')], ['ADDED', object('b', 'a')])])
  await watch.next('changed b')
  expect(watch.story()).toEqual(['listing', 'listed v10', 'changed a', 'changed b'])
})

test.each([
  ['4', 2],
  ['12', 1],
])('after a stream that brought nothing, a server at version %s has been listed %i times', async (version, lists) => {
  const { watch } = await watching([onTime()], BRIEF, version)
  await watch.next('changed last')
  expect(watch.story().filter((event) => event === 'listing')).toHaveLength(lists)
})

test('after a cut, streams stay short enough for a proxy with a time limit', async () => {
  const { server, watch } = await watching([(call) => call.stream().end(), onTime()], BRIEF, '20')
  await watch.next('changed last')
  expect(server.watches().map(({ query }) => query.timeoutSeconds)).toEqual(['1', '1', '1'])
})

test('a watch that goes silent is dropped after its own deadline, and a list follows', async () => {
  const { server, watch } = await watching([(call) => call.stream()], {
    timing: { watchTimeout: 400, watchGrace: 100 },
  })
  await watch.next('changed last')
  const [silent] = server.watches()
  expect(silent.query.timeoutSeconds).toBe('1')
  await eventually(() => silent.socket.destroyed)
  expect(watch.story()).toEqual(RELISTED)
})

test('a watch whose answer never begins is a failure', async () => {
  const { watch } = await watching([() => {}], { timing: { shortWatchTimeout: 400, watchGrace: 100 } })
  await watch.next('changed last')
  expect(watch.story()).toEqual(RELISTED.toSpliced(2, 0, 'failed 0'))
})

test('a proxy may hold the headers back until the first event, or until the end', async () => {
  const { server, watch } = await watching([endOnTime], { ...BRIEF, requestTimeout: 900 })
  await watch.next('changed last')
  expect(watch.story()).toEqual(['listing', 'listed v10', 'changed last'])
  expect(server.watches()[1].query.timeoutSeconds).toBe('1')
})

const tooLarge = status(504, 'Timeout', 'Timeout: Too large resource version: 10, current: 4')

test.each([
  ['410 in the stream', (call) => call.stream(['ERROR', status(410, 'Expired')])],
  ['410 as the answer', (call) => call.reply(410, status(410, 'Gone'))],
  ['"too large resource version" in the stream', (call) => call.stream(['ERROR', tooLarge])],
  ['"too large resource version" as the answer', (call) => call.reply(504, tooLarge)],
])('%s leads to a new list with no version', async (_name, expire) => {
  const { server, watch, versions } = await watching([expire])
  await watch.next('changed last')
  expect(watch.story()).toEqual(RELISTED)
  expect(server.lists()[1].query).toEqual({ limit: '500' })
  expect(versions()).toEqual(['10', '20'])
})

test.each([
  ['an answer of 500', (call) => call.reply(500), 'failed 500'],
  ['an error in the stream', (call) => call.stream(['ERROR', status(500, 'InternalError')]), 'failed 500'],
  ['a connection that breaks before the answer', (call) => call.socket.destroy(), 'failed 0'],
])('%s is a failure, and a list follows', async (_name, fail, failure) => {
  const { watch } = await watching([fail])
  await watch.next('changed last')
  expect(watch.story()).toEqual(RELISTED.toSpliced(2, 0, failure))
})

test('watches that keep failing while lists work become polling, with one warning', async () => {
  const onWarning = vi.fn()
  const { watch } = await watching(
    Array(4).fill((call) => call.reply(502)),
    { onWarning },
  )
  await watch.next('listed v50')
  expect(watch.story().filter((event) => event.startsWith('failed'))).toEqual(['failed 502'])
  expect(onWarning.mock.calls).toEqual([[expect.stringMatching(/^Cannot watch ConfigMap at .*, so polling: .* 502/)]])
})

test('a kind with no watch verb is polled, which is neither a failure nor worth a warning', async () => {
  const onWarning = vi.fn()
  const { watch } = await watching(
    Array(4).fill((call) => call.reply(405)),
    { onWarning },
  )
  await watch.next('listed v40')
  expect(watch.story().filter((event) => !event.startsWith('list') && event !== 'changed last')).toEqual([])
  expect(onWarning).not.toHaveBeenCalled()
})

test('a watch that is forbidden stays failed though its lists work, and heals even if no event follows', async () => {
  const forbid = (call) => call.reply(403, status(403, 'Forbidden', 'cannot watch configmaps'))
  const { watch } = await watching([forbid, forbid, (call) => call.stream()])
  expect((await watch.next('failed 403')).failure.message).toBe('cannot watch configmaps')
  await watch.next('listed v30')
  expect(watch.story().slice(2)).toEqual(['failed 403', 'listing', 'failed 403', 'listing', 'listed v30'])
})

const throttle = (call) => call.reply(429)

test('a few answers of 429 cost no list and are no failure', async () => {
  const { watch } = await watching(Array(3).fill(throttle))
  await watch.next('changed last')
  expect(watch.story()).toEqual(['listing', 'listed v10', 'changed last'])
})

test('a server that comes back from an outage and answers 429 is spared a further list', async () => {
  const { watch, versions } = await watching([...Array(4).fill((call) => call.stream().end()), throttle])
  await watch.next('changed last')
  expect(versions().slice(-2)).toEqual(['50', '50'])
  expect(watch.story()).not.toContain('failed 429')
})

test('a 429 that lasts, or asks for a long wait, is a failure', async () => {
  const lasting = await watching(Array(4).fill(throttle))
  await lasting.watch.next('changed last')
  expect(lasting.versions()).toEqual(['10', '10', '10', '10', '20'])
  expect(lasting.watch.story().slice(2)).toEqual(['failed 429', 'listing', 'listed v20', 'changed last'])

  const long = await watching([(call) => call.reply(429, {}, { 'retry-after': '6' })])
  await long.watch.next('changed last')
  expect(long.watch.story().slice(2)).toEqual(['failed 429', 'resumed', 'changed last'])
})

test('a path that has gone is not "unserved" until discovery, asked afresh, says so', async () => {
  const discovery = { '/apis/example.dev/v1': [{ name: 'widgets', kind: 'Widget', namespaced: true }] }
  const server = await mockServer(
    (call, earlier) => {
      if (call.path === '/apis') call.reply(200, { groups: [] })
      else if (earlier === 0 && !call.query.watch) call.reply(200, page('1'))
      else call.reply(404)
    },
    { discovery },
  )
  const watch = recorder()
  ;(await server.client()).watch(Widget, watch.listener)
  await watch.next('failed 404')
  expect(server.discoveries.length).toBeGreaterThan(1)
  expect(watch.story()).not.toContain('unserved')
  discovery['/apis/example.dev/v1'] = []
  await watch.next('unserved')
})

test('a watch obeys Retry-After', async () => {
  const { server, watch } = await watching([(call) => call.reply(429, {}, { 'retry-after': '1' })])
  await watch.next('changed last')
  const [first, second] = server.watches()
  expect(second.at - first.at).toBeGreaterThanOrEqual(1000)
})

test('streams that end at once are tried ever more slowly', async () => {
  const timing = { firstBackoff: 40, longestBackoff: 10_000, watchSettle: 60_000 }
  const { server, watch } = await watching(
    Array(4).fill((call) => call.stream().end()),
    { timing },
  )
  await watch.next('changed last')
  const starts = server.watches().map(({ at }) => at)
  for (const turn of [0, 1, 2, 3]) expect(starts[turn + 1] - starts[turn]).toBeGreaterThanOrEqual(19 * 2 ** turn)
})

test('backoff is jittered and capped', () => {
  const pauses = Array.from({ length: 50 }, () => backoff(5000, settingsOf({})))
  expect(new Set(pauses).size).toBeGreaterThan(40)
  expect(pauses.filter((pause) => !(pause >= 5000 && pause <= 10_000))).toEqual([])
})

test('a watch that is quiet for longer than 300 s stays open', async () => {
  // undici's coarse clock for body timeouts, which its own tests advance in the same way.
  const { default: undiciTimers } = await import('undici/lib/util/timers.js')
  const { server, watch } = await watching([(call) => call.stream(['ADDED', object('a', '11')])])
  await watch.next('changed a')
  for (let minute = 0; minute < 10; minute++) undiciTimers.tick(60_000)
  server.watches()[0].stream(['ADDED', object('b', '12')])
  await watch.next('changed b')
  expect(server.watches()).toHaveLength(1)
})

test('a character split between chunks arrives whole', async () => {
  const line = Buffer.from(`${JSON.stringify({ type: 'ADDED', object: object('é😀', '11') })}\n`)
  const { watch } = await watching([
    (call) => {
      for (const byte of line) call.response.write(Buffer.of(byte))
    },
  ])
  expect((await watch.next('changed é😀')).object).toEqual(object('é😀', '11', ConfigMap))
})

test('lines are the same wherever the chunks are cut', () => {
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
