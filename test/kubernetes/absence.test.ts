import { describe, expect, test } from 'vitest'
import { mockServer, status } from './mock-server.js'

const tenants = [{ name: 'tenants', kind: 'Tenant', namespaced: false }]
const target = { apiVersion: 'lease.dev/v1', kind: 'Tenant', name: 'acme' }
const NO_PATH = status(404, 'NotFound', 'the server could not find the requested resource')

/** `served` says in which versions discovery lists Tenants. No path of theirs answers. */
async function serverWith(served: () => string[], broken = '') {
  const server = await mockServer(({ path, reply }) => {
    const versions = served().map((version) => ({ version }))
    if (path === broken) return reply(503, status(503, 'ServiceUnavailable'))
    if (path === '/apis') return reply(200, { groups: [] })
    if (path === '/apis/lease.dev' && versions.length > 0) return reply(200, { versions })
    const isListed = served().some((version) => path === `/apis/lease.dev/${version}`)
    return isListed ? reply(200, { resources: tenants }) : reply(404, NO_PATH)
  })
  const client = await server.client({ timing: { removalDelay: 50 } })
  return { server, get: async () => (await client.request({ verb: 'get', target })).left }
}

test('a kind is not served only when no version of it is', async () => {
  expect(await (await serverWith(() => [])).get()).toMatchObject({ code: 404, reason: 'NotServed' })
  expect(await (await serverWith(() => ['v3', 'v2'])).get()).toMatchObject({
    code: 406,
    reason: 'VersionNotServed',
    servedVersions: ['lease.dev/v3', 'lease.dev/v2'],
  })
})

test.each(['/apis/lease.dev', '/apis/lease.dev/v2'])('no answer for %s proves nothing', async (broken) => {
  expect(await (await serverWith(() => ['v2'], broken)).get()).toMatchObject({ code: 503 })
})

test('a path that discovery lists and the server does not know is no missing object', async () => {
  expect(await (await serverWith(() => ['v1'])).get()).toMatchObject({ code: 503, reason: 'ServiceUnavailable' })
})

test.each([
  [['v2'], 'VersionNotServed'],
  [[], 'NotServed'],
])('a kind that leaves discovery is asked for again, and %j then gives %s', async (afterGap, reason) => {
  let served = () => ['v1']
  const { server, get } = await serverWith(() => served())
  await get()
  const asked = () => server.calls.filter(({ path }) => path === '/apis/lease.dev').length
  served = () => (asked() <= 1 ? [] : afterGap)
  expect(await get()).toMatchObject({ reason })
  expect(asked()).toBe(2)
})

describe("a gateway's 404 proves no absence", () => {
  const versions = [{ version: 'v1' }]
  const DOCUMENTS = {
    '/apis': { groups: [{ name: 'lease.dev', versions }] },
    '/apis/lease.dev': { versions },
    '/apis/lease.dev/v1': { resources: tenants },
  }

  test.each([
    ['for every path', [], 'Unreachable'],
    ['for the whole group', ['/apis'], 'Unreachable'],
    ['for the objects', Object.keys(DOCUMENTS), 'ServiceUnavailable'],
  ])('%s', async (_what, routed, reason) => {
    const server = await mockServer(({ path, reply }) =>
      routed.includes(path) ? reply(200, DOCUMENTS[path]) : reply(404, { message: 'no route matched' }),
    )
    const client = await server.client()
    expect((await client.request({ verb: 'get', target })).left).toMatchObject({ reason })
  })
})

test('a version that is listed for a CRD that is not established does not hide the others', async () => {
  const server = await mockServer(({ path, reply }) => {
    if (path === '/apis/lease.dev') return reply(200, { versions: [{ version: 'v2' }, { version: 'v1' }] })
    return path === '/apis/lease.dev/v1' ? reply(200, { resources: tenants }) : reply(404, NO_PATH)
  })
  const reply = await (await server.client()).request({ verb: 'discover', group: 'lease.dev' })
  expect(reply.right.body.resources).toMatchObject([{ apiVersion: 'lease.dev/v1', kind: 'Tenant' }])
})
