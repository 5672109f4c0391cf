import { applyRaw, confirmReads, fail, independently, remove } from '../../effects/constructors.js'
import { noteOnValues, unplacedOf, withNote } from '../../effects/copies.js'
import type { Effect } from '../../effects/effect.js'
import { refuseAsync } from '../../effects/mistakes.js'
import { rawOf, refOf } from '../../effects/origin.js'
import { connectionId, describeRef, isSameKind, type KubeObject, objectId } from '../../effects/reference.js'
import type { Writing } from '../../effects/writing.js'
import type { Index, View } from '../definitions/view.js'
import type { Kind } from '../kinds/kind.js'
import { controllerOf, isTerminating, ownerReferenceTo } from './metadata.js'

const byController: Index<KubeObject> = {
  name: 'controller',
  keys(object) {
    const controller = controllerOf(object)
    return controller ? [controller.uid] : []
  },
  // No selector can match owner references, so `confirmReads` has to list the whole namespace.
  selectorFor: () => ({}),
}

/**
 * The objects that the owner controls. They are matched by uid, so those of an earlier owner of that name are left out.
 */
export function childrenOf<Child extends KubeObject>(
  view: View,
  owner: KubeObject,
  kind: Kind<Child>,
): readonly Child[] {
  const { namespace, uid = '' } = owner.metadata
  return view.on(refOf(owner).connection).list(kind, { namespace, index: [byController, uid] })
}

export type ChildOptions = {
  /** Says whether to take over an object that has a wanted child's name and no controller, such as a restored one. */
  readonly adopts?: (orphan: KubeObject) => boolean
}

/**
 * Applies the wanted children, controlled by the owner, then deletes its other children of these kinds. The
 * controller declares each kind in `reads`, and with `apply` in `writes`. It needs `delete` too if a child can cease
 * to be wanted, which the compiler cannot know.
 */
export function ownChildren<Name extends string = string>(
  view: View,
  owner: KubeObject,
  kinds: readonly Kind<KubeObject, Name>[],
  wanted: readonly KubeObject[],
  { adopts = () => false }: ChildOptions = {},
): readonly Writing<Name, 'apply'>[] {
  refuseAsync('The function that makes a child', wanted)
  // The garbage collector is deleting the children. Making them again would block a foreground deletion for ever.
  if (isTerminating(owner)) return []
  const { connection } = refOf(owner)
  const wantedIds = new Set(wanted.map((child) => objectId(refOf(child, connection))))
  if (wantedIds.size < wanted.length) throw new Error(`Two children of ${describeRef(refOf(owner))} have one name.`)

  const applies = wanted.map((child) => applyChild(view.on(connection), owner, { kinds, adopts }, child))
  // A wanted child that is still terminating gets no effect. Until it is made anew, another of its kind may do its work.
  const awaited = wanted.filter((_child, at) => applies[at]?.length === 0)
  const surplus: KubeObject[] = []
  for (const kind of kinds.filter((each) => !awaited.some((child) => isSameKind(each, child)))) {
    for (const child of childrenOf(view, owner, kind))
      if (!isTerminating(child) && !wantedIds.has(objectId(refOf(child)))) surplus.push(child)
  }
  // A stale owner can make a child look unwanted, and the delete's preconditions cover only the child.
  const prunes = surplus.length > 0 ? [confirmReads(owner), independently(surplus.map((child) => [remove(child)]))] : []
  return [independently(applies), ...prunes]
}

function applyChild(
  view: View,
  owner: KubeObject,
  { kinds, adopts }: Required<ChildOptions> & { readonly kinds: readonly Kind[] },
  child: KubeObject,
): Effect[] {
  const ownerRef = refOf(owner)
  const ref = refOf(child, ownerRef.connection)
  const kind = kinds.find((candidate) => isSameKind(candidate, child))
  if (kind === undefined)
    throw new Error(`${describeRef(ref)} could never be pruned. Add its kind to ownChildren's list.`)
  if (ownerRef.namespace !== undefined && ownerRef.namespace !== ref.namespace) {
    throw new Error(
      `${describeRef(ownerRef)} cannot own ${describeRef(ref)}, which is outside its namespace. Use labels and a finalizer.`,
    )
  }

  if (connectionId(ref.connection) !== connectionId(ownerRef.connection))
    throw new Error(`${describeRef(ownerRef)} cannot own ${describeRef(ref)}, which is in another cluster.`)

  const existing = view.get(kind, ref)
  const controller = existing && controllerOf(existing)
  if (existing && (controller ? controller.uid !== owner.metadata.uid : !refuseAsync('adopts', adopts(existing)))) {
    return [fail(`${describeRef(ref)} exists, and does not belong to ${describeRef(ownerRef)}.`)]
  }
  if (existing && isTerminating(existing)) return []
  const raw = rawOf(child)
  const ownerReferences = [...(raw.metadata.ownerReferences ?? []), ownerReferenceTo(owner)]
  const owned = { ...raw, metadata: { ...raw.metadata, ownerReferences } }
  const note = { unplaced: unplacedOf(owner), ...noteOnValues(child, child) }
  return [applyRaw(owned, withNote(ref, note), { onlyIf: existing ?? 'absent' })]
}
