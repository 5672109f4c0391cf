import { ConfigMap, create, patch, remove, requeueAt } from 'kube-reckon'
import { expect, test } from 'vitest'
import { at, byHand, configMap, widget, widgets } from './support.js'

const probe = configMap('probe', {}, { labels: { is: 'ours' } })

test.each([
  ['deleted', remove(probe)],
  ['moved out of its selector', patch(probe, ({ metadata }) => void (metadata.labels.is = 'free'))],
])('a key never sees an object that its last run created and then %s', (_how, undo) => {
  const seen = []
  const reconcile = ({ view, now }) =>
    seen.push(view.get(ConfigMap, at('probe'))) === 1 ? [create(probe), undo, requeueAt(now)] : []
  const reads = [{ kind: ConfigMap, selector: { matchLabels: probe.metadata.labels } }]
  const run = byHand(widgets(reconcile, { reads }), [widget('a')])
  run.answerAll()
  run.process.deliver(run.feedOf(ConfigMap), 1)
  run.think()
  run.settle()
  expect(seen).toEqual([undefined, undefined])
})
