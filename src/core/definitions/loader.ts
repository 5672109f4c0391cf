import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import { RawObjectCodec } from '../../effects/codecs.js'
import { refuseAsync } from '../../effects/mistakes.js'
import { refOf } from '../../effects/origin.js'
import type { Connection, KubeObject, ObjectRef } from '../../effects/reference.js'
import { MINUTE, SECOND } from '../../util/duration.js'
import { type Json, toJson } from '../../util/json.js'
import { decodeWith, type FieldError } from '../codecs/field-errors.js'
import { type Codec, withDefault } from '../codecs/schema.js'
import type { ApiRequest, ServedResource } from '../ports.js'

/** A named way to read what cannot be watched. It is a pure declaration; a handler does the fetching. */
export interface Loader<Key = unknown, Value = unknown> {
  readonly declares: 'loader'
  readonly name: string
  /** Milliseconds between reloads of an entry that has readers. An effect that changes an entry reloads it too. */
  readonly refresh: number | 'never'
  /** Its values are treated as Secret data. */
  readonly secret: boolean
  /** Says which values are Secret data, if only some are. */
  holdsSecret?(value: Value): boolean
  /** A key has one value for ever, as when it holds a digest, so `confirmReads` does not ask again. */
  readonly immutable?: boolean
  cacheKey(key: Key): Json
  decode(value: Json): E.Either<readonly FieldError[], Value>
  /** Only the loaders that the API server itself answers have this, and they need no handler. */
  request?(key: Key): { readonly connection?: Connection; readonly request: ApiRequest }
}

export interface HandledLoader<Key, Value> extends Loader<Key, Value> {
  readonly input: Codec<Key>
  readonly output: Codec<Value>
}

export function defineLoader<Key, Value>(definition: {
  readonly name: string
  readonly key: Codec<Key>
  readonly value: Codec<Value>
  readonly refresh: number | 'never'
  readonly secret?: boolean | ((value: Value) => boolean)
  readonly immutable?: boolean
}): HandledLoader<Key, Value> {
  const { name, key: input, value: output, refresh, secret = false, immutable } = definition
  if (refresh !== 'never' && !(refresh > 0)) {
    throw new Error(`Loader ${name}: refresh must be a positive number of milliseconds, or 'never'.`)
  }
  return {
    declares: 'loader',
    name,
    refresh,
    secret: secret === true,
    holdsSecret:
      typeof secret === 'function' ? (value) => refuseAsync(`The secret of ${name}`, secret(value)) : undefined,
    immutable,
    input,
    output,
    cacheKey: (key) => toJson(refuseAsync(`The codec of ${name}`, input.encode(key))),
    decode: (value) => decodeWith(output, value),
  }
}

// The server leaves out a count of 0.
const ScaleCodec = t.type({ spec: t.type({ replicas: withDefault(t.number, 0) }) })

/** An observed object's scale subresource. Each version of the object is an entry of its own, so none goes stale. */
export const scaleOf: Loader<KubeObject, { readonly spec: { readonly replicas: number } }> = {
  declares: 'loader',
  name: 'kubernetes/scale',
  refresh: 'never',
  secret: false,
  immutable: true,
  cacheKey: (object) => ({ ...refOf(object), resourceVersion: object.metadata.resourceVersion }),
  decode: (value) => decodeWith(t.exact(ScaleCodec), value),
  request(object) {
    const target = refOf(object)
    return { connection: target.connection, request: { verb: 'get', target, subresource: 'scale' } }
  },
}

const FoundCodec = t.type({ items: t.readonlyArray(RawObjectCodec) })

/**
 * One object's metadata, read without a watch. It is for objects outside a selector, such as to see whether a name is
 * free. It can be stale, so guard or confirm what is based on it. The key's own writes and conflicts bring it up to
 * date.
 */
export const lookUp: Loader<ObjectRef, KubeObject | undefined> = {
  declares: 'loader',
  name: 'kubernetes/metadata',
  refresh: 10 * SECOND,
  secret: false,
  cacheKey: ({ apiVersion, kind, namespace, name, connection }) => ({ apiVersion, kind, namespace, name, connection }),
  decode: (value) => E.map(({ items }: t.TypeOf<typeof FoundCodec>) => items[0])(decodeWith(FoundCodec, value)),
  // The request is a list, because for a list a missing object is an answer and not a failure.
  request: ({ apiVersion, kind, namespace, name, connection }) => ({
    connection,
    request: {
      verb: 'list',
      scope: { apiVersion, kind, namespace, fields: { 'metadata.name': name }, metadataOnly: true },
    },
  }),
}

/**
 * The engine uses this form of `lookUp` to ask whether an object that a cache selector hides exists. It is refreshed
 * seldom, because the watch reports every object that comes to match the selector.
 */
export const lookUpUncached: typeof lookUp = { ...lookUp, name: 'kubernetes/uncached', refresh: 5 * MINUTE }

export const LOOK_UPS: readonly Loader[] = [lookUp, lookUpUncached]

const names = t.readonlyArray(t.string)
const GroupCodec = t.type({
  resources: t.readonlyArray(
    t.type({
      apiVersion: t.string,
      kind: t.string,
      plural: t.string,
      namespaced: t.boolean,
      shortNames: names,
      subresources: names,
    }),
  ),
})

/** The resources of an API group, its preferred version first. It turns a plural into a kind. */
export const apiGroup: Loader<
  { readonly group: string; readonly connection?: Connection },
  { readonly resources: readonly ServedResource[] }
> = {
  declares: 'loader',
  name: 'kubernetes/api-group',
  refresh: MINUTE,
  secret: false,
  cacheKey: ({ group, connection }) => ({ group, connection }),
  decode: (value) => decodeWith(GroupCodec, value),
  request: ({ group, connection }) => ({ connection, request: { verb: 'discover', group } }),
}
