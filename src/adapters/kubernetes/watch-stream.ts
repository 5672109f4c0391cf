/** One watch request, from its start to its end. */

import * as E from 'fp-ts/lib/Either.js'
import type { Scope, WatchEvent } from '../../core/ports.js'
import { numberOf, parseObject } from './answers.js'
import { withQuery } from './calls.js'
import { type Failure, isVersionLost, statusFailure, unreachable } from './failures.js'
import type { Http } from './http.js'
import { LineSplitter } from './lines.js'
import { acceptFor, hasMetadata, objectOf } from './list.js'
import { jittered, within } from './waits.js'

export type StreamEnd =
  /** Ended by the server, broken or gone silent. It can be resumed. */
  | { readonly type: 'cut' }
  /** The server no longer has the version, or does not have it yet. */
  | { readonly type: 'expired'; readonly failure: Failure }
  | { readonly type: 'refused'; readonly failure: Failure }
  /** Resuming would only meet the same line again. */
  | { readonly type: 'unreadable'; readonly failure: Failure }

export type Follower = {
  readonly scope: Scope
  readonly signal: AbortSignal
  /** The stream has stayed open long enough to count as working. */
  settled(): void
  received(event: WatchEvent, resourceVersion: string): void
}

const unreadable = (scope: Scope, problem: string): StreamEnd => ({
  type: 'unreadable',
  failure: unreachable(`The watch on ${scope.kind} sent ${problem}`),
})

const endedBy = (failure: Failure): StreamEnd => ({ type: isVersionLost(failure) ? 'expired' : 'refused', failure })

function readLine(line: string, follower: Follower): StreamEnd | undefined {
  const { type, object } = parseObject(line) ?? {}
  if (type === 'ERROR') return endedBy(statusFailure(numberOf(object, 'code') || 500, object))
  const resourceVersion = hasMetadata(object) ? object.metadata.resourceVersion : undefined
  if (hasMetadata(object) && typeof resourceVersion === 'string' && resourceVersion !== '') {
    if (type === 'BOOKMARK') return void follower.received({ type: 'bookmark', resourceVersion }, resourceVersion)
    if (type === 'ADDED' || type === 'MODIFIED' || type === 'DELETED') {
      const change = type === 'DELETED' ? 'deleted' : 'changed'
      return void follower.received({ type: change, object: objectOf(object, follower.scope) }, resourceVersion)
    }
  }
  return line.trim() === '' ? undefined : unreadable(follower.scope, 'a line that is no watch event')
}

export async function follow(
  http: Http,
  base: string,
  resourceVersion: string,
  follower: Follower,
): Promise<StreamEnd> {
  const { settings } = http
  const { scope } = follower
  const lifetime = jittered(2 * settings.watchTimeout)
  const timeoutSeconds = Math.ceil(lifetime / 1000)
  const path = withQuery(base, { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds })
  const lines = new LineSplitter(settings.watchLineBytes)
  const attempt = new AbortController()
  const abort = () => attempt.abort()
  let opened = false
  let end: StreamEnd | undefined
  let timer = setTimeout(
    () => {
      end = endedBy(unreachable(`No answer in time from ${http.origin}`))
      abort()
    },
    Math.min(settings.requestTimeout, lifetime),
  )

  const stream = {
    opened() {
      opened = true
      clearTimeout(timer)
      timer = setTimeout(follower.settled, settings.watchSettle)
    },
    received(chunk: Buffer) {
      const complete = lines.push(chunk)
      if (complete === undefined) end = unreadable(scope, `a line of over ${settings.watchLineBytes} bytes`)
      for (const line of complete ?? []) end ??= readLine(line, follower)
      return end?.type === 'cut' ? undefined : end?.failure
    },
  }
  follower.signal.addEventListener('abort', abort)
  // Bookmarks are not promised, so only this deadline tells a silent connection from a quiet one.
  const bounds = within(timeoutSeconds * 1000 + settings.watchGrace, attempt.signal)
  const answer = await http.send(
    { method: 'GET', path, accept: acceptFor(scope, 'PartialObjectMetadata'), stream },
    bounds,
  )
  follower.signal.removeEventListener('abort', abort)
  clearTimeout(timer)
  return end ?? (opened || E.isRight(answer) ? { type: 'cut' } : endedBy(answer.left))
}
