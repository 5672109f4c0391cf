/** Keeps a record in a DNS service for each DnsRecord, and removes it when the DnsRecord goes. */
import * as t from 'io-ts'
import {
  answers,
  defineController,
  defineEffect,
  defineKind,
  defineLoader,
  defineOperator,
  handle,
  MINUTE,
  patchStatus,
  reloads,
  withFinalizer,
} from 'kube-reckon'

export const DnsRecord = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'DnsRecord',
  scope: 'Namespaced',
  spec: t.type({ address: t.string }),
  status: t.partial({ id: t.string }),
})

const Stored = t.union([t.type({ id: t.string, address: t.string }), t.null])

// The service cannot be watched, so a change made there is noticed at the next refresh.
const recordOf = defineLoader({ name: 'dns/record', key: t.string, value: Stored, refresh: MINUTE })

const putRecord = defineEffect({
  name: 'dns/put',
  input: t.type({ host: t.string, address: t.string }),
  output: Stored,
  changes: ({ host }) => [answers(recordOf, host)],
})

const deleteRecord = defineEffect({ name: 'dns/delete', input: t.string, changes: (host) => [reloads(recordOf, host)] })

const publish = defineController({
  name: 'publish-records',
  for: DnsRecord,
  reads: [recordOf],
  writes: [[DnsRecord, 'status', 'finalizer'], putRecord, deleteRecord],
  reconcile({ object, view }) {
    const host = `${object.metadata.name}.${object.metadata.namespace}`
    const { address } = object.spec
    const stored = view.load(recordOf, host)
    return withFinalizer(object, 'example.dev/dns', {
      keep: () =>
        stored?.address === address ? [patchStatus(object, () => ({ id: stored.id }))] : [putRecord({ host, address })],
      cleanUp: () => [deleteRecord(host)],
    })
  },
})

async function call(method: string, host: string, signal: AbortSignal, body?: object) {
  const url = new URL(`records/${encodeURIComponent(host)}`, process.env.DNS_API_URL)
  const response = await fetch(url, { method, signal, body: body && JSON.stringify(body) })
  if (response.status === 404 && method !== 'PUT') return null
  if (!response.ok) throw new Error(`The DNS service answered ${response.status}`)
  return (await response.json()) as t.TypeOf<typeof Stored>
}

export default defineOperator({
  name: 'dns',
  controllers: [publish],
  handlers: [
    handle(recordOf, {
      real: (host, { signal }) => call('GET', host, signal),
      simulated: (host, { outside }) => (outside.get(host) ?? null) as t.TypeOf<typeof Stored>,
    }),
    handle(putRecord, {
      real: ({ host, address }, { signal }) => call('PUT', host, signal, { address }),
      simulated({ host, address }, { outside }) {
        const stored = { id: `id-of-${host}`, address }
        outside.set(host, stored)
        return stored
      },
    }),
    handle(deleteRecord, {
      real: (host, { signal }) => call('DELETE', host, signal),
      simulated: (host, { outside }) => outside.delete(host),
    }),
  ],
})
