import { ConfigMap, CustomResourceDefinition, Namespace, Service, untypedKind } from 'kube-reckon'
import { ClusterProfile } from 'kube-reckon/addons'
import { describe, expect, test } from 'vitest'
import { deploying, shop } from './moves.js'
import { at, cluster, crd, DRIFT, fleet, from, profile, running, service, settings, source } from './support.js'

describe('an object whose version has been retired', () => {
  const Gadget = untypedKind({ apiVersion: 'example.dev/v2', kind: 'Gadget' })
  const gadget = { apiVersion: 'example.dev/v1', kind: 'Gadget', metadata: at('default/knob') }
  const definition = crd('example.dev', 'Gadget')
  definition.spec.versions.push({ ...definition.spec.versions[0], name: 'v2', storage: false })

  function retired(place, syncMode) {
    const it = shop(deploying('a', { [place]: [gadget] }, { syncMode }), [definition])
    it.home.stop()
    it.oslo.edit(CustomResourceDefinition, 'gadgets.example.dev', ({ spec }) => void (spec.versions[0].served = false))
    it.home.start()
    it.change()
    expect(it.oslo.list(Gadget)).toHaveLength(1)
    return it
  }

  describe.each(['Continuous', DRIFT])('under %s', (syncMode) => {
    test.each(['plain', 'one'])('is pruned from %s', (place) => {
      const it = retired(place, syncMode)
      it.change(...deploying('a', { [place]: [] }, { syncMode }))
      expect([it.oslo.list(Gadget), it.states('a')]).toEqual([[], ['Provisioned']])
    })

    test.each(['plain', 'one'])('is withdrawn from %s', (place) => {
      const it = retired(place, syncMode)
      it.delete(profile('a'))
      expect([it.oslo.list(Gadget), it.summaries()]).toEqual([[], []])
    })

    test.each(['plain', 'one'])('keeps its uid when %s names the new version', (place) => {
      const it = retired(place, syncMode)
      const [{ metadata }] = it.oslo.list(Gadget)
      it.change(...deploying('a', { [place]: [{ ...gadget, apiVersion: Gadget.apiVersion }] }, { syncMode }))
      expect([it.oslo.list(Gadget)[0].metadata.uid, it.states('a')]).toEqual([metadata.uid, ['Provisioned']])
    })
  })
})

test('objects beyond the watch namespaces are not forgotten by a withdrawal', () => {
  const before = running([
    cluster(),
    source('north/zones', [service('far/dns')]),
    profile('dns', { policyRefs: [from('north/zones')] }),
  ])
  const limits = { namespaces: ['north'] }
  const it = fleet([], { settings: { limits }, strict: false })
  it.oslo.load([Namespace, Service].flatMap((kind) => before.oslo.list(kind)))
  it.home.load([cluster(), ...before.home.list(ClusterProfile), before.summary()])
  it.delete(profile())
  it.home.advance('1m')
  expect([it.summaries(), it.home.settle().failing[0].outcome.message]).toEqual([
    ['dns-sveltos-oslo'],
    expect.stringContaining('far'),
  ])
})

describe('the inventory of Local objects', () => {
  const local = { policyRefs: [from('lib/zones', { deploymentType: 'Local' })] }
  const inventory = (it) => it.summary().status.deployedGVKs[0].deployedGroupVersionKind

  test('names their kinds, and one from before it did still leads to them', () => {
    const it = running([cluster(), source('lib/zones', [service('north/dns')]), profile('dns', local)])
    expect(inventory(it)).toEqual(['Service.v1.', 'local:Service.v1.'])

    it.home.stop()
    const summary = it.summary()
    const deployedGVKs = [{ featureID: 'Resources', deployedGroupVersionKind: ['Service.v1.'] }]
    it.home.load([{ ...summary, status: { ...summary.status, deployedGVKs } }, source('lib/other', [settings('note')])])
    it.home.load([profile('dns', { policyRefs: [from('lib/other')] })])
    it.home.start()
    it.home.settle()
    expect([it.home.list(Service), inventory(it)]).toEqual([[], ['ConfigMap.v1.']])
    expect(it.oslo.list(ConfigMap)).toHaveLength(1)
  })
})
