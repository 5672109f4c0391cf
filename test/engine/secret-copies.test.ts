import * as t from 'io-ts'
import { ConfigMap, create, defineEffect, defineOperator, handle, remove, Secret, secretText } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at, configMap, widget, widgets } from './support.js'

const secret = Secret.make({ metadata: at('login'), stringData: { password: 'hunter2' } })
const labels = { is: 'ours' }

function copy({ key, view }) {
  if (key.name !== 'copier') return []
  const text = secretText(view.get(Secret, at('login')), 'password')
  const held = view.get(ConfigMap, at('copy'))
  if (held?.data?.text === text) return []
  return [...(held ? [remove(held)] : []), create(configMap('copy', { text }, { labels }))]
}

/** Copies the Secret once, and then only reads the copy. */
function copied(objects, watch = ConfigMap) {
  const controllers = [
    widgets(copy, { reads: [Secret, watch] }),
    widgets(({ view }) => (view.get(ConfigMap, at('copy')) ? [] : []), { name: 'reader', reads: [watch] }),
  ]
  const cluster = simulate(defineOperator({ name: 'test', controllers }), [secret, widget('copier'), ...objects])
  cluster.settle()
  cluster.delete(widget('copier'))
  cluster.advance('1h')
  return cluster
}

function isSensitive(cluster) {
  cluster.create(widget('late'))
  cluster.settle()
  return cluster.steps.findLast(({ controller }) => controller === 'reader').sensitive
}

test('a copy of Secret data that replaced a namesake is sensitive', () => {
  expect(isSensitive(copied([configMap('copy', { text: 'old' })]))).toBe(true)
})

test('so is one that left a selector and came back', () => {
  const cluster = copied([], { kind: ConfigMap, selector: { matchLabels: labels } })
  for (const is of ['away', 'ours']) {
    cluster.edit(ConfigMap, at('copy'), ({ metadata }) => void (metadata.labels.is = is))
    cluster.advance('1h')
  }
  expect(isSensitive(cluster)).toBe(true)
})

test('a copy is forgotten a while after its deletion', () => {
  const cluster = copied([])
  cluster.delete(configMap('copy'))
  cluster.advance('1h')
  cluster.create(configMap('copy'))
  expect(isSensitive(cluster)).toBe(false)
})

test("so is one that an effect's handler writes", () => {
  const target = { apiVersion: 'v1', kind: 'ConfigMap', ...at('copy') }
  const publish = defineEffect({ name: 'publish', input: t.string, objects: () => [target] })
  const simulated = (text, { request }) =>
    request(undefined, { verb: 'create', object: configMap('copy', { text }), fieldManager: 'publisher' })
  const controllers = [
    widgets(({ view }) => [publish(secretText(view.get(Secret, at('login')), 'password'))], {
      reads: [Secret],
      writes: [publish, [ConfigMap, 'create']],
    }),
    widgets(({ view }) => (view.get(ConfigMap, at('copy')) ? [] : []), { name: 'reader', reads: [ConfigMap] }),
  ]
  const operator = defineOperator({ name: 'test', controllers, handlers: [handle(publish, { simulated })] })
  const cluster = simulate(operator, [secret, widget('copier')])
  cluster.settle()

  expect(cluster.get(ConfigMap, at('copy')).data).toEqual({ text: 'hunter2' })
  expect(isSensitive(cluster)).toBe(true)
})
