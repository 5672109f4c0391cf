import { describe, expect, test } from 'vitest'
import { fail, MINUTE, Namespace } from '../../../src/entry/index.js'
import { ResourceUsage, usagePolicy } from '../../../src/entry/usage.js'
import {
  Config,
  change,
  eventsOf,
  Ledger,
  ledger,
  metering,
  reconfigure,
  recordsOf,
  relabel,
  restartAt,
} from './simulation.js'
import { aConfig, aLedger, aNamespace, aRecord, at, CONFIG_MAPS, PLAN } from './support.js'

const BILLED = { billed: 'yes' }
const byLabel = aConfig({ selector: { resource: { matchLabels: BILLED } } })
const byNamespace = aConfig({ selector: { namespace: { selector: { matchLabels: BILLED } } } })
const ofServices = aConfig({ kind: 'Service' })

const usageOf = (cluster) => recordsOf(cluster).flatMap(({ usage }) => usage)
const aNewLedger = (metadata = {}) => aLedger({ creationTimestamp: undefined, ...metadata })
const labelObject = (cluster) => relabel(cluster, BILLED)()
const labelNamespace = (cluster) =>
  cluster.edit(Namespace, 'harbor', ({ metadata }) => void Object.assign(metadata.labels, BILLED))
const trackAll = (cluster) => cluster.edit(Config, 'usage', ({ spec }) => void (spec.resourcesToTrack = [CONFIG_MAPS]))

const WAYS_TO_BEGIN = [
  ['it gets the label', byLabel, labelObject],
  ['its namespace gets the label', byNamespace, labelNamespace],
  ['the selector is dropped', byLabel, trackAll],
  ['its namespace is no longer left out', aConfig({ selector: { namespace: { names: ['dock'] } } }), trackAll],
  ['its kind is configured', ofServices, trackAll],
]

describe('an object that was there without counting starts when it is seen to count', () => {
  test.each([
    ...WAYS_TO_BEGIN,
    ['the config is created', aNamespace({}, 'dock'), (cluster) => cluster.create(aConfig())],
  ])('if %s', (_how, config, begin) => {
    const cluster = metering('1 09:07', [config, aNamespace(), aLedger()])
    change(cluster, '1 14:00', () => begin(cluster))
    expect(usageOf(cluster)).toEqual(['1 14:00..'])
  })

  test.each(WAYS_TO_BEGIN)('if, while the operator is down, %s', (_how, config, begin) => {
    const cluster = metering('1 09:00', [config, aNamespace()])
    change(cluster, '1 10:00', () => cluster.create(aNewLedger()))
    cluster.advanceTo(at('1 13:00'))
    restartAt(cluster, '1 14:00', () => begin(cluster))
    expect(usageOf(cluster)).toEqual(['1 14:00..'])
  })

  describe.each([
    ['runs on', (cluster, time) => change(cluster, time, () => labelObject(cluster))],
    ['is down', (cluster, time) => restartAt(cluster, time, () => labelObject(cluster))],
  ])('after an earlier record, while the operator %s', (_state, labelAt) => {
    test.each([
      ['1 12:00', '2 20:00'],
      ['2 09:05', '2 20:00'],
      ['2 09:05', '7 20:00'],
    ])('from %s to %s nothing is billed', (stopped, resumed) => {
      const cluster = metering('1 09:07', [byLabel, aLedger({ labels: BILLED })])
      change(cluster, stopped, relabel(cluster, {}))
      cluster.advanceTo(at('2 10:00'))
      labelAt(cluster, resumed)
      expect(usageOf(cluster)).toEqual([`1 09:05..${stopped}`, `${resumed}..`])
    })
  })

  test('if its kind is configured again', () => {
    const cluster = metering('1 09:07', [aConfig(), aLedger()])
    change(cluster, '1 10:00', () => cluster.delete(aConfig()))
    change(cluster, '2 20:00', () => cluster.create(aConfig()))
    expect(usageOf(cluster)).toEqual(['1 09:05..1 10:00', '2 20:00..'])
  })
})

describe('an object that was created while nobody looked counts from its creation', () => {
  const start = () => metering('1 09:07', [byLabel, aLedger({ name: 'unbilled' })])

  test('after downtime', () => {
    const cluster = start()
    cluster.advanceTo(at('1 10:00'))
    restartAt(cluster, '1 14:00', () => cluster.create(aNewLedger({ labels: BILLED })))
    expect(usageOf(cluster)).toEqual(['1 10:00..'])
  })

  test('after an outage, even beside a newer one that does not count', () => {
    const cluster = metering('1 09:07', [byLabel], usagePolicy({ recordsCluster: 'onboarding' }))
    const onboarding = cluster.on('onboarding')
    onboarding.create(aNamespace())
    change(cluster, '1 09:30', () => onboarding.setReachable(false))
    change(cluster, '1 10:00', () => onboarding.create(aNewLedger({ labels: BILLED })))
    change(cluster, '1 11:00', () => onboarding.create(aNewLedger({ name: 'unbilled' })))
    change(cluster, '1 14:00', () => onboarding.setReachable(true))
    expect(usageOf(onboarding)).toEqual(['1 10:00..'])
  })

  test('after a record of an earlier object of that name', () => {
    const namesake = aLedger({ creationTimestamp: '2027-03-02T12:00:00Z' })
    const cluster = metering('2 20:00', [aConfig(), namesake, aRecord({ usage: ['1 09:05..1 12:00'] })])
    expect(usageOf(cluster).at(-1)).toBe('2 12:00..')
  })
})

describe('while records cannot be written', () => {
  /** The policy's writes are refused from the first time until the second. */
  function refusedBetween(from, to, objects) {
    const policy = usagePolicy()
    const refusing = (controller) => ({
      ...controller,
      reconcile(context) {
        const effects = controller.reconcile(context)
        return context.now >= at(from) && context.now < at(to)
          ? [...effects.filter(({ type }) => type === 'remember'), fail('Refused')]
          : effects
      },
    })
    return metering('1 09:07', objects, { ...policy, controllers: policy.controllers.map(refusing) })
  }

  test('a beginning keeps the time at which it was seen', () => {
    const cluster = refusedBetween('1 10:00', '1 14:00', [byLabel, aLedger()])
    change(cluster, '1 11:00', () => labelObject(cluster))
    cluster.advanceTo(at('1 15:00'))
    expect(usageOf(cluster)).toEqual(['1 11:00..'])
  })

  test.each(['1 14:00', '2 14:00'])('and so does an end, if they work again at %s', (until) => {
    const cluster = refusedBetween('1 10:00', until, [aConfig(), aLedger()])
    change(cluster, '1 11:00', () => cluster.delete(cluster.get(Ledger, ledger)))
    cluster.advanceTo(at('2 15:00'))
    expect(usageOf(cluster)).toEqual(['1 09:05..1 11:00'])
  })

  test('a new value of a trait is not dated back to the start of the next record', () => {
    const cluster = refusedBetween('2 09:00', '2 14:00', [
      aConfig({ traits: PLAN }),
      aLedger({ labels: { plan: 's' } }),
    ])
    change(cluster, '2 12:00', relabel(cluster, { plan: 'l' }))
    cluster.advanceTo(at('2 15:00'))
    expect(recordsOf(cluster)[1]).toMatchObject({
      usage: ['2 09:05..'],
      traits: {
        plan: [
          ['l', '2 12:00..'],
          ['s', '2 09:05..2 12:00'],
        ],
      },
    })
  })
})

test('objects that do not count cost the config one write a minute at most, and no event', () => {
  const cluster = metering('1 09:00', [byLabel, aNamespace()])
  const events = [eventsOf(cluster), cluster.events().map(({ count }) => count)]
  for (let count = 0; count < 60; count++) {
    cluster.advance(MINUTE / 20)
    cluster.create(aNewLedger({ name: `unbilled-${count}` }))
  }
  cluster.advance('1h')
  expect(cluster.steps.flatMap(({ changes }) => changes).length).toBeLessThanOrEqual(4)
  expect([eventsOf(cluster), cluster.events().map(({ count }) => count)]).toEqual(events)
  expect(cluster.get(Config, 'usage').metadata.annotations).toEqual({
    'kube-reckon/passed-over': '{"v1/ConfigMap":"2027-03-01T09:03:00Z"}',
  })
})

describe("after downtime, an object's own timestamps date", () => {
  test('its return within the period', () => {
    const cluster = metering('1 09:07', [aConfig(), aNamespace(), aLedger()])
    change(cluster, '1 10:00', () => cluster.delete(aLedger()))
    cluster.advanceTo(at('1 11:00'))
    restartAt(cluster, '1 20:00', () => cluster.create(aNewLedger()))
    expect(usageOf(cluster)).toEqual(['1 11:00..', '1 09:05..1 10:00'])
  })

  test('the start of its deletion, if that ends its tracking', () => {
    const slow = aLedger({ finalizers: ['example.dev/slow'] })
    const cluster = metering('1 09:07', [aConfig({ trackUntil: 'DeletionTimestamp' }), aNamespace(), slow])
    cluster.advanceTo(at('1 11:00'))
    restartAt(cluster, '1 20:00', () => cluster.delete(slow))
    expect(usageOf(cluster)).toEqual(['1 09:05..1 11:00'])
  })
})

test('a record that is deleted after a restart comes back without the time in which its object did not count', () => {
  const cluster = metering('1 09:07', [byLabel, aNamespace(), aLedger({ labels: BILLED })])
  change(cluster, '1 10:00', relabel(cluster, {}))
  change(cluster, '1 15:00', () => labelObject(cluster))
  restartAt(cluster, '1 16:00')
  change(cluster, '1 17:00', () => cluster.delete(cluster.list(ResourceUsage)[0]))
  expect(usageOf(cluster)).toEqual(['1 15:00..'])
})

test('an object that goes while a restarted operator has no good config is billed until it went', () => {
  const cluster = metering('1 09:07', [aConfig(), aNamespace(), aLedger()])
  change(cluster, '1 10:00', reconfigure(cluster, aConfig({ traits: { bad: { path: 'spec' } } })))
  restartAt(cluster, '1 11:00')
  change(cluster, '1 12:00', () => cluster.delete(aLedger()))
  expect(usageOf(cluster)).toEqual(['1 09:05..'])
  change(cluster, '1 20:00', reconfigure(cluster, aConfig()))
  expect(usageOf(cluster)).toEqual(['1 09:05..1 12:00'])
})
