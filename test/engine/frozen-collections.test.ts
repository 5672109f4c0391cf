import { ConfigMap, defineDerived } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'
import { configMap, widget, widgets } from './support.js'

test.each([
  ['Map', () => new Map(), (seen, name) => seen.set(name, true)],
  ['Set', () => new Set(), (seen, name) => seen.add(name)],
])('a derived value that changes its previous %s fails, since no reader would notice', (_type, make, note) => {
  const seen = defineDerived({
    name: 'seen',
    reads: [ConfigMap],
    derive: ({ view, previous = make() }) =>
      view.list(ConfigMap).reduce((all, { metadata }) => note(all, metadata.name), previous),
  })
  const cluster = simulate(
    widgets(({ view }) => view.derived(seen, () => []), { reads: [seen] }),
    [widget('a')],
    { strict: false },
  )
  cluster.settle()
  cluster.create(configMap('new'))
  expect(cluster.settle().failing[0].outcome.message).toContain('is frozen. Change a copy')
})
