import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import { formatPath, isWithin } from '../../effects/change.js'
import { diff } from '../../effects/diff.js'
import { toJsonPatch } from '../../effects/json-patch.js'
import { rawOf } from '../../effects/origin.js'
import {
  joinApiVersion,
  type KubeObject,
  type ObjectRef,
  type RawObject,
  type TypeRef,
} from '../../effects/reference.js'
import { deepFreeze, isJsonObject, type JsonObject } from '../../util/json.js'
import { decodeWith, describeFieldErrors, type FieldError } from '../codecs/field-errors.js'
import { type Kind, untypedKind } from '../kinds/kind.js'
import type { AdmissionRequest, Operation, Webhook } from './webhook.js'

const orNull = <Value>(codec: t.Type<Value>) => t.union([codec, t.null])

/** What is used of an AdmissionReview's `request`. */
const RequestCodec = t.intersection([
  t.type({
    kind: t.type({ group: t.string, version: t.string, kind: t.string }),
    operation: t.keyof({ CREATE: null, UPDATE: null, DELETE: null, CONNECT: null }),
  }),
  t.partial({
    name: t.string,
    namespace: t.string,
    subResource: t.string,
    userInfo: t.partial({ username: t.string, groups: t.readonlyArray(t.string) }),
    object: orNull(t.UnknownRecord),
    oldObject: orNull(t.UnknownRecord),
    dryRun: orNull(t.boolean),
    options: orNull(t.UnknownRecord),
  }),
])

const OBJECTS: Readonly<Record<Operation, readonly ('object' | 'oldObject')[]>> = {
  CREATE: ['object'],
  UPDATE: ['object', 'oldObject'],
  DELETE: ['oldObject'],
  CONNECT: ['object'],
}

/** An object that is being created may have no name yet, and some servers send its creation time as `null`. */
function asObject({ apiVersion, kind }: TypeRef, sent: Readonly<Record<string, unknown>>): RawObject {
  const { creationTimestamp, ...metadata } = isJsonObject(sent.metadata) ? sent.metadata : {}
  const created = creationTimestamp ? { creationTimestamp } : {}
  return { apiVersion, kind, ...sent, metadata: { name: '', ...metadata, ...created } } as RawObject
}

/** The server accepts 10,000 levels, but decoding, freezing and patching that many would overflow the stack. */
const MAX_DEPTH = 500

const isContainer = (value: unknown): value is object => typeof value === 'object' && value !== null

/** Goes level by level, because a recursive check would itself overflow the stack. */
function isTooDeep(value: unknown): boolean {
  let level = [value].filter(isContainer)
  for (let depth = 0; depth < MAX_DEPTH && level.length > 0; depth++)
    level = level.flatMap((container) => Object.values(container).filter(isContainer))
  return level.length > 0
}

/**
 * The stored object, with the update's changes to the fields that do not decode. Without them nobody could correct such
 * an object. The webhook still sees every other change.
 */
function withCorrections(stored: RawObject, updated: RawObject, errors: readonly FieldError[]): RawObject {
  const corrections = diff(stored, updated, stored).filter((change) => {
    const changed = formatPath(change.path)
    return errors.some(({ path }) => isWithin(path, changed) || isWithin(changed, path))
  })
  return toJsonPatch(stored, corrections).result as RawObject
}

export type DecodedRequest = { readonly subject: ObjectRef; readonly request: AdmissionRequest<KubeObject> }

/** Decodes an AdmissionReview's `request` for a webhook, or says what is wrong with it. */
export function decodeRequest(webhook: Webhook, sent: unknown): E.Either<string, DecodedRequest> {
  const [deep] = Object.entries(sent ?? {}).find(([, value]) => isTooDeep(value)) ?? []
  if (deep !== undefined)
    return E.left(`The request's ${deep} is nested more than ${MAX_DEPTH} deep, which is the limit`)
  const decoded = decodeWith(RequestCodec, sent)
  if (E.isLeft(decoded)) return E.left(`The request is not an admission request: ${describeFieldErrors(decoded.left)}`)
  const { kind: named, operation, namespace, subResource, userInfo, dryRun, options } = decoded.right
  if (!webhook.operations.includes(operation)) return E.left(`${webhook.name} does not review ${operation} requests`)

  const type = { apiVersion: joinApiVersion(named.group, named.version), kind: named.kind }
  const kind: Kind =
    webhook.kinds.find((known) => known.apiVersion === type.apiVersion && known.kind === type.kind) ?? untypedKind(type)
  const objects: Record<string, KubeObject> = {}
  for (const field of OBJECTS[operation]) {
    const raw = decoded.right[field]
    if (!raw) return E.left(`The ${operation} request has no ${field}`)
    const given = asObject(type, raw)
    const object = E.orElse((errors: readonly FieldError[]) =>
      objects.object ? kind.decode(withCorrections(given, rawOf(objects.object), errors)) : E.left(errors),
    )(kind.decode(given))
    const which = field === 'object' ? 'The' : 'The stored'
    if (E.isLeft(object)) return E.left(`${which} ${type.kind} is not valid: ${describeFieldErrors(object.left)}`)
    objects[field] = object.right
  }
  // When a collection is deleted, the server asks about each object but names none.
  const name = decoded.right.name || objects.oldObject?.metadata.name || ''
  const request = Object.freeze({
    operation,
    name,
    namespace: namespace || undefined,
    subresource: subResource || undefined,
    user: { name: userInfo?.username ?? '', groups: userInfo?.groups ?? [] },
    dryRun: dryRun ?? false,
    options: deepFreeze((options ?? {}) as JsonObject),
    ...objects,
  }) as AdmissionRequest<KubeObject>
  return E.right({ subject: { ...type, namespace: request.namespace, name }, request })
}
