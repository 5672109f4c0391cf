import { ConfigMap, Namespace, ownerReferenceTo, rawOf } from 'kube-reckon'
import { SveltosCluster } from 'kube-reckon/addons'
import { describe, expect, test } from 'vitest'
import { at, cluster, clusterRef, deletedIn, profile, running, set, settings, source, ZONES } from './support.js'

const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })

const bySet = profile('dns', { clusterSelector: undefined, setRefs: ['some'] })

describe("a set's cluster", () => {
  test('keeps its add-ons through an outage, if nothing can replace it', () => {
    const fleet = running([cluster(), ZONES, set('some', { maxReplicas: 1 }), bySet])
    fleet.reach('north/oslo', false)
    expect(fleet.home.get(SveltosCluster, at('north/oslo')).status.connectionStatus).toBe('Down')
    fleet.reach('north/oslo', true)
    expect(deletedIn(fleet.home.steps)).toEqual([])
    expect(fleet.feature()).toMatchObject({ status: 'Provisioned' })
  })

  test('loses them once another has taken its place', () => {
    const fleet = running([cluster(), ZONES, set('some', { maxReplicas: 1 }), bySet])
    fleet.reach('north/oslo', false)
    fleet.add(cluster('north/riga'))
    fleet.reach('north/oslo', true)
    expect([fleet.services(), fleet.services('north/riga')]).toEqual([[], ['resolver']])
  })
})

test('a missing set is reported, and withdraws nothing until its name is taken out', () => {
  const fleet = running([cluster(), ZONES, set('some', { maxReplicas: 1 }), bySet])
  fleet.delete(set('some'))
  expect(fleet.warnings()).toEqual([expect.stringMatching(/^BadSetRef: setRefs: there is no ClusterSet some/)])
  expect(fleet.services()).toEqual(['resolver'])
  fleet.editProfile('dns', { setRefs: [] })
  expect(fleet.services()).toEqual([])
})

test('a malformed entry of clusterRefs withdraws nothing from the cluster that it names', () => {
  const [oslo, riga] = ['north/oslo', 'north/riga'].map(clusterRef)
  const fleet = running([
    cluster(),
    cluster('north/riga'),
    ZONES,
    profile('dns', { clusterSelector: undefined, clusterRefs: [oslo, riga] }),
  ])
  fleet.editProfile('dns', { clusterRefs: [{ ...oslo, apiVersion: undefined }] })
  expect([fleet.services(), fleet.services('north/riga')]).toEqual([['resolver'], []])
})

test('a manifest that has moved to binaryData fails the feature, and is not pruned', () => {
  const fleet = running([cluster(), ZONES, profile()])
  fleet.edit(ConfigMap, 'lib/zones', (map) => Object.assign(map, { data: {}, binaryData: { 'all.yaml': '/A==' } }))
  expect(fleet.services()).toEqual(['resolver'])
  expect(fleet.feature().failureMessage).toContain('has all.yaml in its binaryData')
})

test('a Namespace stays for an object that an owner outside it would keep', () => {
  const fleet = running([cluster(), source('lib/zones', [namespace('shop'), settings('shop/app')]), profile()])
  const owners = [fleet.oslo.get(ConfigMap, at('shop/app')), fleet.oslo.get(Namespace, 'default')]
  const ownerReferences = owners.map((owner) => ownerReferenceTo(owner, { controller: false }))
  fleet.oslo.create(settings('shop/theirs', {}, { ownerReferences }))
  fleet.delete(profile())
  expect(fleet.oslo.has(settings('shop/theirs'))).toBe(true)
})

test('more Namespaces than there are rounds of loading are withdrawn at once', () => {
  const names = Array.from({ length: 55 }, (_none, count) => `team-${count}`)
  const fleet = running([cluster(), source('lib/zones', names.map(namespace)), profile()])
  fleet.delete(profile())
  expect(fleet.oslo.list(Namespace).filter(({ metadata }) => names.includes(metadata.name))).toEqual([])
})

test('an object to which another program has copied the marks is not pruned', () => {
  const fleet = running([cluster(), source('lib/zones', [settings('default/zone')]), profile()])
  const { labels, annotations } = fleet.oslo.get(ConfigMap, at('default/zone')).metadata
  fleet.act(() => fleet.oslo.create(settings('default/copy', {}, { labels, annotations })))
  expect(deletedIn(fleet.delete(profile()))).toEqual(['ConfigMap zone'])
})

describe('a summary that is restored before its cluster', () => {
  function restored() {
    const { metadata, ...summary } = rawOf(running([cluster(), ZONES, profile()]).summary())
    return running([ZONES, profile(), { ...summary, metadata: { ...metadata, ownerReferences: undefined } }])
  }

  test('waits for it', () => {
    const fleet = restored()
    fleet.home.advance('10m')
    const { uid } = fleet.summary().metadata
    fleet.add(cluster())
    expect(fleet.summary().metadata).toMatchObject({ uid })
    expect(fleet.summary().metadata.deletionTimestamp).toBeUndefined()
  })

  test('goes after an hour without it', () => {
    const fleet = restored()
    fleet.home.advance('61m')
    expect(fleet.summaries()).toEqual([])
  })
})
