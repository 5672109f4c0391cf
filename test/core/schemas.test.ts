import * as t from 'io-ts'
import { crdOf, Duration, defineKind, Integer, withSchema } from 'kube-reckon'
import { expect, test } from 'vitest'
import { schemaOf } from '../../src/core/codecs/openapi.js'
import { crdsOf } from '../../src/core/kinds/crd.js'

const KEPT = { 'x-kubernetes-preserve-unknown-fields': true }
const [STRING, NUMBER] = [{ type: 'string' }, { type: 'number' }]
const INT_OR_STRING = { 'x-kubernetes-int-or-string': true }
const opaque = new t.Type('Opaque', t.unknown.is, t.success, t.identity)
const object = (properties, more = {}) => ({ type: 'object', properties, ...more })
const Tree = t.recursion('Tree', () => t.partial({ left: Tree }))

test.each([
  ['a boolean', t.boolean, { type: 'boolean' }],
  ['any list', t.UnknownArray, { type: 'array', items: { ...KEPT, nullable: true } }],
  ['any object', t.UnknownRecord, { type: 'object', ...KEPT }],
  ['a map of anything', t.record(t.string, t.unknown), { type: 'object', ...KEPT }],
  ['a map of strings', t.record(t.string, t.string), { type: 'object', additionalProperties: STRING }],
  ['a map with known keys', t.record(t.keyof({ a: null }), t.string), object({ a: STRING }, { required: ['a'] })],
  ['an exact object of optional fields', t.exact(t.partial({ a: t.string })), object({ a: STRING })],
  ['a pair', t.tuple([t.string, t.string]), { type: 'array', items: STRING, minItems: 2, maxItems: 2 }],
  ['a refinement', t.refinement(t.string, Boolean, 'Interval'), STRING],
  ['a recursive type', Tree, object({ left: KEPT })],
  ['a string or null', t.union([t.string, t.null]), { ...STRING, nullable: true }],
  ['a whole number or any other', t.union([Integer, t.number]), NUMBER],
  ['a word or any string', t.union([t.literal('auto'), t.string]), STRING],
  ['a string or anything', t.union([t.string, t.unknown]), { ...KEPT, nullable: true }],
  ['one of two lists', t.union([t.array(Integer), t.array(t.number)]), { type: 'array', items: NUMBER }],
  [
    'a whole number or a string',
    t.union([Integer, t.string]),
    { ...INT_OR_STRING, anyOf: [{ type: 'integer' }, STRING] },
  ],
  ['the same with a stated type', withSchema(t.union([Integer, t.string]), STRING), STRING],
  ['a duration that may be a number', withSchema(Duration, INT_OR_STRING), INT_OR_STRING],
  ['a word or null', t.union([t.literal('a'), t.null]), { ...STRING, nullable: true, allOf: [{ enum: ['a'] }] }],
  [
    'named fields among others',
    t.intersection([t.partial({ a: t.string }), t.record(t.string, t.string)]),
    object({ a: STRING }, KEPT),
  ],
  [
    'one of two objects, of which one may be empty',
    t.union([t.partial({ a: t.string }), t.type({ b: t.number })]),
    object({ a: STRING, b: NUMBER }),
  ],
  ['an object or any object', t.union([t.partial({ a: t.string }), t.UnknownRecord]), object({ a: STRING }, KEPT)],
  ['a described list', withSchema(opaque, { type: 'array', items: STRING }), { type: 'array', items: STRING }],
  ['a described object', withSchema(opaque, object({ a: STRING })), object({ a: STRING })],
])('the schema of %s', (_what, codec, schema) => {
  expect(schemaOf(codec)).toEqual(schema)
})

test.each([
  [withSchema(opaque, { type: 'array' }), 'the value has a codec, Opaque, whose wire form is not known'],
  [t.type({ map: t.record(t.string, opaque) }), 'map[*] has a codec'],
  [t.type({ pair: t.tuple([t.string, t.boolean]) }), 'pair[*] has no single type'],
  [t.type({ list: t.union([t.array(t.string), t.array(t.boolean)]) }), 'list[*] has no single type'],
  [
    t.type({ map: t.union([t.record(t.string, t.string), t.record(t.string, t.boolean)]) }),
    'map[*] has no single type',
  ],
])('a codec with no schema is named by its place (%#)', (codec, words) => {
  expect(() => schemaOf(codec)).toThrow(words)
})

const gadget = (more) => defineKind({ group: 'example.dev', version: 'v1', kind: 'Gadget', scope: 'Cluster', ...more })

test('a CRD has the subresources and the fields that its kind has', () => {
  const [bare] = crdOf(gadget({})).spec.versions
  const [full] = crdOf(gadget({ spec: t.type({ size: t.number }), status: t.partial({ phase: t.string }) })).spec
    .versions
  expect([bare.subresources, full.subresources]).toEqual([undefined, { status: {} }])
  expect(full.schema.openAPIV3Schema.properties).toEqual({
    apiVersion: STRING,
    kind: STRING,
    metadata: { type: 'object' },
    spec: object({ size: NUMBER }, { required: ['size'] }),
    status: object({ phase: STRING }),
  })
})

test('versions are ordered as Kubernetes orders them', () => {
  const [{ spec }] = crdsOf(['v3x', 'v1alpha1', 'v2', 'v10'].map((version) => gadget({ version })))
  expect(spec.versions.map(({ name }) => name)).toEqual(['v10', 'v2', 'v1alpha1', 'v3x'])
})

test('the versions of a kind need one plural', () => {
  expect(() => crdsOf([gadget({}), gadget({ version: 'v2', plural: 'gizmos' })])).toThrow('the same scope and plural')
})
