import { expect, test } from 'vitest'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually } from '../support/control-plane.js'
import { reckon } from '../support/reckon.js'

const USAGE = ['--policy', 'usage']
const EXAMPLE = ['examples/usage/config.yaml', 'examples/usage/workloads.yaml']
const REPORT = ['usage', 'report', '--from', '2027-03-01', '--to', '2027-03-02', '--now', '2027-03-02', '-o', 'json']

describeWithCluster('the command and a real cluster', () => {
  const cluster = useControlPlane()
  const reportOnCluster = () => reckon([...REPORT, '--kubeconfig', cluster.kubeconfig])

  test('a report says so when the cluster has no usage CRD', async () => {
    expect(await reportOnCluster()).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^error: .*keep its records on this cluster\?\n$/),
    })
  })

  test("kubectl takes a plan's objects, a report finds them, and a plan takes what kubectl prints", async () => {
    await cluster.kubectl(['apply', '-f', '-'], (await reckon(['manifests', ...USAGE, '--only', 'crds'])).stdout)
    await cluster.kubectl(['create', 'namespace', 'sandbox'])
    const planned = await reckon(['plan', ...USAGE, '--now', '2027-03-01', '-f', ...EXAMPLE, '-o', 'yaml'])
    await eventually(() => cluster.kubectl(['get', 'usageserviceconfigs,resourceusages', '-o', 'json']))
    // A config that is a second younger than its records would count as a replacement, and get another annotation.
    const documents = planned.stdout.split(/^---\n/m)
    const config = documents.find((document) => /^kind: UsageServiceConfig$/m.test(document))
    await cluster.kubectl(['apply', '-f', '-'], config)
    await cluster.kubectl(['apply', '-f', '-'], documents.filter((document) => document !== config).join('---\n'))

    const { stdout } = await reportOnCluster()
    expect(JSON.parse(stdout).map(({ usedMinutes }) => usedMinutes)).toEqual([1440, 1440, 1440])
    expect((await reckon([...REPORT, '-f', '-'], { input: planned.stdout })).stdout).toBe(stdout)

    const kinds = 'all,namespaces,crds,clusterroles,leases,configmaps,usageserviceconfigs,resourceusages'
    const input = await cluster.kubectl(['get', kinds, '-A', '-o', 'yaml', '--show-managed-fields'])
    const again = await reckon(['plan', ...USAGE, '--now', '2027-03-01', '-f', '-'], { input })
    expect(again).toMatchObject({
      code: 0,
      stderr: '',
      stdout: expect.stringContaining('0 to create, 3 to change, 0 to delete'),
    })
  })
})
