import { readdirSync, readFileSync } from 'node:fs'
import { loadAll } from 'js-yaml'
import { crdOf } from 'kube-reckon'
import { addonsPolicy } from 'kube-reckon/addons'
import { expect, test } from 'vitest'
import { describeWithReferences, referenceFile } from '../../support/requirements.js'

/** What decides whether an object is accepted, and what is stored of it. */
function essenceOf(schema) {
  const { type, properties, items, required, minLength, maxLength, minimum, pattern } = schema
  const fields = Object.entries(properties ?? {}).map(([field, inner]) => [field, essenceOf(inner)])
  const limits = {
    minLength,
    maxLength,
    minimum,
    pattern,
    default: properties ? undefined : schema.default,
    enum: schema.enum?.toSorted(),
  }
  return {
    type,
    ...limits,
    required: required?.toSorted(),
    items: items && essenceOf(items),
    fields: Object.fromEntries(fields),
  }
}

describeWithReferences("the reference's CRDs", () => {
  test('have the same names, fields, defaults and limits as ours', () => {
    const folder = referenceFile('addons/crds/')
    const essence = ({ metadata, spec }) => {
      const { properties } = spec.versions.find(({ name }) => name === 'v1beta1').schema.openAPIV3Schema
      const [wanted, status] = [properties.spec, properties.status].map((part) => part && essenceOf(part))
      return [metadata.name, { scope: spec.scope, wanted, status }]
    }
    const theirs = readdirSync(folder).flatMap((file) => loadAll(readFileSync(folder + file, 'utf8')).filter(Boolean))
    const ours = addonsPolicy().kinds.map(crdOf)
    expect(Object.fromEntries(ours.map(essence))).toEqual(Object.fromEntries(theirs.map(essence)))
  })
})
