import { readFileSync } from 'node:fs'
import { ConfigMap, Deployment, parseManifests } from 'kube-reckon'
import { addonsPolicy } from 'kube-reckon/addons'
import { idlerPolicy } from 'kube-reckon/idler'
import { plan } from 'kube-reckon/plan'
import { defineTracker, protectionPolicy } from 'kube-reckon/protection'
import { usagePolicy } from 'kube-reckon/usage'
import { expect, test } from 'vitest'
import { reckon } from '../support/reckon.js'

const now = Date.parse('2027-03-01T09:00:00Z')
const later = now + 3_600_000
const read = (...files) => files.flatMap((file) => parseManifests(readFileSync(`examples/${file}`, 'utf8'), file).right)

/** What kubectl would print of a cluster on which the policy has settled. */
async function dumpOf(policy, objects, at = now) {
  const settled = await plan(policy, { objects, now: at })
  return settled.objects.map((object) => ({ ...object, metadata: { ...object.metadata, resourceVersion: '7' } }))
}

const without = (objects, kind) => objects.filter((object) => object.kind !== kind)

/** What the plan changed or deleted, other than a status. */
const harmOf = ({ timeline }) =>
  timeline
    .flatMap(({ results = [] }) => results)
    .filter(({ effect }) => ['delete', 'patch', 'removeFinalizer'].includes(effect.type))
    .map(({ effect }) => `${effect.type} ${effect.target.kind}`)

const PROTECTED = read('protection/shop.yaml', 'protection/usage.yaml')
const METERED = read('usage/config.yaml', 'usage/workloads.yaml')
const FLEET = read('addons/fleet.yaml', 'addons/dns.yaml')

const tracker = defineTracker(Deployment, [{ path: 'spec.template.spec.volumes.configMap', kind: ConfigMap }])
const tracking = () => protectionPolicy({ trackers: [tracker] })

test.each([
  ['protection', 'Deployment', tracking, read('protection/shop.yaml')],
  ['usage', 'Deployment', usagePolicy, METERED],
  ['usage', 'UsageServiceConfig', usagePolicy, METERED],
  ['usage', 'Namespace', usagePolicy, METERED],
  ['add-ons', 'SveltosCluster', addonsPolicy, FLEET],
])('%s takes nothing away when a dump has no %s, and says so', async (_name, kind, policy, objects) => {
  const result = await plan(policy(), { objects: without(await dumpOf(policy(), objects), kind), now: later })
  expect([harmOf(result), result.settled]).toEqual([[], false])
  expect(result.warnings.join()).toContain(`the files hold no ${kind}.`)
})

test.each([
  ['protection', 'Usage', protectionPolicy, PROTECTED],
  ['add-ons', 'ClusterProfile', addonsPolicy, FLEET],
])('%s has nothing to take away when a dump has no %s', async (_name, kind, policy, objects) => {
  const result = await plan(policy(), { objects: without(await dumpOf(policy(), objects), kind), now: later })
  expect(harmOf(result)).toEqual([])
})

const IDLED = read('idler/staging.yaml')

test.each([
  ['Usage', protectionPolicy, PROTECTED, { kind: 'configmap', name: 'prices' }],
  ['ResourceUsage', tracking, read('protection/shop.yaml'), { kind: 'configmap', name: 'prices' }],
  ['Deployment', idlerPolicy, IDLED, { kind: 'idler', namespace: 'staging', name: 'nights' }],
])('a deletion does not go through for want of any %s', async (kind, policy, objects, deletion) => {
  const night = Date.parse('2027-03-01T23:00:00Z')
  const dump = await dumpOf(policy(), objects, night)
  const rest = kind === 'ResourceUsage' ? without(dump, 'Deployment') : dump
  const result = await plan(policy(), { objects: without(rest, kind), now: night, deletions: [deletion] })
  expect(result.objects.map(({ metadata }) => metadata.name)).toContain(deletion.name)
  expect(result.warnings.join()).toContain(`the files hold no ${kind}.`)
})

test('a kind that is said to be empty, or of which some objects are there, is believed', async () => {
  const dump = await dumpOf(usagePolicy(), METERED)
  const empty = await plan(usagePolicy(), {
    objects: without(dump, 'Deployment'),
    now: later,
    emptyKinds: ['deployments'],
  })
  const oneLess = dump.filter(({ kind, metadata }) => kind !== 'Deployment' || metadata.name !== 'importer')
  for (const result of [empty, await plan(usagePolicy(), { objects: oneLess, now: later })]) {
    expect(result.settled).toBe(true)
    expect(harmOf(result)).toContain('patch ResourceUsage')
  }
})

test('the deletion of the last object of a kind is followed through', async () => {
  const dump = await dumpOf(protectionPolicy(), PROTECTED)
  const deletions = [{ kind: 'deployment', name: 'shop' }]
  const result = await plan(protectionPolicy(), { objects: dump, now: later, deletions })
  expect([result.settled, result.warnings]).toEqual([true, []])
  expect(harmOf(result)).toContain('patch ConfigMap')
})

test('the command exits with 1 and names the flag, which lets it through', async () => {
  const items = without(await dumpOf(usagePolicy(), METERED), 'Deployment')
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items })
  const run = (...flags) => reckon(['plan', '--policy=usage', '-f', '-', '--now=2027-03-02', ...flags], { input })
  const [refused, allowed] = await Promise.all([run(), run('--empty-kind', 'Deployment')])
  expect([refused.code, allowed.code]).toEqual([1, 0])
  expect(refused.stderr).toMatch(/no Deployment.*--empty-kind/)
})
