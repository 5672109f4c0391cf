/** Has Reckon, a Go controller and a bare client each make the same writes, from the same state of the cluster. */

import type { ChildProcess } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { eventually } from '../../test/support/control-plane.js'
import { type Arena, during, KCM, WORKERS } from './arena.js'
import { alternate, compare } from './compare.js'
import { checkpoint, reaching, revisionOf } from './etcd.js'

const ROUNDS = 3

/** More than the API server writes by itself while a side starts. */
const FIRST_WRITES = 5

export type Race = {
  /** What is written, and put back after each side. */
  readonly collection: string
  readonly controller: string
  readonly goFlags: string[]
  readonly writes: readonly { readonly method: string; readonly path: string; readonly body: object }[]
  /** Whether a listed object shows one of the writes. */
  isDone(object: never): boolean
}

export async function race(arena: Arena, { collection, controller, goFlags, writes, isDone }: Race): Promise<void> {
  const rewind = await checkpoint(arena, collection)
  const plan = join(arena.cluster.folder, 'writes.json')
  writeFileSync(plan, JSON.stringify({ server: arena.cluster.url, token: arena.token, workers: WORKERS, writes }))

  const timed = (start: () => ChildProcess) => async () => {
    await rewind()
    const [requests, revision] = [await arena.requests(), await revisionOf(arena)]
    const started = performance.now()
    return during(start(), async () => {
      const first = await reaching(arena, revision + FIRST_WRITES)
      const last = await reaching(arena, revision + writes.length)
      await eventually(async () => {
        const { items } = await arena.send('GET', `${collection}?resourceVersion=0`)
        return items.filter(isDone).length === writes.length
      })
      return {
        seconds: (last - started) / 1000,
        rate: (1000 * (writes.length - FIRST_WRITES)) / (last - first),
        requests: (await arena.requests()) - requests,
      }
    })
  }
  const results = await alternate(ROUNDS, {
    Reckon: timed(() => arena.startNode('operator', controller)),
    [KCM]: timed(() => arena.startGo(goFlags)),
    'bare client': timed(() => arena.startNode('bare-client', plan)),
  })
  compare(results, KCM, 'seconds', `Seconds from the start of the process to write ${writes.length}`, { atMost: 1 })
  compare(results, KCM, 'requests', 'API requests', { atMost: 1 })
  compare(results, 'bare client', 'rate', 'Writes a second, from the first to the last', { atLeast: 0.9 })
}
