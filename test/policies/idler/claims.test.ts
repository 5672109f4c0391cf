import { expect, test } from 'vitest'
import { PersistentVolumeClaim, StatefulSet } from '../../../src/entry/index.js'
import { at, idler, shop, statefulSet, target } from './support.js'

function toldToSleep(whenScaled, annotations = {}) {
  const { metadata, spec } = statefulSet('db', 2)
  const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
  const database = StatefulSet.make({
    metadata: { ...metadata, annotations },
    spec: {
      ...spec,
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: storage }],
      persistentVolumeClaimRetentionPolicy: { whenScaled },
    },
  })
  const cluster = shop([database, idler({ targetScalables: [target('db', 'statefulsets')] })], { controllers: true })
  cluster.advance('5m')
  cluster.want(true)
  cluster.advance('5m')
  return {
    size: cluster.get(StatefulSet, at('db')).spec.replicas,
    claims: cluster.list(PersistentVolumeClaim).length,
    ready: cluster.condition('Ready').reason,
  }
}

test('a StatefulSet that would lose its claims stays awake, and says so', () => {
  expect(toldToSleep('Delete')).toEqual({ size: 2, claims: 2, ready: 'InvalidTarget' })
})

test('it sleeps if it keeps its claims, or if their loss is accepted', () => {
  expect(toldToSleep('Retain')).toEqual({ size: 0, claims: 2, ready: 'NoProblems' })
  const accepted = { 'kube-reckon/idler-may-delete-claims': 'true' }
  expect(toldToSleep('Delete', accepted)).toEqual({ size: 0, claims: 0, ready: 'NoProblems' })
})
