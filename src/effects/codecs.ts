import * as t from 'io-ts'
import type { Change } from './change.js'
import type { Effect } from './effect.js'
import { isJsonArray, isJsonObject, type Json } from './json.js'
import type { Connection, ObjectMeta, ObjectRef, RawObject } from './reference.js'

function isJson(value: unknown): value is Json {
  if (isJsonArray(value)) return value.every(isJson)
  if (isJsonObject(value)) return Object.values(value).every((field) => field === undefined || isJson(field))
  return value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)
}

export const JsonCodec: t.Type<Json> = new t.Type(
  'JSON',
  isJson,
  (value, context) => (isJson(value) ? t.success(value) : t.failure(value, context)),
  t.identity,
)

const list = t.readonlyArray
const oneOf = <Name extends string>(...names: Name[]): t.Type<Name> =>
  t.keyof(Object.fromEntries(names.map((name) => [name, null])) as Record<Name, null>)

const typeRef = { apiVersion: t.string, kind: t.string }

const IdentityCodec = t.intersection([t.type({ user: t.string }), t.partial({ groups: list(t.string) })])

export const ConnectionCodec: t.Type<Connection> = t.union([
  t.string,
  t.intersection([
    t.type({ secret: t.intersection([t.type({ namespace: t.string, name: t.string }), t.partial({ key: t.string })]) }),
    t.partial({ name: t.string, impersonate: IdentityCodec }),
  ]),
  t.intersection([t.type({ impersonate: IdentityCodec }), t.partial({ secret: t.undefined })]),
])

const place = { namespace: t.string, connection: ConnectionCodec }

export const ObjectRefCodec: t.Type<ObjectRef> = t.intersection([
  t.type({ ...typeRef, name: t.string }),
  t.partial(place),
])

const Metadata: t.Type<ObjectMeta> = t.intersection([
  t.type({ name: t.string }),
  t.partial({
    namespace: t.string,
    uid: t.string,
    resourceVersion: t.string,
    generation: t.number,
    labels: t.record(t.string, t.string),
    annotations: t.record(t.string, t.string),
    finalizers: list(t.string),
    ownerReferences: list(t.type({ ...typeRef, name: t.string, uid: t.string })),
  }),
])

/** Every version of every object passes through it, so the cheap guard is asked first. */
export const ObjectMetaCodec: t.Type<ObjectMeta> = new t.IntersectionType(
  Metadata.name,
  Metadata.is,
  (value, context) => (Metadata.is(value) ? t.success(value) : Metadata.validate(value, context)),
  t.identity,
  [Metadata],
)

export const RawObjectCodec: t.Type<RawObject> = t.type({ ...typeRef, metadata: ObjectMetaCodec })

const path = list(t.union([t.string, t.number]))

const ChangeCodec: t.Type<Change> = t.union([
  t.type({ op: oneOf('set', 'insert'), path, value: JsonCodec }),
  t.type({ op: t.literal('unset'), path }),
  t.type({ op: t.literal('move'), path, from: t.number }),
  t.type({ op: t.literal('put'), path, key: t.string, value: JsonCodec }),
  t.type({ op: t.literal('drop'), path, key: t.string }),
])

const target = ObjectRefCodec
const guard = t.partial({ uid: t.string, resourceVersion: t.string })

export const EffectCodec: t.Type<Effect> = t.recursion('Effect', () =>
  t.union([
    t.type({ type: t.literal('create'), target, object: RawObjectCodec }),
    t.intersection([
      t.type({ type: t.literal('apply'), target, object: RawObjectCodec, force: t.boolean }),
      t.partial({
        fieldManager: t.string,
        subresource: t.literal('status'),
        guard: t.union([t.literal('absent'), guard]),
      }),
    ]),
    t.type({ type: t.literal('patch'), target, guard, changes: list(ChangeCodec) }),
    t.type({ type: t.literal('patchStatus'), target, guard, changes: list(ChangeCodec) }),
    t.type({ type: t.literal('addFinalizer'), target, guard, finalizer: t.string }),
    t.type({ type: t.literal('removeFinalizer'), target, guard, finalizer: t.string }),
    t.type({ type: t.literal('scale'), target, guard, replicas: t.number }),
    t.type({ type: t.literal('delete'), target, guard, propagation: oneOf('Background', 'Foreground', 'Orphan') }),
    t.intersection([
      t.type({
        type: t.literal('emitEvent'),
        target,
        eventType: oneOf('Normal', 'Warning'),
        reason: t.string,
        message: t.string,
      }),
      t.partial({ uid: t.string, action: t.string }),
    ]),
    t.type({ type: t.literal('requeueAt'), time: t.refinement(t.number, Number.isFinite, 'a time') }),
    t.type({
      type: t.literal('confirmReads'),
      reads: list(t.intersection([t.type(typeRef), t.partial({ ...place, name: t.string })])),
    }),
    t.type({ type: t.literal('fail'), message: t.string, terminal: t.boolean }),
    t.type({ type: t.literal('independently'), branches: list(list(EffectCodec)) }),
    t.intersection([
      t.type({
        type: t.literal('custom'),
        name: t.string,
        input: JsonCodec,
        changes: list(t.type({ loader: t.string, key: JsonCodec, fromReply: t.boolean })),
      }),
      t.partial({ objects: list(ObjectRefCodec), description: t.string }),
    ]),
  ]),
)
