import { readFileSync } from 'node:fs'
import { handle } from 'kube-reckon'
import { addonsPolicy, kustomizeBuild } from 'kube-reckon/addons'
import { plan } from 'kube-reckon/plan'
import { describe, expect, test } from 'vitest'
import { writeSteps } from '../../replay/support.js'
import { chart, charts, renderedInPlace } from './helm/support.js'
import { at, cluster, DRIFT, from, profile, running, settings } from './support.js'

const PASSWORD = 'hunter2'
const HIDDEN = new RegExp(`${PASSWORD}|${btoa(PASSWORD).slice(0, 8)}`)

const secret = (stringData) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  type: 'addons.projectsveltos.io/cluster-profile',
  metadata: at('lib/keys'),
  stringData,
})
const KEYS = from('lib/keys', { kind: 'Secret' })

const built = handle(kustomizeBuild, {
  simulated: ({ archive }) => ({ objects: [settings('pin', { pin: atob(archive.base64) })] }),
})
const policy = { handlers: [renderedInPlace, built] }

const release = (spec) => charts('dns', [chart('apps/web', { valuesFrom: [KEYS] })], spec)
const tree = profile('dns', { policyRefs: [], kustomizationRefs: [KEYS] })

describe.each([
  ["a release's values", [release(), secret({ all: `pin: ${PASSWORD}` })]],
  ['values under drift repair', [release({ syncMode: DRIFT }), secret({ all: `pin: ${PASSWORD}` })]],
  ['an error that quotes values', [release(), secret({ all: `error: ${PASSWORD}` })]],
  ["a Secret's kustomization", [tree, secret({ 'kustomize.tar.gz': PASSWORD })]],
])('%s', (_name, given) => {
  const objects = [cluster(), ...given]

  test.each([[[]], [[{ kind: 'ClusterProfile', name: 'dns' }]]])('are in no plan, deleting %j', async (deletions) => {
    const planned = async (showSecrets) =>
      JSON.stringify(await plan(addonsPolicy(policy), { objects, deletions, showSecrets }))
    expect(await planned(true)).toMatch(HIDDEN)
    expect(await planned(false)).not.toMatch(HIDDEN)
  })

  test('are in no recording', async () => {
    const { home } = running(objects, { policy, settings: { traces: true } })
    const text = readFileSync(await writeSteps(home.steps), 'utf8')
    expect(text).toContain('addons-summary')
    expect(text).not.toMatch(HIDDEN)
  })
})
