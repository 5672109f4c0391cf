import { expect, test } from 'vitest'
import { reckon } from '../../support/reckon.js'
import { at, cluster, from, profile, set, yamlOf, ZONES } from './support.js'

const NOW = ['--now', '2027-03-01T09:00:00Z']
const plan = (flags, input?) => reckon(['plan', '--policy', 'addons', ...NOW, ...flags], { input })

const deployed = ({ stdout }) =>
  JSON.parse(stdout).objects.flatMap(({ metadata: { annotations = {}, name } }) =>
    annotations['projectsveltos.io/owner-name'] ? `${annotations['kube-reckon/cluster']} ${name}` : [],
  )

test("a plan's result is a fixed point, from which the next plan can withdraw", async () => {
  const first = await plan(['-f', 'examples/addons', '-o', 'yaml'])
  expect([first.code, first.stderr]).toEqual([0, ''])
  const [again, withdrawn] = await Promise.all([
    plan(['-f', '-', '-o', 'json', '--detailed-exitcode'], first.stdout),
    plan(['-f', '-', '-o', 'json', '--delete', 'clusterprofile/dns'], first.stdout),
  ])
  expect([again.code, deployed(again)]).toEqual([0, ['north/oslo zones', 'north/riga zones']])
  expect([withdrawn.code, deployed(withdrawn)]).toEqual([0, []])
})

test('a cluster that the files give as Down stays so', async () => {
  const objects = [
    { ...cluster(), status: { ready: true, connectionStatus: 'Down' } },
    cluster('north/riga'),
    ZONES,
    set('one', { maxReplicas: 1 }),
    profile('dns', { clusterSelector: undefined, setRefs: ['one'] }),
  ]
  expect(deployed(await plan(['-f', '-', '-o', 'json'], `---\n${yamlOf(...objects)}`))).toEqual(['north/riga resolver'])
})

test('a feature that ends Failed makes the plan exit 1, with its reason even where a Secret was read', async () => {
  const type = 'addons.projectsveltos.io/cluster-profile'
  const secret = { apiVersion: 'v1', kind: 'Secret', type, metadata: at('lib/keys'), stringData: { 'a.yaml': '' } }
  const policyRefs = [from('lib/keys', { kind: 'Secret' }), from('lib/zoens')]
  const objects = [
    cluster(),
    secret,
    profile('dns', { policyRefs }),
    profile('far', { clusterSelector: { ring: 'a' } }),
    set('odd', { clusterSelector: { matchExpressions: [{ key: 'ring', operator: 'Is' }] } }),
  ]
  const { code, stdout, stderr } = await plan(['-f', '-'], `---\n${yamlOf(...objects)}`)
  expect(code).toBe(1)
  expect(stdout).toContain('with 3 failures.')
  expect(stderr).toContain('dns-sveltos-oslo: Resources is FailedNonRetriable: ConfigMap lib/zoens does not exist')
  expect(stderr).toContain('ClusterSet odd: clusterSelector:')
  expect(stderr).toContain('ClusterProfile far: The field clusterSelector.ring is not supported')
})
