import { ConfigMap, confirmReads } from 'kube-reckon'
import { expect, test } from 'vitest'
import { at, byHand, configMap, widget, widgets } from './support.js'

const readsThreeParts = widgets(({ view }) => {
  for (const field of ['first', 'second', 'third']) view.get(ConfigMap, at('settings'), ({ data }) => data[field])
  return [confirmReads(ConfigMap)]
})

test('an object that was read several times is confirmed by one request', () => {
  const { answerAll, sent, steps } = byHand(readsThreeParts, [widget('one'), configMap('settings', { first: '1' })])
  answerAll()

  expect(sent).toMatchObject([{ verb: 'get', target: { name: 'settings' } }])
  expect(steps[0].outcome.type).toBe('done')
})

test.each(['first', 'second', 'third'])('that request still notices a change to the %s part', (field) => {
  const { answerAll, cluster, steps } = byHand(readsThreeParts, [widget('one'), configMap('settings', { other: '1' })])
  cluster.edit(ConfigMap, at('settings'), ({ data }) => void Object.assign(data, { [field]: 'new' }))
  answerAll()

  expect(steps[0].outcome.type).toBe('conflict')
})
