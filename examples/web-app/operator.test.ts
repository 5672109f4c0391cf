import { ConfigMap, Deployment, digestOf, isConditionTrue, type ObjectOf, Secret, Service } from 'kube-reckon'
import { check, type World } from 'kube-reckon/testing'
import { expect, test } from 'vitest'
import operator, { placeOfParts, SETTINGS, WebApp } from './operator.js'

const secretOf = (world: World, { metadata, spec }: ObjectOf<typeof WebApp>) =>
  world.get(Secret, { namespace: metadata.namespace, name: spec.secretName })

test('web apps follow their specs and Secrets', { timeout: 120_000 }, () => {
  check({
    operator,
    scenarios: 100,
    showSecrets: true,
    // The simulator marks Deployments ready after this many milliseconds.
    standIns: { delay: 5_000 },
    names: ['a', '1.b'],
    namespaces: ['shop'],
    given: [Secret.make({ metadata: { namespace: 'shop', name: 'a' }, stringData: { PASSWORD: 'first' } })],
    always: {
      'the operator never deletes the Deployment of an app that exists'(world) {
        const { by, before, after } = world.lastChange(Deployment) ?? {}
        const owner = before?.metadata.ownerReferences?.[0]?.uid
        return by !== 'operator' || after !== undefined || world.list(WebApp).every((app) => app.metadata.uid !== owner)
      },
    },
    eventually: {
      'an app is ready exactly if its Secret exists': (world) =>
        world.list(WebApp).every((app) => isConditionTrue(app, 'Ready') === (secretOf(world, app) !== undefined)),
      'a ready app runs its image, with its present settings'(world) {
        for (const app of world.list(WebApp).filter((each) => isConditionTrue(each, 'Ready'))) {
          const settings = digestOf({
            uid: app.metadata.uid,
            secret: secretOf(world, app)?.data,
            greeting: app.spec.greeting,
          })
          expect(world.get(Deployment, placeOfParts(app))?.spec).toMatchObject({
            replicas: app.spec.replicas,
            template: {
              metadata: { annotations: { [SETTINGS]: settings } },
              spec: { containers: [{ image: app.spec.image }] },
            },
          })
          expect(world.get(ConfigMap, placeOfParts(app))?.data).toEqual({ GREETING: app.spec.greeting })
          expect(world.has(Service, placeOfParts(app))).toBe(true)
        }
      },
    },
  })
})
