/** A service that issues keys: what a reconciler may ask of it, and the code that does it, for real and simulated. */
import * as t from 'io-ts'
import { defineEffect, defineLoader, handle, MINUTE, type Outside, reloads } from 'kube-reckon'

const Key = t.type({ id: t.string, token: t.string })
type Key = t.TypeOf<typeof Key>

/** An account's keys, newest first. */
export const keysOf = defineLoader({
  name: 'keys',
  key: t.string,
  value: t.array(Key),
  refresh: 10 * MINUTE,
  secret: true,
})

export const issueKey = defineEffect({
  name: 'issue-key',
  input: t.string,
  changes: (account) => [reloads(keysOf, account)],
})

export const revokeKey = defineEffect({
  name: 'revoke-key',
  input: t.type({ account: t.string, id: t.string }),
  changes: ({ account }) => [reloads(keysOf, account)],
})

async function call(method: string, path: string[], signal: AbortSignal) {
  const url = `${process.env.KEY_SERVICE_URL}/${path.map(encodeURIComponent).join('/')}`
  const response = await fetch(url, { method, signal })
  if (!response.ok) throw new Error(`The key service answered ${method} with ${response.status}`)
  return response
}

export const simulatedKeys = (outside: Outside, account: string) => (outside.get(`keys/${account}`) ?? []) as Key[]

export const handlers = [
  handle(keysOf, {
    real: async (account, { signal }) => (await call('GET', ['keys', account], signal)).json() as Promise<Key[]>,
    simulated: (account, { outside }) => simulatedKeys(outside, account),
  }),
  handle(issueKey, {
    real: async (account, { signal }) => void (await call('POST', ['keys', account], signal)),
    simulated(account, { outside }) {
      const serial = Number(outside.get('issued') ?? 0) + 1
      outside.set('issued', serial)
      outside.set(`keys/${account}`, [
        { id: `k${serial}`, token: `token-${serial}` },
        ...simulatedKeys(outside, account),
      ])
    },
  }),
  handle(revokeKey, {
    real: async ({ account, id }, { signal }) => void (await call('DELETE', ['keys', account, id], signal)),
    simulated({ account, id }, { outside }) {
      outside.set(
        `keys/${account}`,
        simulatedKeys(outside, account).filter((key) => key.id !== id),
      )
    },
  }),
]
