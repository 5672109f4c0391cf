/** Holds a source, by a finalizer, until its last user has gone. */

import * as E from 'fp-ts/lib/Either.js'
import {
  addFinalizer,
  anyKind,
  type Controller,
  confirmReads,
  defineKeyedController,
  distinctBy,
  type Effect,
  emitEvent,
  hasFinalizer,
  independently,
  isTerminating,
  type KeyContext,
  type Kind,
  type KubeObject,
  keysFrom,
  MINUTE,
  metadataOf,
  type ObjectRef,
  remember,
  remove,
  removeFinalizer,
  requeueAt,
  untypedKind,
  type View,
  type Write,
} from '../../entry/index.js'
import { hasStatus, showCondition } from './conditions.js'
import { unblockOwners, waitsForItsDependents } from './foreground.js'
import { kindKey, locate, metadataKind, servedType } from './objects.js'
import { isOptedOut, ResourceUsage, refTo, SOURCE_FINALIZER, type UsageRecord } from './record.js'
import { isStillUsed, release } from './records.js'
import type { Tracker } from './tracker.js'
import { describeCycle, describeUsers, recordsWith } from './uses.js'

/** Longer than an API server lets a request run. */
const LONGEST_REQUEST = 2 * MINUTE

export const trackedKinds = (trackers: readonly Tracker[]): Kind[] => {
  const kinds = trackers.flatMap(({ kind, references }) => [kind, ...references.map((reference) => reference.kind)])
  return distinctBy(kinds, kindKey)
}

type Use = {
  /** Why the source must stay, if it must. */
  readonly blocker?: string
  readonly users?: readonly ObjectRef[]
  readonly cycle?: string
  /** The records whose users no longer use the source. */
  readonly ended: readonly UsageRecord[]
}

export function useOf(view: View, source: KubeObject, trackers: readonly Tracker[]): Use {
  const listed = view.tryList(ResourceUsage, recordsWith('source', source.metadata.uid))
  // If the records cannot be listed, the source is treated as in use.
  if (E.isLeft(listed)) return { blocker: listed.left.message, ended: [] }
  const { items, undecodable } = listed.right
  const current = new Set(items.filter((record) => isStillUsed(view, record, trackers)))
  const ended = items.filter((record) => !current.has(record))
  if (current.size === 0) return { blocker: undecodable[0]?.message, ended }
  const cycle = describeCycle(view, source)
  const users = [...current].map((record) => refTo(record, 'target'))
  return { blocker: `${describeUsers(users)}${cycle ? ` ${cycle}` : ''}`, users, cycle, ended }
}

function showUse({ view, now }: KeyContext, source: KubeObject, { blocker }: Use): Effect[] {
  const usage = blocker
    ? { status: true, reason: 'ResourceUsagesFound', message: blocker }
    : { status: false, reason: 'NoResourceUsagesFound', message: 'Nothing uses it.' }
  const isHeld = blocker && isTerminating(source) && !isOptedOut(source)
  const held = isHeld ? { status: true, reason: 'InUse', message: blocker } : undefined
  return [
    ...(isOptedOut(source) ? [] : showCondition(view, now, source, 'ResourceUsage', usage)),
    ...(isTerminating(source) ? showCondition(view, now, source, 'Terminating', held) : []),
  ]
}

function warnings(source: KubeObject, { blocker, cycle }: Use): Effect[] {
  if (isOptedOut(source)) return []
  return [
    ...(cycle ? [emitEvent(source, 'Warning', 'UsageCycle', cycle)] : []),
    ...(blocker && isTerminating(source) ? [emitEvent(source, 'Warning', 'InUse', blocker)] : []),
  ]
}

function updateFinalizer(source: KubeObject, { blocker, users }: Use, isTracked: boolean): Effect[] {
  const unprotect = removeFinalizer(source, SOURCE_FINALIZER)
  if (!hasFinalizer(source, SOURCE_FINALIZER)) {
    return users && !isTerminating(source) ? [confirmReads(ResourceUsage), addFinalizer(source, SOURCE_FINALIZER)] : []
  }
  if (isTerminating(source) && isOptedOut(source)) return [unprotect]
  // A tracker that has seen the finalizer may be writing a record just now, so a live source keeps it.
  if (blocker || (isTracked && !isTerminating(source))) return []
  return [confirmReads(), unprotect]
}

/**
 * Changes the source's resourceVersion, so that a former leader's request to add the finalizer ends in a conflict. Without
 * this, the request could land when no process remembers the source any more.
 */
const outdateRequests = (source: KubeObject): Effect[] =>
  isTerminating(source) ? [] : [addFinalizer(source, SOURCE_FINALIZER), removeFinalizer(source, SOURCE_FINALIZER)]

/** Times until which the key watches for a late finalizer, and before which it does not delete its source again. */
type Note = { readonly watchedUntil?: number; readonly deletesAt?: number }

/** If a user's delete is refused, the garbage collector ends the foreground deletion, which would be asked for again at once. */
const BETWEEN_DELETES = 5 * MINUTE

export function guardSources(trackers: readonly Tracker[]): Controller {
  const kinds = trackedKinds(trackers)
  return defineKeyedController({
    name: 'protection-guard',
    keys: [
      keysFrom(ResourceUsage, (record) => [refTo(record, 'source')]),
      ...kinds.map((kind) => keysFrom(metadataOf(kind))),
    ],
    reads: [anyKind],
    writes: [
      // An object of a kind that no tracker refers to may still have the finalizer, from an earlier configuration.
      ...kinds.map((kind): Write => [kind, 'finalizer', 'status']),
      // Only a terminating source is deleted. OwnerReferencesPermissionEnforcement also requires `delete` to change owner references.
      [anyKind, 'finalizer', 'patch', 'delete'],
      [ResourceUsage, 'finalizer', 'delete'],
    ],
    reconcile(context) {
      const { key, view, now, remembered } = context
      const ref = locate(view, key)
      // For a kind that is not tracked here, the program that writes the records also writes the condition.
      const isTracked = kinds.some((kind) => kindKey(kind) === kindKey(ref))
      const served = servedType(view, ref)
      const showsUse = served !== undefined && isTracked && hasStatus(view, ref)
      const source = view.get<KubeObject>(showsUse ? untypedKind(served) : metadataKind(ref), ref)
      if (source === undefined) return []

      const use = useOf(view, source, trackers)
      // Only its records lead to an untracked source, so a finalizer that is missed now would stay for ever. The cache
      // may not show it yet, or a former leader's request to add it may still be on its way.
      const mayMissFinalizer = !isTracked && use.ended.length > 0 && !hasFinalizer(source, SOURCE_FINALIZER)
      const releases = use.ended.map((record) => [
        confirmReads(locate(view, refTo(record, 'target')), ...(mayMissFinalizer ? [ref] : [])),
        ...release(record),
      ])
      const note = (remembered ?? {}) as Note
      const isHeld = isTerminating(source) && !isOptedOut(source)
      const isStuck = isHeld && waitsForItsDependents(view, source, use.users ?? [])
      const deletes = isStuck && now >= (note.deletesAt ?? 0)
      const watchedUntil = mayMissFinalizer ? now + LONGEST_REQUEST : (note.watchedUntil ?? 0)
      const deletesAt = deletes ? now + BETWEEN_DELETES : (note.deletesAt ?? 0)
      return [
        ...(deletes || mayMissFinalizer ? [remember({ watchedUntil, deletesAt } satisfies Note)] : []),
        ...(now < watchedUntil ? [requeueAt(watchedUntil)] : []),
        ...(isStuck ? [requeueAt(deletesAt)] : []),
        ...warnings(source, use),
        independently([
          showsUse ? showUse(context, source, use) : [],
          isHeld ? unblockOwners(view, source, use.users ?? []) : [],
          deletes ? [remove(source, { propagation: 'Foreground' })] : [],
          [
            ...(mayMissFinalizer && !use.users ? outdateRequests(source) : updateFinalizer(source, use, isTracked)),
            independently(releases),
          ],
        ]),
      ]
    },
  })
}
