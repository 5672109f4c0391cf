/** Objects of any kind, known only by a reference. */
import {
  apiGroup,
  type Kind,
  type KubeObject,
  metadataOf,
  type ObjectRef,
  type ServedResource,
  splitApiVersion,
  type TypeRef,
  untypedKind,
  type View,
} from '../../index.js'

/** Only metadata is cached, so protecting a Secret never reads its data. */
export const metadataKind = (type: TypeRef): Kind => metadataOf(untypedKind(type))

/** Leaves the version out, since two versions of a kind are the same objects. */
export const kindKey = ({ apiVersion, kind }: TypeRef): string => `${kind}.${splitApiVersion(apiVersion).group}`

export const objectKey = (ref: ObjectRef): string => `${kindKey(ref)}/${ref.namespace ?? ''}/${ref.name}`

/** A reference can outlive its version, and the object must not then look deleted. */
export function servedType(view: View, type: TypeRef): ServedResource | undefined {
  const { group } = splitApiVersion(type.apiVersion)
  return (
    view.served(metadataKind(type)) ?? view.load(apiGroup, { group }).resources.find(({ kind }) => kind === type.kind)
  )
}

/** The reference in a version that is served, and with a namespace only if its kind has one. */
export function locate(view: View, ref: ObjectRef): ObjectRef {
  const { apiVersion = ref.apiVersion, namespaced } = servedType(view, ref) ?? {}
  const namespace = namespaced ? ref.namespace || 'default' : undefined
  return { apiVersion, kind: ref.kind, namespace, name: ref.name }
}

export function find<Piece = KubeObject>(
  view: View,
  ref: ObjectRef,
  part?: (object: KubeObject) => Piece,
): Piece | undefined {
  const located = locate(view, ref)
  return view.get(metadataKind(located), located, part)
}
