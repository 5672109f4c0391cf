import * as E from 'fp-ts/lib/Either.js'
import { onTestFinished } from 'vitest'
import type { Credentials } from '../../src/adapters/kubernetes/access.js'
import { connect } from '../../src/adapters/kubernetes/client.js'
import type { ClientOptions } from '../../src/adapters/kubernetes/options.js'
import { eventually } from '../support/control-plane.js'

export const ConfigMap = { apiVersion: 'v1', kind: 'ConfigMap' }
export const Secret = { apiVersion: 'v1', kind: 'Secret' }
export const Widget = { apiVersion: 'example.dev/v1', kind: 'Widget' }

export const QUICK = { firstBackoff: 10, longestBackoff: 100, watchSettle: 200, unservedPoll: 50 }

export async function clientFor(credentials: Credentials, options: ClientOptions = {}) {
  const client = await connect(credentials, { ...options, timing: { ...QUICK, ...options.timing } })
  onTestFinished(() => client.close())
  return client
}

export const get = (name: string, type = ConfigMap, namespace = 'default') =>
  ({ verb: 'get', target: { ...type, namespace, name } }) as const

export const create = (name: string, fields = {}, type = ConfigMap, namespace = 'default') =>
  ({ verb: 'create', fieldManager: 'test', object: { ...type, metadata: { namespace, name }, ...fields } }) as const

export async function bodyOf(pending) {
  const reply = await pending
  if (E.isLeft(reply)) throw new Error(`The request failed: ${JSON.stringify(reply.left)}`)
  return reply.right.body
}

export async function failureOf(pending) {
  const reply = await pending
  if (E.isRight(reply)) throw new Error(`The request succeeded: ${JSON.stringify(reply.right)}`)
  return reply.left
}

function summarise(event) {
  if (event.type === 'listed') return ['listed', ...event.items.map((item) => item.metadata.name)].join(' ')
  if (event.type === 'failed') return `failed ${event.failure.code}`
  return event.object ? `${event.type} ${event.object.metadata.name}` : event.type
}

/** A listener that keeps what it is told. */
export function recorder() {
  const events = []
  let seen = 0
  return {
    events,
    listener: (event) => events.push(event),
    story: () => events.map(summarise),
    /** Waits for an event such as `changed web`, later than the last one waited for. Given several, any will do. */
    async next(...summaries: string[]) {
      seen = await eventually(() => {
        const at = events.findIndex((event, at) => at >= seen && summaries.includes(summarise(event)))
        if (at < 0) throw new Error(`No "${summaries}" in: ${events.slice(seen).map(summarise).join(', ')}`)
        return at + 1
      }, 30_000)
      return events[seen - 1]
    },
  }
}

export const base64 = (text: string) => Buffer.from(text).toString('base64')
