import { ConfigMap } from 'kube-reckon'
import { expect, test } from 'vitest'
import { at, cluster, deletedIn, profile, running, settings, source } from './support.js'

const prefixed = (marks) =>
  Object.fromEntries(Object.entries(marks).map(([key, value]) => [`projectsveltos.io/${key}`, value]))

const SOURCE = { 'reference-kind': 'ConfigMap', 'reference-namespace': 'lib', 'reference-name': 'zones' }
const OWNER = { 'owner-kind': 'ClusterProfile', 'owner-name': 'dns', 'owner-tier': '100', hash: 'sha256:00' }

/** Written out, so that a change to the marks cannot change these with it. */
const MARKS = {
  'the first release of this policy': {
    labels: prefixed({ ...SOURCE, reason: 'Resources' }),
    annotations: prefixed(OWNER),
  },
  "today's Sveltos": {
    labels: prefixed({ reason: 'Resources' }),
    annotations: prefixed({ ...SOURCE, ...OWNER, clustersummary: 'sveltos-north-oslo', deploymenttype: 'Remote' }),
  },
}

function markedBy(program, spec = {}) {
  const it = running([cluster(), source('lib/zones', [settings('one'), settings('two')]), profile('dns', spec)])
  it.home.stop()
  for (const name of ['one', 'two']) {
    it.oslo.edit(ConfigMap, at(`default/${name}`), ({ metadata }) => void Object.assign(metadata, MARKS[program]))
  }
  it.home.start()
  return it
}

test.each(Object.keys(MARKS))('objects that %s marked are updated, pruned and withdrawn', (program) => {
  const it = markedBy(program)
  expect(deletedIn(it.editSource('lib/zones', [settings('one', { zone: 'b' })]))).toEqual(['ConfigMap two'])
  expect([it.feature().status, it.oslo.get(ConfigMap, at('default/one')).data]).toEqual(['Provisioned', { zone: 'b' }])
  expect(deletedIn(it.delete(profile()))).toEqual(['ConfigMap one'])
})

test.each(Object.keys(MARKS))(
  'objects that %s marked, and that are left behind, are free for another profile',
  (program) => {
    const it = markedBy(program, { stopMatchingBehavior: 'LeavePolicies' })
    it.delete(profile())
    it.add(
      source('lib/other', [settings('one')]),
      profile('next', { policyRefs: [{ kind: 'ConfigMap', ...at('lib/other') }] }),
    )
    expect(it.feature('next').status).toBe('Provisioned')
  },
)
