import { describe, expect, test } from 'vitest'
import {
  Config,
  change,
  eventsOf,
  Ledger,
  ledger,
  metering,
  recordsOf,
  restartAt,
  storedRecords,
} from './simulation.js'
import { aConfig, aLedger, aNamespace, at, CONFIG_MAPS } from './support.js'

const SERVICES = { ...CONFIG_MAPS, kind: 'Service' }
const SELECTOR = { selector: { resource: { matchLabels: { billed: 'yes' } } } }
const track = (cluster, ...entries) =>
  cluster.edit(Config, 'usage', ({ spec }) => void (spec.resourcesToTrack = entries))
const createLate = (cluster) => cluster.create(aLedger({ name: 'late', creationTimestamp: undefined }))

/** The spans of each identity, by its `name` or its `version`. */
function usageBy(field, cluster) {
  const briefs = recordsOf(cluster)
  const usage = {}
  for (const [index, { spec }] of storedRecords(cluster).entries())
    usage[spec.resource[field]] = [...(usage[spec.resource[field]] ?? []), ...briefs[index].usage]
  return usage
}

describe.each([
  ['without a selector', {}],
  ['with a selector', SELECTOR],
])('a kind that was metered %s and is added back while the operator is down', (_how, entry) => {
  test.each([
    ['ran', (cluster) => change(cluster, '1 10:00', () => track(cluster, SERVICES))],
    ['was down', (cluster) => restartAt(cluster, '1 10:00', () => track(cluster, SERVICES))],
    ['ran, and none was left', (cluster) => change(cluster, '1 10:00', () => track(cluster))],
  ])('is not billed for the time between, if it was dropped while the operator %s', (_when, drop) => {
    const objects = [aLedger({ labels: { billed: 'yes' } }), aLedger({ name: 'other' })]
    const cluster = metering('1 09:07', [aConfig(entry), ...objects])
    drop(cluster)
    change(cluster, '1 11:00', () => createLate(cluster))
    cluster.advanceTo(at('1 13:00'))
    restartAt(cluster, '1 14:00', () => track(cluster, CONFIG_MAPS))
    expect(usageBy('name', cluster)).toMatchObject({ late: ['1 14:00..'], ledger: ['1 14:00..', '1 09:05..1 10:00'] })
  })
})

test('an edited config still back-dates an object that was created in downtime, though no span was open', () => {
  const cluster = metering('1 09:07', [aConfig(), aLedger()])
  change(cluster, '1 09:30', () => track(cluster, CONFIG_MAPS, SERVICES))
  change(cluster, '1 10:00', () => cluster.delete(cluster.get(Ledger, ledger)))
  cluster.advanceTo(at('1 11:00'))
  restartAt(cluster, '1 14:00', () => createLate(cluster))
  expect(usageBy('name', cluster).late).toEqual(['1 11:00..'])
})

test('a config that is made anew while the operator is down back-dates only objects that are newer than it', () => {
  const objects = [aLedger({ labels: { billed: 'yes' } }), aLedger({ name: 'other' })]
  const cluster = metering('1 09:07', [aConfig(SELECTOR), aNamespace(), ...objects])
  cluster.advanceTo(at('1 12:00'))
  restartAt(cluster, '1 14:00', () => {
    cluster.delete(cluster.get(Config, 'usage'))
    cluster.create(aConfig())
    cluster.advanceTo(at('1 13:00'))
    createLate(cluster)
  })
  expect(usageBy('name', cluster)).toEqual({ ledger: ['1 09:05..'], other: ['1 14:00..'], late: ['1 13:00..'] })
})

describe.each([
  ['metadata', undefined],
  ['the spec', { depth: { path: '.resource.spec.depth' } }],
])('a config that lists two versions of a kind and reads %s', (_what, traits) => {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
  const serving = (served) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'quays.harbor.dev' },
    spec: {
      group: 'harbor.dev',
      scope: 'Cluster',
      names: { kind: 'Quay', plural: 'quays' },
      versions: ['v1', 'v2', 'v3'].map((name) => ({ name, served: name === served, storage: name === 'v1', schema })),
    },
  })
  function start(served) {
    const resourcesToTrack = ['v1', 'v2'].map((version) => ({
      ...CONFIG_MAPS,
      group: 'harbor.dev',
      version,
      kind: 'Quay',
      traits,
    }))
    const quay = { apiVersion: `harbor.dev/${served}`, kind: 'Quay', metadata: { name: 'a' }, spec: { depth: 9 } }
    const cluster = metering('1 09:05', [aConfig({}, { resourcesToTrack }), serving(served), quay])
    cluster.advanceTo(at('1 10:00'))
    return cluster
  }

  test.each(['v1', 'v2'])('bills only %s while that is the one served, with no warning', (served) => {
    const cluster = start(served)
    expect(usageBy('version', cluster)).toEqual({ [served]: ['1 09:05..'] })
    expect(eventsOf(cluster).filter((event) => event.startsWith('Warning'))).toEqual([])
  })

  test('bills only the first while neither is served', () => {
    expect(usageBy('version', start('v3'))).toEqual({ v1: ['1 09:05..'] })
  })

  describe.each([
    ['runs on', change],
    ['is down', restartAt],
  ])('while the operator %s', (_state, upgrade) => {
    test('moves to the version that comes to be served, and bills no minute twice', () => {
      const cluster = start('v1')
      upgrade(cluster, '1 12:00', () => cluster.load([serving('v2')]))
      expect(usageBy('version', cluster)).toEqual({ v1: ['1 09:05..1 12:00'], v2: ['1 12:00..'] })
    })

    test('stays with the last one that was served', () => {
      const cluster = start('v2')
      upgrade(cluster, '1 12:00', () => cluster.load([serving('v3')]))
      expect(usageBy('version', cluster)).toEqual({ v2: ['1 09:05..'] })
    })
  })
})
