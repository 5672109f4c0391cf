import { expect, test } from 'vitest'
import { eventsOf, metering, recordsOf, storedRecords } from './simulation.js'
import { aConfig, aLedger } from './support.js'

const PASSWORD = 'made-up-password'
const annotations = {
  team: 'docks',
  'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ stringData: { password: PASSWORD } }),
  'kapp.k14s.io/original': JSON.stringify({ data: { password: btoa(PASSWORD) } }),
  'openshift.io/token-secret.value': PASSWORD,
}
const secret = aLedger(
  { labels: { plan: 's' }, annotations },
  { kind: 'Secret', type: 'example.dev/login', data: { password: btoa(PASSWORD) } },
)

const withTrait = (path) => metering('1 09:07', [aConfig({ kind: 'Secret', traits: { it: { path } } }), secret])
const valueIn = (cluster) => recordsOf(cluster)[0].traits.it[0][0]

test.each([
  '.resource',
  '.resource.data',
  '.resource.*',
  '.resource..password',
  ".resource['type','data']",
  '.resource.metadata',
  '.resource.metadata.annotations.*',
  String.raw`.resource.metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration`,
])('the trait %s of a Secret holds none of its data, and the Secret is metered', (path) => {
  const cluster = withTrait(path)
  expect(recordsOf(cluster)).toMatchObject([{ usage: ['1 09:05..'] }])
  for (const text of [PASSWORD, btoa(PASSWORD)]) expect(JSON.stringify(storedRecords(cluster))).not.toContain(text)
})

test('a path into the data is null, and a warning says why', () => {
  const cluster = withTrait('.resource.data.password')
  expect(valueIn(cluster)).toBeNull()
  expect(eventsOf(cluster)).toContainEqual(expect.stringMatching(/^Warning TraitUnreadable: .*a Secret's data/))
})

test.each([
  ['.resource.type', 'example.dev/login'],
  ['.resource.metadata.labels.plan', 's'],
  ['.resource.metadata.annotations', { team: 'docks' }],
])('the trait %s of a Secret is recorded', (path, value) => {
  expect(valueIn(withTrait(path))).toEqual(value)
})
