import fc from 'fast-check'
import * as t from 'io-ts'
import { describe, expect, test } from 'vitest'
import { Pool, PoolV1, PoolV1alpha1, pools } from '../../examples/versions/operator.js'
import { convertRaw } from '../../src/core/conversion/convert.js'
import { roundTripProblem } from '../../src/core/conversion/round-trip.js'
import { crdsOf } from '../../src/core/kinds/crd.js'
import {
  allow,
  CustomResourceDefinition,
  convert,
  crdOf,
  defineKind,
  defineOperator,
  defineValidatingWebhook,
  deny,
  Integer,
  metadataOf,
  migrateStorage,
  withSchema,
  withVersion,
} from '../../src/entry/index.js'
import { simulate } from '../../src/entry/simulator.js'

const [OLD, NEW, DATA] = ['example.dev/v1alpha1', 'example.dev/v1', 'kube-reckon/conversion-data']
const metadata = { namespace: 'shop', name: 'a' }
const raw = (apiVersion, spec, more = {}) => ({ apiVersion, kind: 'Pool', metadata, spec, ...more })
const storage = { size: '1Gi' }

const version = (name, props, more = {}) =>
  defineKind({
    group: 'example.dev',
    kind: 'Pool',
    scope: 'Namespaced',
    version: name,
    spec: t.partial(props),
    ...more,
  })

/** Each function passes on all that it is given, so the schemas alone decide what is lost. */
const passingOn = (hub, kind) => withVersion(hub, { kind, toHub: (object) => object, fromHub: (object) => object })

/** Reads the object in the old version, changes it there, and converts it back. */
function editedAsOld(hub, spec, edit) {
  const old = convertRaw(hub, raw(NEW, spec), OLD)
  edit(old.spec)
  return convertRaw(hub, old, NEW).spec
}

describe('a conversion', () => {
  test('gives the other version, with no annotation if nothing is lost', () => {
    const old = raw(OLD, { size: 2, disk: '1Gi', timeout: '90s' }, { status: { ready: 1 } })
    const converted = raw(NEW, { replicas: 2, storage, timeout: '90s' }, { status: { readyReplicas: 1 } })
    expect(convertRaw(Pool, old, NEW)).toEqual(converted)
    expect(convert(Pool, converted, PoolV1alpha1).spec).toEqual({ size: 2, disk: 2 ** 30, timeout: 90_000 })
  })

  test('there and back gives the very same object, even one that is partial or invalid', () => {
    const quantity = fc.constantFrom('1Gi', '1024Mi', 5, 'much')
    const timeout = fc.constantFrom('1h', '0.5s', '3 days')
    const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true })
    const users = fc.array(fc.string(), { maxLength: 3 })
    const olds = some({ size: fc.nat(), disk: quantity, timeout, debug: fc.boolean(), users })
    const news = some({ replicas: fc.nat(), storage: some({ size: quantity }), timeout, rotation: fc.string() })
    const comesBack = (from, to) => (spec) => {
      expect(convertRaw(Pool, convertRaw(Pool, raw(from, spec), to), from)).toEqual(raw(from, spec))
    }
    fc.assert(fc.property(olds, comesBack(OLD, NEW)), { seed: 1, numRuns: 150 })
    fc.assert(fc.property(news, comesBack(NEW, OLD)), { seed: 1, numRuns: 150 })
  })

  test('keeps what the old version cannot hold through an edit in that version', () => {
    const spec = { replicas: 2, storage, backup: { bucket: 'b' } }
    expect(editedAsOld(Pool, spec, (old) => Object.assign(old, { size: 5 }))).toEqual({ ...spec, replicas: 5 })
  })

  test('keeps a field that a function passes on but the server would prune', () => {
    const hub = passingOn(version('v1', { a: Integer, b: Integer }), version('v1alpha1', { a: Integer }))
    expect(convertRaw(hub, raw(NEW, { a: 1, b: 2 }), OLD).spec).toEqual({ a: 1 })
    expect(editedAsOld(hub, { a: 1, b: 2 }, () => {})).toEqual({ a: 1, b: 2 })
  })

  test("follows a list's items when they are moved, changed, added and removed", () => {
    const user = { name: t.string, shell: t.string }
    const hub = passingOn(
      version('v1', { users: t.array(t.partial({ ...user, role: t.string })) }),
      version('v1alpha1', { users: t.array(t.partial(user)) }),
    )
    const users = ['ann', 'bob', 'cy'].map((name) => ({ name, role: `role of ${name}` }))
    const edited = editedAsOld(hub, { users }, (old) => {
      old.users = [{ name: 'cy', shell: 'sh' }, { name: 'eve' }, { name: 'ann' }]
    })
    expect(edited.users).toEqual([{ ...users[2], shell: 'sh' }, { name: 'eve' }, users[0]])
  })

  describe('of a list whose items have no name', () => {
    const member = { email: t.string, team: t.string }
    function replacingBoss(listSchema, replacement) {
      const members = (props) => withSchema(t.array(t.partial(props)), listSchema)
      const hub = passingOn(
        version('v1', { members: members({ ...member, isAdmin: t.boolean }) }),
        version('v1alpha1', { members: members(member) }),
      )
      const spec = { members: [{ email: 'boss', team: 'a', isAdmin: true }] }
      return editedAsOld(hub, spec, (old) => old.members.fill(replacement)).members[0].isAdmin
    }

    test("keeps an edited item's fields, and gives them to no item that replaces it", () => {
      expect(replacingBoss({}, { email: 'boss', team: 'b' })).toBe(true)
      expect(replacingBoss({}, { email: 'intern', team: 'b' })).toBeUndefined()
    })

    test("goes by the keys that the list's schema declares", () => {
      const keyed = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['email'] }
      expect(replacingBoss(keyed, { email: 'boss', team: 'b' })).toBe(true)
      expect(replacingBoss(keyed, { email: 'intern', team: 'a' })).toBeUndefined()
    })
  })

  test('lets an edit win over the value that was kept', () => {
    const hub = withVersion(version('v1', { seconds: Integer }), {
      kind: version('v1alpha1', { minutes: Integer }),
      toHub: ({ spec }) => ({ spec: { seconds: spec.minutes * 60 } }),
      fromHub: ({ spec }) => ({ spec: { minutes: Math.floor(spec.seconds / 60) } }),
    })
    expect(editedAsOld(hub, { seconds: 90 }, () => {})).toEqual({ seconds: 90 })
    expect(editedAsOld(hub, { seconds: 90 }, (old) => Object.assign(old, { minutes: 2 }))).toEqual({ seconds: 120 })
  })

  test('does not bring back a field that contradicts an edit', () => {
    const hub = withVersion(version('v1', { size: Integer, automatic: t.boolean }), {
      kind: version('v1alpha1', { size: Integer }),
      toHub: ({ spec }) => ({ spec }),
      fromHub: ({ spec }) => ({ spec: spec.automatic ? {} : spec }),
    })
    expect(editedAsOld(hub, { automatic: true }, (old) => Object.assign(old, { size: 2 }))).toEqual({ size: 2 })
  })

  test('goes by way of the hub between two other versions, and loses nothing of any', () => {
    const withOld = passingOn(version('v1', { hub: Integer }), version('v1alpha1', { old: Integer }))
    const hub = passingOn(withOld, version('v1beta1', { beta: Integer }))
    const beta = convertRaw(hub, raw(OLD, { old: 1 }), 'example.dev/v1beta1')
    const old = convertRaw(hub, { ...beta, spec: { beta: 2 } }, OLD)
    expect([old.spec, convertRaw(hub, old, 'example.dev/v1beta1').spec]).toEqual([{ old: 1 }, { beta: 2 }])
  })

  test('converts the fields that a partial object has, and makes up no others', () => {
    expect(convertRaw(Pool, raw(OLD, { size: 2 }), NEW).spec).toEqual({ replicas: 2, storage: {} })
  })

  test('of an invalid object does not decode, so a missing field is not taken for an absent one', () => {
    const converted = convertRaw(Pool, raw(OLD, { size: 2, disk: '1Gi', timeout: '3 days' }), NEW)
    expect(Pool.decode(converted).left[0].problem).toMatch(/corrected in example.dev\/v1alpha1: spec.timeout is not a/)
  })

  test('ignores an annotation that someone has broken', () => {
    const old = raw(OLD, { size: 2, disk: '1Gi' }, { metadata: { ...metadata, annotations: { [DATA]: '{"a":' } } })
    expect(convertRaw(Pool, old, NEW)).toEqual(raw(NEW, { replicas: 2, storage }))
  })

  test.each([
    [() => ({ spec: { a: 'one' } }), /toHub from v1alpha1 to v1 failed: .*spec.a is not a whole number/],
    [() => JSON.parse('{'), /Pool shop\/a cannot be converted: toHub from v1alpha1 to v1 failed/],
    [async (object) => object, /toHub is async/],
    [() => {}, /returned no object/],
  ])('fails by name if the function does: %s', (toHub, message) => {
    const hub = withVersion(version('v1', { a: Integer }), { kind: version('v1alpha1', {}), toHub, fromHub: toHub })
    expect(() => convertRaw(hub, raw(OLD, {}), NEW)).toThrow(message)
  })
})

describe('a round trip by the functions alone', () => {
  const [conversion] = Pool.definition.otherVersions
  const pool = raw(NEW, { replicas: 2, storage, timeout: '60m', users: [], backup: { bucket: 'b' } })

  test('may lose the fields that are listed, and respell others', () => {
    expect(roundTripProblem(Pool, pool)).toBeUndefined()
  })

  test('may lose no other', () => {
    expect(roundTripProblem(withVersion(PoolV1, { ...conversion, lossy: ['spec.back'] }), pool)).toMatch(
      /from v1 to v1alpha1 and back loses spec.backup.bucket: it was "b".* add 'spec.backup.bucket' to lossy/,
    )
  })

  test('may change none', () => {
    const toHub = ({ spec }) => ({ spec: { storage: { size: spec.disk } } })
    expect(roundTripProblem(withVersion(PoolV1, { ...conversion, toHub }), raw(OLD, { size: 2, disk: 1 }))).toMatch(
      'changes spec.size: it was 2, and is 3',
    )
  })
})

describe('the CRD', () => {
  const outline = ({ spec }) => spec.versions.map(({ name, storage, served }) => `${name} ${storage} ${served}`)

  test('has every version, stores the hub and names the webhook, however the operator mentions the kind', () => {
    const { kinds } = defineOperator({ name: 'a', kinds: [PoolV1alpha1, metadataOf(Pool), PoolV1] })
    const service = { namespace: 'system', name: 'hooks' }
    const [crd, ...others] = crdsOf(kinds, { service, annotations: { ca: 'here' } })
    expect([outline(crd), others]).toEqual([['v1 true true', 'v1alpha1 false true'], []])
    expect(crd.spec.conversion.webhook.clientConfig).toEqual({ service: { ...service, path: '/convert' } })
    expect(crd.metadata.annotations).toEqual({ ca: 'here' })
  })

  test('can store, deprecate and stop serving another version, and needs no webhook for the same fields', () => {
    const old = version('v1alpha1', {}, { storage: true, served: false, deprecated: 'Use v1.' })
    const crd = crdOf(withVersion(version('v1', {}), { kind: old }))
    expect(outline(crd)).toEqual(['v1 false true', 'v1alpha1 true false'])
    expect(crd.spec.versions[1]).toMatchObject({ deprecated: true, deprecationWarning: 'Use v1.' })
    expect(crd.spec.conversion).toBeUndefined()
  })

  test("keeps the hub's short names and labels while another version is stored", () => {
    const hub = version('v1', {}, { shortNames: ['pl'], labels: { team: 'a' } })
    const crd = crdOf(withVersion(hub, { kind: version('v1alpha1', {}, { storage: true }) }))
    expect([crd.spec.names.shortNames, crd.metadata.labels]).toEqual([['pl'], { team: 'a' }])
  })

  test.each([
    [() => withVersion(PoolV1, { kind: PoolV1alpha1 }), /differ in spec.replicas, so data would be lost/],
    [() => withVersion(PoolV1, { kind: PoolV1alpha1, toHub: () => {} }), /needs both toHub and fromHub/],
    [() => passingOn(Pool, PoolV1alpha1), /has the version v1alpha1 already/],
    [() => passingOn(Pool, version('v2', {}, { kind: 'Lake' })), /Lake of example.dev is another kind/],
    [() => passingOn(version('v2', {}), Pool), /v1 is a hub itself/],
    [() => defineOperator({ name: 'a', kinds: [Pool, version('v2', {})] }), /nothing converts v2/],
    [() => crdsOf(['v1', 'v2'].map((name) => version(name, {}, { storage: true }))), /one version only/],
  ])('is refused for %s', (define, message) => expect(define).toThrow(message))
})

describe('in a simulation', () => {
  const old = PoolV1alpha1.make({ metadata, spec: { size: 2, disk: 2 ** 30, debug: true } })

  test('a controller of the hub works on an object that is written and read in the old version', () => {
    const cluster = simulate(pools, [old])
    cluster.settle()
    cluster.edit(PoolV1alpha1, metadata, ({ spec }) => void Object.assign(spec, { size: 4 }))
    cluster.settle()
    expect(cluster.get(PoolV1alpha1, metadata)).toMatchObject({ spec: { size: 4, debug: true }, status: { ready: 4 } })
  })

  test('an admission webhook gets the version that it asked for', () => {
    const limit = defineValidatingWebhook({
      name: 'size.pools.example.dev',
      for: Pool,
      operations: ['CREATE'],
      review: ({ request }) => (request.object.spec.replicas > 1 ? deny('too many') : allow()),
    })
    expect(() => simulate(defineOperator({ name: 'a', webhooks: [limit] }), []).create(old)).toThrow('too many')
  })

  describe('a migration', () => {
    const CRD_NAME = 'pools.example.dev'
    const storedVersions = (cluster) => cluster.get(CustomResourceDefinition, CRD_NAME).status.storedVersions
    const stored = (cluster) => cluster.server.objects().filter(({ kind }) => kind === 'Pool')

    function upgraded(...webhooks) {
      const cluster = simulate(defineOperator({ name: 'a', webhooks, include: [migrateStorage(Pool)] }), [])
      const storedAsOld = defineKind({ ...PoolV1alpha1.definition, storage: true })
      cluster.apply(crdOf(withVersion(PoolV1, { ...Pool.definition.otherVersions[0], kind: storedAsOld })))
      cluster.load(['a', 'b'].map((namespace) => PoolV1alpha1.make({ ...old, metadata: { namespace, name: 'a' } })))
      cluster.apply(crdOf(Pool))
      return cluster
    }

    test('waits for the API servers, rewrites each object and then trims storedVersions, across a restart', () => {
      const cluster = upgraded()
      cluster.advance('50s')
      cluster.restart()
      cluster.advance('50s')
      expect(stored(cluster).map(({ apiVersion }) => apiVersion)).toEqual([OLD, OLD])
      expect(storedVersions(cluster)).toContain('v1alpha1')

      cluster.advance('20s')
      expect(stored(cluster).map(({ apiVersion }) => apiVersion)).toEqual([NEW, NEW])
      expect(storedVersions(cluster)).toEqual(['v1'])
      expect(cluster.list(PoolV1alpha1).map(({ spec }) => spec)).toEqual([old.spec, old.spec])
    })

    test('leaves no managedFields of a version once it is no longer served', () => {
      const cluster = upgraded()
      cluster.apply(old)
      const versions = () => cluster.get(Pool, metadata).metadata.managedFields.map(({ apiVersion }) => apiVersion)
      cluster.settle()
      expect(versions()).toEqual([OLD])
      cluster.edit(
        CustomResourceDefinition,
        CRD_NAME,
        ({ spec }) => void Object.assign(spec.versions[1], { served: false }),
      )
      cluster.settle()
      expect(versions()).toEqual([NEW])
    })

    test('lets an applier of a retired version still remove a field by leaving it out', () => {
      const props = { a: Integer, b: Integer }
      const hub = withVersion(version('v1', props), { kind: version('v1alpha1', props) })
      const cluster = simulate(migrateStorage(hub))
      cluster.apply(raw(OLD, { a: 1, b: 2 }))
      cluster.edit(CustomResourceDefinition, CRD_NAME, ({ spec }) => {
        spec.versions.find(({ name }) => name === 'v1alpha1').served = false
      })
      cluster.settle()
      cluster.apply(raw(NEW, { a: 1 }))
      expect(cluster.get(hub, metadata).spec).toEqual({ a: 1 })
    })

    describe('of a CRD whose versions differ and have no webhook', () => {
      const New = version('v1', { a: Integer, b: Integer }, { external: true })
      function migrated(isStorageServed) {
        const [older, newer] = [version('v1alpha1', { a: Integer }), New].map(crdOf)
        const withBoth = (served) => {
          const versions = [
            { ...older.spec.versions[0], storage: false },
            { ...newer.spec.versions[0], served },
          ]
          return { ...newer, spec: { ...newer.spec, versions } }
        }
        const cluster = simulate(migrateStorage(New), [older], { strict: false })
        cluster.apply(withBoth(true))
        cluster.create(raw(NEW, { a: 1, b: 2 }))
        cluster.apply(withBoth(isStorageServed))
        const { failing } = cluster.advance('2m')
        return {
          spec: stored(cluster)[0].spec,
          versions: storedVersions(cluster),
          failure: failing[0]?.outcome.message,
        }
      }

      test('writes in the storage version, which prunes nothing', () => {
        expect(migrated(true)).toEqual({ spec: { a: 1, b: 2 }, versions: ['v1'] })
      })

      test('waits until that version is served', () => {
        expect(migrated(false)).toEqual({
          spec: { a: 1, b: 2 },
          versions: ['v1alpha1', 'v1'],
          failure: expect.stringContaining('Serve v1'),
        })
      })
    })

    test('trims nothing while one object cannot be rewritten, and goes on with the others', () => {
      const cluster = upgraded(
        defineValidatingWebhook({
          name: 'frozen.pools.example.dev',
          for: Pool,
          operations: ['UPDATE'],
          review: ({ request }) => (request.namespace === 'a' ? deny('frozen') : allow()),
        }),
      )
      expect(JSON.stringify(cluster.advance('2m'))).toMatch(/1 of 2 could not be rewritten. Pool a\/a: .*frozen/)
      expect(
        stored(cluster)
          .map(({ apiVersion }) => apiVersion)
          .sort(),
      ).toEqual([NEW, OLD])
      expect(storedVersions(cluster)).toContain('v1alpha1')
    })
  })
})
