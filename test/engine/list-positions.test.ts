import * as t from 'io-ts'
import { apply, Deployment, Duration, defineController, defineKind, patch, rawOf, withSchema } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { at } from './support.js'

/** A list that the codec sorts, whatever its stored order. */
const sortedList = (item) => {
  const list = t.array(item)
  const sorted = new t.Type('sorted', list.is, list.validate, (items) => list.encode(items).toSorted())
  return withSchema(sorted, { type: 'array', items: { type: 'string' } })
}

function afterRemoving(items, stored, unwanted) {
  const Team = defineKind({
    group: 'example.dev',
    version: 'v1',
    kind: 'Team',
    scope: 'Namespaced',
    spec: t.type({ items }),
  })
  const controller = defineController({
    name: 'remove',
    for: Team,
    writes: [[Team, 'patch']],
    reconcile: ({ object }) => [
      patch(object, ({ spec }) => void (spec.items = spec.items.filter((each) => each !== unwanted))),
    ],
  })
  const cluster = simulate(controller, [
    { apiVersion: Team.apiVersion, kind: 'Team', metadata: at('a'), spec: { items: stored } },
  ])
  cluster.settle()
  return rawOf(cluster.get(Team, at('a'))).spec.items
}

test('a patch removes the right item from a list that its codec reorders', () => {
  expect(afterRemoving(sortedList(t.string), ['zoe', 'bob', 'alice'], 'alice')).toEqual(['bob', 'zoe'])
  expect(afterRemoving(sortedList(Duration), ['120s', '60s'], 60_000)).toEqual(['2m0s'])
})

test('a list that its codec only spells differently keeps its spelling', () => {
  expect(afterRemoving(t.array(Duration), ['120s', '60s'], 60_000)).toEqual(['120s'])
})

test('a patch does not hit the item that an apply of the same run has moved to its position', () => {
  const labels = { app: 'web' }
  const web = (...names) =>
    Deployment.make({
      metadata: at('web'),
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: names.map((name) => ({ name, image: name })) } },
      },
    })
  const containersOf = ({ spec }) => spec.template.spec.containers
  const controller = defineController({
    name: 'sidecar',
    for: Deployment,
    writes: [[Deployment, 'apply', 'patch']],
    reconcile: ({ object }) => [
      apply(web('proxy', 'app')),
      patch(object, (draft) => void (containersOf(draft).find(({ name }) => name === 'app').args = ['--migrate'])),
    ],
  })
  const cluster = simulate(controller, [web('app')])
  cluster.settle()
  expect(containersOf(cluster.get(Deployment, at('web'))).map(({ name, args }) => [name, args])).toEqual([
    ['proxy', undefined],
    ['app', ['--migrate']],
  ])
})
