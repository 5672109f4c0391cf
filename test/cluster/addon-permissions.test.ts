import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { load } from 'js-yaml'
import { expect, test } from 'vitest'
import { install, startReplica } from '../manager/replicas.js'
import { at, CONFIG, cluster, from, profile, service, source, TEMPLATE, yamlOf } from '../policies/addons/support.js'
import { ENFORCE_OWNERS } from '../support/admission-plugins.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually } from '../support/control-plane.js'

describeWithCluster('add-ons on a real server, with the RBAC that it prints', () => {
  const home = useControlPlane({ apiServerFlags: [ENFORCE_OWNERS] })
  const apply = (...objects) => home.kubectl(['apply', '-f', '-'], `---\n${yamlOf(...objects)}`)
  const exists = async (path) => (await home.api('GET', `/api/v1/namespaces/default/${path}`)).code === 200
  const account = (name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: at(`default/${name}`) })

  /** The server is its own managed cluster, reached as the administrator. */
  function registration() {
    const config = JSON.parse(readFileSync(home.kubeconfig, 'utf8'))
    config.clusters[0].cluster = { server: home.url, 'certificate-authority-data': readFileSync(home.caFile, 'base64') }
    const stringData = { kubeconfig: JSON.stringify(config) }
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: at('default/oslo-sveltos-kubeconfig'), stringData }
    return [secret, { ...cluster('default/oslo'), status: undefined }]
  }

  test("the profiles' kinds suffice, and so do the rules that status gives for another", async () => {
    const resource = { apiVersion: 'v1', kind: 'LimitRange', namespace: 'default', name: 'limits' }
    const given = [
      source('default/here', [account('local')]),
      source('default/there', [service('default/remote')], TEMPLATE),
      profile('dns', {
        policyRefs: [from('default/here', { deploymentType: 'Local' }), from('default/there')],
        templateResourceRefs: [{ identifier: 'limits', resource }],
      }),
    ]
    const file = join(home.folder, 'profiles.yaml')
    writeFileSync(file, `---\n${yamlOf(...given)}`)
    await startReplica(home, await install(home, ['--policy', 'addons', '-f', file]), ['--leader-elect=false'])
    await apply(...registration(), ...given)
    await eventually(async () => (await exists('serviceaccounts/local')) && (await exists('services/remote')))

    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: at('default/later') }
    await apply(source('default/here', [account('local'), quota]))
    const rules = await eventually(async () => {
      const { body } = await home.api('GET', `/apis/${CONFIG}/namespaces/default/clustersummaries/dns-sveltos-oslo`)
      return /Add to its role: (.*resourcequotas.*\})/.exec(body.status.featureSummaries[0].failureMessage)[1]
    })
    const additions = load(`[${rules}]`).map((value) => ({ op: 'add', path: '/rules/-', value }))
    await home.kubectl(['patch', 'clusterrole', 'addons-system:addons', '--type=json', '-p', JSON.stringify(additions)])
    await eventually(() => exists('resourcequotas/later'))

    await home.kubectl(['delete', 'clusterprofile', 'dns', '--timeout=60s'])
    const left = await Promise.all(['serviceaccounts/local', 'resourcequotas/later', 'services/remote'].map(exists))
    expect(left).toEqual([false, false, false])
  })
})
