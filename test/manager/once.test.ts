import * as E from 'fp-ts/lib/Either.js'
import { ConfigMap, describeEffect, handle, patchStatus, refOf, remove } from 'kube-reckon'
import { decideOnce, executeOnce } from 'kube-reckon/kubernetes'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, brokenWidget, configMap, widget, widgets } from '../engine/support.js'
import dns, { DnsRecord } from './fixtures/dns.js'

const record = DnsRecord.make({ metadata: at('www'), spec: { address: '192.0.2.1' } })

test('decideOnce reads the given objects, and runs for the first', async () => {
  const sweep = widgets(({ key, view }) => view.list(ConfigMap, { namespace: key.namespace }).map((map) => remove(map)))
  const objects = [
    widget('a'),
    widget('b', {}, { namespace: 'mail' }),
    configMap('x'),
    configMap('y', {}, { namespace: 'mail' }),
  ]
  expect((await decideOnce(sweep, objects)).map(describeEffect)).toEqual(['delete ConfigMap shop/x'])
  expect((await decideOnce(sweep, objects, { key: refOf(objects[1]) })).map(describeEffect)).toEqual([
    'delete ConfigMap mail/y',
  ])
  expect(await decideOnce(sweep, [], { key: refOf(objects[0]) })).toEqual([])
})

test("decideOnce uses the loaders' handlers, and none of the effects'", async () => {
  const [controller] = dns.controllers
  const called = []
  const handlers = [...controller.reads.loaders, ...controller.writes.effects].map((declared) =>
    handle(declared, { real: async () => called.push(declared.name) && null }),
  )
  const held = { ...record, metadata: { ...record.metadata, finalizers: ['example.dev/dns'] } }
  expect((await decideOnce(controller, [held], { handlers })).map(describeEffect)).toEqual(['dns/put'])
  expect(new Set(called)).toEqual(new Set(['dns/record']))
})

test('what cannot be decided on is an error that names it', async () => {
  const idle = widgets(() => [])
  await expect(decideOnce(idle, [brokenWidget('a')])).rejects.toThrow(/^Widget shop\/a: .*spec\.ttl/)
  await expect(decideOnce(idle, [widget('a'), { metadata: at('b') }])).rejects.toThrow('Object 2 lacks apiVersion')
  await expect(decideOnce(idle, [])).rejects.toThrow('A run needs an object, or a key.')
})

test('executeOnce runs once, and the next run can be told what failed', async () => {
  const sent = []
  const connections = {
    request: async (_connection, { verb }) =>
      sent.push(verb) && E.left({ code: 403, reason: 'Forbidden', message: 'no' }),
  }
  const controller = widgets(({ object, failures: [failure] }) =>
    failure ? [patchStatus(object, () => ({ note: failure.reason }))] : [remove(object)],
  )
  const previous = await executeOnce(controller, [widget('a')], { connections })
  expect([previous.outcome.type, sent]).toEqual(['failed', ['delete']])
  expect(await decideOnce(controller, [widget('a')], { previous })).toMatchObject([{ type: 'patchStatus' }])
})

test('the outside example runs in the simulator too', () => {
  const cluster = simulate(dns, [record])
  cluster.settle()
  expect(cluster.get(DnsRecord, at('www')).status).toEqual({ id: 'id-of-www.shop' })
  cluster.delete(record)
  cluster.settle()
  expect([cluster.has(record), cluster.outside.size]).toEqual([false, 0])
})
