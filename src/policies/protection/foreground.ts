/**
 * An owner that is deleted in the foreground waits for its dependents, and protection has an object wait for its user.
 * Where the two form a cycle, nothing would ever go. The cycle is broken as the garbage collector breaks its own: the
 * held object stops blocking its owner's deletion. So the user still goes first, after all its other dependents.
 */
import * as E from 'fp-ts/lib/Either.js'
import {
  type Effect,
  hasFinalizer,
  isTerminating,
  type KubeObject,
  type ObjectRef,
  type OwnerReference,
  patch,
  refOf,
  type View,
} from '../../entry/index.js'
import { attemptOn } from './in-use.js'
import { find, objectKey, tryFind } from './objects.js'
import { ResourceUsage, refTo, type UidRef } from './record.js'
import { madeBy, refIn, USAGE_KINDS } from './usage.js'
import { recordsWith } from './uses.js'

/** True once a delete was requested, whether the server accepted it or the webhook refused it. */
const isBeingDeleted = (object: KubeObject): boolean => isTerminating(object) || attemptOn(object) !== undefined

const blockedOwners = (object: KubeObject): readonly OwnerReference[] =>
  isBeingDeleted(object) ? (object.metadata.ownerReferences ?? []).filter((owner) => owner.blockOwnerDeletion) : []

const deletionOf = (object: KubeObject) =>
  isBeingDeleted(object)
    ? {
        uid: object.metadata.uid,
        isForeground: isTerminating(object) && hasFinalizer(object, 'foregroundDeletion'),
        owners: object.metadata.ownerReferences ?? [],
      }
    : undefined

type Deletion = NonNullable<ReturnType<typeof deletionOf>>

/** An object that may be waiting for another. An owner does so only while it is deleted in the foreground. */
type Waiter = UidRef & { readonly isOwner?: boolean }

const asWaiter = (owner: OwnerReference, namespace: string | undefined): Waiter => ({
  ...owner,
  namespace,
  isOwner: true,
})

const itemsOf = <Item>(listed: E.Either<unknown, { readonly items: readonly Item[] }>): readonly Item[] =>
  E.isRight(listed) ? listed.right.items : []

/** The objects that protection keeps while this user exists: those it uses, and their Usages and records. */
const heldFor = (view: View, user: ObjectRef, uid: string | undefined): Waiter[] =>
  [
    ...USAGE_KINDS.flatMap((kind) =>
      itemsOf(view.tryList(kind, madeBy(user), (usage) => [refOf(usage), refIn(usage, 'of') ?? []].flat())),
    ),
    ...itemsOf(
      view.tryList(ResourceUsage, recordsWith('target', uid), (record) => [refOf(record), refTo(record, 'source')]),
    ),
  ].flat()

/** Whether the deletion of one of the users waits for this owner, directly or through other objects. */
function isAwaited(view: View, owner: Waiter, users: ReadonlyMap<string | undefined, Deletion>): boolean {
  const waiters = new Map([[objectKey(owner), owner]])
  for (const waiter of waiters.values()) {
    const found = tryFind(view, waiter, deletionOf)
    if (E.isLeft(found)) {
      // RBAC may hide the kinds between a user and what it uses. Unblocking needlessly is harmless, so assume a cycle.
      const mayBeAbove = ({ isForeground, owners }: Deletion) =>
        isForeground && !owners.some(({ uid }) => uid === owner.uid)
      if (found.left.reason === 'Forbidden' && [...users.values()].some(mayBeAbove)) return true
      continue
    }
    const deletion = found.right
    if (!deletion || (waiter.uid ?? deletion.uid) !== deletion.uid || (waiter.isOwner && !deletion.isForeground))
      continue
    if (users.has(deletion.uid)) return true
    const owners = deletion.owners
      .filter((each) => each.blockOwnerDeletion)
      .map((each) => asWaiter(each, waiter.namespace))
    for (const next of [...owners, ...heldFor(view, waiter, deletion.uid)]) {
      if (!waiters.has(objectKey(next))) waiters.set(objectKey(next), next)
    }
  }
  return false
}

/** Has an object that is held for these users stop blocking each owner that one of them is waiting for. */
export function unblockOwners(view: View, held: KubeObject, users: readonly ObjectRef[]): Effect[] {
  const owners = blockedOwners(held)
  const deletions = owners.length > 0 ? users.flatMap((user) => find(view, user, deletionOf) ?? []) : []
  if (deletions.length === 0) return []
  const going = new Map(deletions.map((deletion) => [deletion.uid, deletion]))
  const inCycle = owners.filter((owner) => isAwaited(view, asWaiter(owner, held.metadata.namespace), going))
  if (inCycle.length === 0) return []
  return [
    patch(held, ({ metadata }) => {
      for (const owner of metadata.ownerReferences ?? []) {
        if (inCycle.some(({ uid }) => uid === owner.uid)) owner.blockOwnerDeletion = false
      }
    }),
  ]
}

const blocksAnOwner = (object: KubeObject): boolean => blockedOwners(object).length > 0

/** As `unblockOwners`, given a reference. Until the object blocks an owner, changes to it wake nobody. */
export function unblockOwnersOf(view: View, ref: ObjectRef, user: ObjectRef): Effect[] {
  const held = find(view, ref, blocksAnOwner) ? find(view, ref) : undefined
  return held ? unblockOwners(view, held, [user]) : []
}

const ownersIn = ({ metadata }: KubeObject): readonly OwnerReference[] => metadata.ownerReferences ?? []

/** Whether the garbage collector would delete the object with the source. `seen` guards against a cycle of owners. */
function goesWith(view: View, source: KubeObject, ref: ObjectRef, seen: ReadonlySet<string> = new Set()): boolean {
  const found = tryFind(view, ref, ownersIn)
  const owners = (E.isRight(found) && found.right) || []
  const leadsToSource = (owner: OwnerReference): boolean =>
    owner.uid === source.metadata.uid ||
    (!seen.has(owner.uid) && goesWith(view, source, asWaiter(owner, ref.namespace), new Set([...seen, owner.uid])))
  return owners.length > 0 && owners.every(leadsToSource)
}

/**
 * A source that is deleted in the background waits for its users, and those that it owns wait for it to go. Once only
 * such users are left, it must be deleted again in the foreground, which takes them first.
 */
export function waitsForItsDependents(view: View, source: KubeObject, users: readonly ObjectRef[]): boolean {
  if (hasFinalizer(source, 'foregroundDeletion') || hasFinalizer(source, 'orphan')) return false
  const isStaying = (user: ObjectRef): boolean => find(view, user, isTerminating) === false
  return users.every((user) => goesWith(view, source, user)) && users.some(isStaying)
}
