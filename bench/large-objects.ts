/** Plans of one large object, every part of which changes. */
import { apply, ConfigMap, Deployment, defineController, patch, Secret, secretText } from 'kube-reckon'
import { plan } from 'kube-reckon/plan'
import { compareTenfold } from './support/measure.js'

const now = Date.parse('2027-03-01T00:00:00Z')
const metadata = { namespace: 'shop', name: 'large' }

const namesOf = (count: number): string[] => Array.from({ length: count }, (_, number) => `ITEM_${number}`)

const renewAll = defineController({
  name: 'renew-all',
  for: { kind: ConfigMap, ...metadata },
  writes: [[ConfigMap, 'patch']],
  reconcile: ({ object }) => [
    patch(object, ({ data = {} }) => {
      for (const key of Object.keys(data)) data[key] = 'new'
    }),
  ],
})

/** It reads a Secret, so the plan must find out who wrote each variable. */
const applyVariables = (count: number) =>
  defineController({
    name: 'apply-variables',
    for: { kind: Secret, ...metadata },
    writes: [[Deployment, 'apply']],
    reconcile({ object }) {
      const env = namesOf(count).map((name, at) => ({ name, value: at === 0 ? secretText(object, 'token') : 'plain' }))
      const labels = { app: 'large' }
      const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'app:1', env }] } }
      return [apply(Deployment.make({ metadata, spec: { selector: { matchLabels: labels }, template } }))]
    },
  })

export async function run(): Promise<void> {
  await compareTenfold('Keys of one ConfigMap, all patched', 900, (count) => {
    const objects = [ConfigMap.make({ metadata, data: Object.fromEntries(namesOf(count).map((key) => [key, 'old'])) })]
    return () => plan(renewAll, { objects, now })
  })
  await compareTenfold('Variables of one applied Deployment', 900, (count) => {
    const objects = [Secret.make({ metadata, stringData: { token: 'a-long-enough-token' } })]
    return () => plan(applyVariables(count), { objects, now })
  })
}
