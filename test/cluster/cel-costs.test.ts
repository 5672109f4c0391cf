import { expect, test } from 'vitest'
import { COSTLY, costlyDefinition, costlySpec } from '../simulator/server/cel-costs.js'
import { aThing } from '../simulator/server/support.js'
import { describeWithCluster, useControlPlane } from '../support/cluster.js'
import { eventually } from '../support/control-plane.js'

describeWithCluster("the costs that the simulator's tests expect of CEL rules", () => {
  const cluster = useControlPlane()

  test.each(COSTLY.map((row, at) => [at, ...row]))(
    "are the real server's (%i)",
    async (at, rules, fits, tooMany, ending) => {
      const group = `costs${at}.dev`
      const { spec } = costlyDefinition(rules, tooMany)
      const definition = { metadata: { name: `things.${group}` }, spec: { ...spec, group } }
      expect(
        (await cluster.api('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', definition)).code,
      ).toBe(201)
      const create = (count: number) =>
        cluster.api('POST', `/apis/${group}/v1/namespaces/default/things?dryRun=All`, {
          ...aThing('one', costlySpec(count)),
          apiVersion: `${group}/v1`,
        })
      await eventually(async () => (await create(1)).code === 201)
      expect((await create(fits)).code).toBe(201)
      expect((await create(tooMany)).body.message.slice(-ending.length)).toBe(ending)
    },
  )
})
