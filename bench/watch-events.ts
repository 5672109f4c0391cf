/**
 * The CPU time that a whole manager spends on one watch event, from the socket to the end of a run with no effects.
 * A real server makes the Jobs. A stand-in replays their changes, which it can do far faster.
 */
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer, type ServerResponse } from 'node:http'
import { join } from 'node:path'
import { type Arena, during, inParallel, nextMessage, withArena } from './support/arena.js'
import { alternate, compare, scaled } from './support/compare.js'
import { createJobs, finish } from './support/jobs.js'

/** Each batch changes every Job once, and is dealt with before the next, so that no two events share a run. */
const [ROUNDS, JOBS, WARM_UP, BATCHES] = [9, 500, 20, scaled(40)]

/** The Jobs finish and start again by turns. */
function batchesOf(started: object[], finished: object[]): string[] {
  let version = 1_000_000
  const lineOf = (job) => {
    const object = { ...job, metadata: { ...job.metadata, resourceVersion: String(++version) } }
    return `${JSON.stringify({ type: 'MODIFIED', object })}\n`
  }
  return Array.from({ length: WARM_UP + BATCHES }, (_, turn) => (turn % 2 ? started : finished).map(lineOf).join(''))
}

/** Passes every request on to the real server, but for the watch of Jobs. */
async function standIn(arena: Arena) {
  const server = createServer(async ({ url = '' }, response) => {
    if (!url.includes('watch=')) response.end(JSON.stringify(await arena.send('GET', url)))
    else if (url.includes('/jobs')) server.emit('watch', response)
    else response.flushHeaders()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server
}

export const run = () =>
  withArena(async (arena) => {
    const started = await createJobs(arena, JOBS, 86_400)
    const finished: object[] = []
    await inParallel(started, async (job) => finished.push(await finish(arena, job)))
    const batches = batchesOf(started, finished)
    const file = join(arena.cluster.folder, 'events.json')
    writeFileSync(file, JSON.stringify(batches))
    console.log(
      `${JOBS * BATCHES} events, of ${Math.round((batches[0].length + batches[1].length) / 2 / JOBS)} bytes on average`,
    )
    const server = await standIn(arena)
    const kubeconfig = arena.cluster.kubeconfigFor('stand-in', {}, `http://127.0.0.1:${server.address().port}`)

    /** A side reports its CPU time so far after each batch. */
    async function perEvent(play: (batch: string) => Promise<number>) {
      const used: number[] = []
      for (const batch of batches) used.push(await play(batch))
      return { microseconds: (used.at(-1) - used[WARM_UP - 1]) / (JOBS * BATCHES) }
    }
    const results = await alternate(ROUNDS, {
      Reckon: () =>
        during(arena.startNode('idle-operator', kubeconfig, String(JOBS)), async (child) => {
          const [[watch]]: [ServerResponse[], unknown] = await Promise.all([once(server, 'watch'), nextMessage(child)])
          return perEvent((batch) => {
            watch.write(batch)
            return nextMessage(child)
          })
        }),
      'JSON.parse': () =>
        during(arena.startNode('json-parse', file), (child) =>
          perEvent(() => {
            child.send('next')
            return nextMessage(child)
          }),
        ),
    }).finally(() => server.close())
    compare(results, 'JSON.parse', 'microseconds', 'CPU microseconds for one event', { atMost: 4 })
  })
