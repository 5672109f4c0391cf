import fc from 'fast-check'
import { controllerOf, matchesSelector, Namespace, Secret } from 'kube-reckon'
import { check, objectsOf, replay, type Suite, simulate } from 'kube-reckon/testing'
import { expect, test } from 'vitest'
import operator, { SecretMirror } from './operator.js'

const source = { namespace: 'vault', name: 'source' }
const labels = fc.record({ team: fc.constantFrom('web', 'data') })
const spec = fc.record({ source: fc.constant(source), namespaceSelector: fc.record({ matchLabels: labels }) })
const contents = fc.record({
  type: fc.constantFrom('Opaque', 'example.dev/token'),
  data: fc.record({ token: fc.constantFrom('b25l', 'dHdv') }),
})

const suite: Suite = {
  operator,
  scenarios: 100,
  showSecrets: true,
  given: [
    Secret.make({ metadata: source, data: { token: 'b25l' } }),
    Namespace.make({ metadata: { name: 'shop', labels: { team: 'web' } } }),
  ],
  kinds: [
    objectsOf(SecretMirror, { names: ['a', 'b'], fields: fc.record({ spec }) }),
    objectsOf(Namespace, { fields: fc.record({ metadata: fc.record({ labels }) }) }),
    objectsOf(Secret, { namespaces: [source.namespace], names: [source.name], fields: contents }),
    // Someone else's Secret, where a copy would go.
    objectsOf(Secret, { namespaces: ['lab'], names: ['b'], fields: contents, verbs: ['create'] }),
  ],
  always: {
    "the operator never touches someone else's Secret"(world) {
      const { by, before } = world.lastChange(Secret) ?? {}
      return by !== 'operator' || before === undefined || controllerOf(before)?.kind === 'SecretMirror'
    },
  },
  eventually: {
    'a namespace has a copy exactly if it is selected, and the copy is current'(world) {
      const original = world.get(Secret, source)
      for (const mirror of world.list(SecretMirror)) {
        for (const { metadata } of world.list(Namespace)) {
          const found = world.get(Secret, { namespace: metadata.name, name: mirror.metadata.name })
          if (found && !controllerOf(found)) continue
          const isSelected =
            metadata.name !== source.namespace && matchesSelector(mirror.spec.namespaceSelector, metadata.labels)
          const wanted = isSelected ? original : undefined
          expect([found?.type, found?.data]).toEqual([wanted?.type, wanted?.data])
        }
      }
    },
  },
}

test('copies follow their source and the selector', { timeout: 120_000 }, () => {
  check(suite)
})

test('a taken name in one namespace does not keep a copy in another', () => {
  const selecting = (team: string) => ({ spec: { source, namespaceSelector: { matchLabels: { team } } } })
  replay(suite, [
    { do: 'create', object: 'Secret lab/b', seed: 1 },
    { do: 'edit', object: 'Namespace lab', fields: { metadata: { labels: { team: 'data' } } } },
    { do: 'create', object: 'SecretMirror b', fields: selecting('web') },
    { do: 'edit', object: 'SecretMirror b', fields: selecting('data') },
  ])
})

test('a source that comes back with another type replaces its copies', () => {
  const mirror = SecretMirror.make({ metadata: { name: 'a' }, spec: { source, namespaceSelector: {} } })
  const cluster = simulate(operator, [mirror, ...(suite.given ?? [])])
  cluster.settle()

  cluster.delete(Secret.make({ metadata: source }))
  cluster.create(Secret.make({ metadata: source, type: 'example.dev/token' }))
  cluster.settle()

  expect(cluster.get(Secret, { namespace: 'shop', name: 'a' })?.type).toBe('example.dev/token')
})
