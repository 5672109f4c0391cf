/** The add-ons policy for tests: each chart is one ConfigMap of its values, so no program runs. */
import { handle } from 'kube-reckon'
import { addonsPolicy, renderChart } from 'kube-reckon/addons'

export const operator = addonsPolicy({
  handlers: [
    handle(renderChart, {
      simulated: ({ release, values }) => ({
        objects: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: release.name }, data: values }],
      }),
    }),
  ],
})
