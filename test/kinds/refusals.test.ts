import * as t from 'io-ts'
import {
  crdOf,
  defineController,
  defineKind,
  defineOperator,
  described,
  Integer,
  mapOf,
  withDefault,
} from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { expect, test } from 'vitest'

const pool = (definition) =>
  defineKind({ group: 'example.dev', version: 'v1', kind: 'Pool', scope: 'Cluster', ...definition })

const scalable = (paths, more = {}) =>
  pool({
    spec: t.type({ size: Integer, name: t.string, free: t.UnknownRecord }),
    status: t.partial({ size: t.number, selector: t.string }),
    scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size', ...paths },
    ...more,
  })

test.each([
  [{ specReplicasPath: 'spec.size' }, 'must be a path of plain fields'],
  [{ specReplicasPath: '.status.size' }, 'such as .spec.replicas'],
  [{ specReplicasPath: '.spec.free[0]' }, 'must be a path of plain fields'],
  [{ statusReplicasPath: undefined }, 'scale.statusReplicasPath must be'],
  [{ specReplicasPath: '.spec.replicas' }, 'have no such field'],
  [{ statusReplicasPath: '.status.size.now' }, 'have no such field'],
  [{ specReplicasPath: '.spec.name' }, 'is not a number'],
  [{ labelSelectorPath: '.status.size' }, 'is not a string'],
])('scale paths %j are refused', (paths, message) => {
  expect(() => scalable(paths)).toThrow(new RegExp(`^Pool: .*${message}`))
})

test('a scale path may lead into a free-form field, or past the codecs of an external kind', () => {
  const paths = { specReplicasPath: '.spec.free.a.b', labelSelectorPath: '.status.selector' }
  expect(scalable(paths).definition.scale).toMatchObject(paths)
  expect(scalable({ specReplicasPath: '.spec.replicas' }, { external: true }).kind).toBe('Pool')
})

const parts = (field) => t.type({ parts: t.array(mapOf(t.partial(field))) })
const Pool = pool({ spec: parts({ size: Integer }) })
const reader = (name, kind, ...reads) => defineController({ name, for: kind, reads, reconcile: () => [] })

test.each([
  [{ version: 'v2', spec: parts({ replicas: Integer }) }, 'v1 and v2 differ in spec.parts[*][*].size'],
  [{ version: 'v2', spec: parts({ size: t.string }) }, 'v1 and v2 differ in spec.parts[*][*].size'],
  [{ version: 'v2', spec: Pool.definition.spec, status: t.partial({}) }, 'v1 and v2 differ in status'],
  [{ spec: t.type({}) }, 'two definitions of v1 differ in spec.parts'],
])('definitions with different fields are refused wherever they meet: %#', (definition, message) => {
  const Other = pool(definition)
  const include = [Pool, Other].map((kind, at) => defineOperator({ name: `part-${at}`, kinds: [kind] }))
  expect(() => defineOperator({ name: 'pools', include })).toThrow(`Pool: ${message}`)
  expect(() => simulate(reader('pools', Pool, Other), [])).toThrow(`Pool: ${message}`)
})

test("versions may differ in descriptions and defaults, and another's kind in anything", () => {
  const Alike = pool({ version: 'v2', spec: parts({ size: described(withDefault(Integer, 3), 'How many.') }) })
  const External = pool({ version: 'v3', spec: t.type({}), external: true })
  expect(defineOperator({ name: 'pools', controllers: [reader('pools', Pool, Alike, External)] }).kinds).toEqual([
    Pool,
    Alike,
  ])
})

test("a CRD in one of Kubernetes' groups says whether it is approved", () => {
  const KEY = 'api-approved.kubernetes.io'
  const approval = (group, annotations?) => crdOf(pool({ group, annotations })).metadata.annotations?.[KEY]
  const groups = ['pools.k8s.io', 'kubernetes.io', 'pools.x-k8s.io']
  expect(groups.map((group) => approval(group))).toEqual(['unapproved', 'unapproved', undefined])
  expect(approval('pools.k8s.io', { [KEY]: 'https://example.dev/review/1' })).toBe('https://example.dev/review/1')
})
