import { apply, StatefulSet } from 'kube-reckon'
import { plan } from 'kube-reckon/plan'
import { expect, test } from 'vitest'
import { at, widget, widgets } from '../engine/support.js'

test("a StatefulSet's claims have their type, as in a real dump, and applying them without it changes nothing", async () => {
  const labels = { app: 'db' }
  const claim = {
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'db', image: 'db:1' }] } }
  const set = StatefulSet.make({
    metadata: at('db'),
    spec: { selector: { matchLabels: labels }, template, volumeClaimTemplates: [claim] },
  })
  const operator = widgets(() => [apply(set)], { writes: [[StatefulSet, 'apply']] })

  const { objects } = await plan(operator, { objects: [widget('a')], now: 0 })
  expect(objects.find(({ kind }) => kind === 'StatefulSet').spec.volumeClaimTemplates).toMatchObject([
    { apiVersion: 'v1', kind: 'PersistentVolumeClaim' },
  ])
  expect(await plan(operator, { objects, now: 0 })).toMatchObject({ settled: true, timeline: [] })
})
