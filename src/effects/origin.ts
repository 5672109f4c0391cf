import { ORIGIN } from './equality.js'
import { spread } from './fields.js'
import { toJson } from './json.js'
import { type Connection, type KubeObject, type ObjectRef, type RawObject, refTo } from './reference.js'

/** What a decoded object remembers, so that an effect built from it needs to be told neither codec nor cluster. */
export type Origin = {
  readonly raw: RawObject
  readonly connection?: Connection
  /**
   * Throws when the value does not fit the codec. The result may share parts with the object. What the object shares
   * with `other` may be left as it is, which is enough for comparing the two.
   */
  encode(object: KubeObject, other?: KubeObject): RawObject
}

/** Tells a new object its origin. The mark is not enumerable, so comparisons and JSON do not see it. */
export const markOrigin = <Decoded extends KubeObject>(object: Decoded, origin: Origin): Decoded =>
  Object.defineProperty(object, ORIGIN, { value: origin })

/** A shallow copy that knows its origin. */
export const withOrigin = <Decoded extends KubeObject>(object: Decoded, origin: Origin): Decoded =>
  markOrigin(spread(object, {}), origin)

const asWritten = (object: KubeObject): RawObject => toJson(object) as RawObject

const markOf = (object: KubeObject): Origin | undefined => (object as { [ORIGIN]?: Origin })[ORIGIN]

/** An object that came from neither the view nor a kind's `make` is taken to be in its wire form already. */
export const originOf = (object: KubeObject): Origin => markOf(object) ?? { raw: asWritten(object), encode: asWritten }

/** The object as the server holds it, before any decoding. */
export const rawOf = (object: KubeObject): RawObject => originOf(object).raw

export function refOf(object: KubeObject, connection: Connection | undefined = markOf(object)?.connection): ObjectRef {
  // An object may leave its name to the server.
  const { name = '', namespace } = object.metadata
  return refTo(object, namespace, name, connection)
}
