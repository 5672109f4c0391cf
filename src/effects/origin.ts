import { ORIGIN } from '../util/equality.js'
import { type Connection, type KubeObject, type ObjectRef, type RawObject, refTo } from './reference.js'
import { toWire } from './wire.js'

/** What a decoded object remembers, so that an effect built from it needs to be told neither codec nor cluster. */
export type Origin = {
  readonly raw: RawObject
  readonly connection?: Connection
  /** The object's cluster is certain, because the object was read there or `make` was given the connection. */
  readonly hasKnownCluster?: boolean
  /** Throws if the value does not fit the codec. The result may share parts with the object. */
  encode(object: KubeObject): RawObject
  /** Decodes and encodes again, which gives the codec's spelling. The result is undefined if it does not decode. */
  normalize?(raw: RawObject): RawObject | undefined
}

/** An object from `make` is not frozen, so it has no `raw` and is encoded as it is when it is used. */
type Mark = Omit<Origin, 'raw'> & { readonly raw?: RawObject; owner?: KubeObject }

/** No other object may share the origin. The property is not enumerable, so `toEqual` and JSON do not see it. */
export function markOrigin<Decoded extends KubeObject>(object: Decoded, origin: Mark): Decoded {
  origin.owner = object
  return Object.defineProperty(object, ORIGIN, { value: origin })
}

/** A shallow copy that knows its origin. */
export const withOrigin = <Decoded extends KubeObject>(object: Decoded, origin: Mark): Decoded =>
  markOrigin({ ...object }, origin)

const asWritten = (object: KubeObject): RawObject => toWire(object, object.kind) as RawObject

export const markOf = (object: KubeObject): Mark | undefined => (object as { [ORIGIN]?: Mark })[ORIGIN]

/** An object that came from neither the view nor a kind's `make` is taken to be in its wire form already. */
export function originOf(object: KubeObject): Origin {
  const mark = markOf(object)
  if (mark === undefined) return { raw: asWritten(object), encode: asWritten }
  // Some ways of copying take hidden fields along, and the copy may have been changed since.
  if (mark.raw && mark.owner === object) return mark as Origin
  const { connection, encode } = mark
  return { raw: toWire(encode(object), object.kind) as RawObject, connection, encode }
}

/** The object as the server holds it, before any decoding. */
export const rawOf = (object: KubeObject): RawObject => originOf(object).raw

export function refOf(object: KubeObject, connection: Connection | undefined = markOf(object)?.connection): ObjectRef {
  // An object may leave its name to the server.
  const { name = '', namespace } = object.metadata
  return refTo(object, namespace, name, connection)
}
