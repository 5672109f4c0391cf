import * as E from 'fp-ts/lib/Either.js'
import { fieldOf } from '../../../effects/json.js'
import { qualifiedName, type RawObject } from '../../../effects/reference.js'
import type { Runtime } from '../runtime/runtime.js'
import { suspend, type Task } from '../runtime/task.js'
import { expectationOf } from './cache.js'
import type { Source, Waiter } from './source.js'
import { isAtLeast } from './versions.js'

/** Ends when the watch shows all that the server held when this began, or has failed and so holds its readers back. */
export function* catchUp(runtime: Runtime, source: Source): Task<void> {
  const { connection, scope } = source
  const reply = yield* runtime.request(connection, { verb: 'list', scope: { ...scope, metadataOnly: true } })
  if (E.isLeft(reply)) {
    runtime.notice('warn', `Cannot check that the cache of ${source.description} is current: ${reply.left.message}`)
    return
  }
  const items = reply.right.body.items as readonly RawObject[]
  const listedAt = String(fieldOf(reply.right.body.metadata, 'resourceVersion'))

  let caughtUp = (): void => {}
  const isBehind = (): boolean => waiter.barriers.size > 0 && source.state.type === 'ready'
  const waiter: Waiter = { barriers: new Set(), reconsider: () => isBehind() || caughtUp() }
  for (const item of items) source.expect(item.metadata, expectationOf(item), waiter)
  const listed = new Set(items.map(({ metadata }) => qualifiedName(metadata)))
  for (const [name, { raw }] of source.store.entries) {
    const isGone = !listed.has(name) && isAtLeast(listedAt, raw.metadata.resourceVersion ?? '')
    if (isGone) source.expect(raw.metadata, { type: 'gone', uid: raw.metadata.uid }, waiter)
  }
  if (!isBehind()) return
  yield* suspend<void>((resume) => {
    caughtUp = () => {
      caughtUp = () => {}
      resume()
    }
  })
}
