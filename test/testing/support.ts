import * as t from 'io-ts'
import { defineController, defineKind, Integer, patchStatus } from 'kube-reckon'
import { CheckFailure } from 'kube-reckon/testing'

export const Widget = defineKind({
  group: 'test.example.dev',
  version: 'v1',
  kind: 'Widget',
  scope: 'Namespaced',
  spec: t.type({ size: Integer }),
  status: t.partial({ size: Integer, note: t.string }),
})

export const widgetsBy = (reconcile, more = {}) =>
  defineController({ name: 'widgets', for: Widget, writes: [[Widget, 'status']], reconcile, ...more })

export const mirror = widgetsBy(({ object }) => [patchStatus(object, () => ({ size: object.spec.size }))])

export const aWidget = (name = 'a', size = 1) => Widget.make({ metadata: { namespace: 'shop', name }, spec: { size } })

export const CREATE = { do: 'create', object: 'Widget shop/a', fields: { spec: { size: 1 } } }

export const quick = { scenarios: 40, log() {} }

export function failureFrom(checking) {
  try {
    checking()
  } catch (error) {
    if (error instanceof CheckFailure) return error
    throw error
  }
  throw new Error('The check passed.')
}
