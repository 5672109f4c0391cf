/** Keeps each record for as long as its user calls for it. */
import {
  addFinalizer,
  anyKind,
  apiGroup,
  type Controller,
  confirmReads,
  defineController,
  describeRef,
  type Effect,
  emitEvent,
  isTerminating,
  type KubeObject,
  type ObjectRef,
  remove,
  removeFinalizer,
  untypedKind,
  type View,
} from '../../index.js'
import { showCondition } from './conditions.js'
import { find, kindKey, locate, metadataKind } from './objects.js'
import { isOptedOut, partyOf, RECORD_FINALIZER, ResourceUsage, type UsageRecord, uidLabel } from './record.js'
import { mentionsOf, type Tracker } from './tracker.js'

const trackerOf = (record: UsageRecord, trackers: readonly Tracker[]): Tracker | undefined =>
  trackers.find(({ kind }) => kindKey(kind) === kindKey(record.spec.targetRef))

/** In the version that the tracker's paths are written for. */
export function userOf(view: View, record: UsageRecord, trackers: readonly Tracker[]): ObjectRef {
  const target = partyOf(record, 'target')
  return locate(view, { ...target, apiVersion: (trackerOf(record, trackers)?.kind ?? target).apiVersion })
}

/** The very user exists, even if terminating, and as far as the trackers can tell it still refers to the source. */
export function isCalledFor(view: View, record: UsageRecord, trackers: readonly Tracker[]): boolean {
  const [source, target] = [partyOf(record, 'source'), partyOf(record, 'target')]
  const tracker = trackerOf(record, trackers)
  const references = tracker?.references.filter(({ kind }) => kindKey(kind) === kindKey(source)) ?? []
  const refersToSource = (user: KubeObject): boolean =>
    mentionsOf(references, user).some(
      ({ ref }) => ref.name === source.name && (!source.namespace || ref.namespace === source.namespace),
    )
  const callsForIt = (user: KubeObject): boolean =>
    (target.uid ?? user.metadata.uid) === user.metadata.uid &&
    user.metadata.uid !== source.uid &&
    !isOptedOut(user) &&
    (references.length === 0 || refersToSource(user))

  const ref = userOf(view, record, trackers)
  return view.get<KubeObject, boolean>(tracker ? untypedKind(ref) : metadataKind(ref), ref, callsForIt) ?? false
}

export const release = (record: UsageRecord): Effect[] => [removeFinalizer(record, RECORD_FINALIZER), remove(record)]

function refuseDeletion(view: View, now: number, record: UsageRecord): Effect[] {
  const [source, target] = [partyOf(record, 'source'), partyOf(record, 'target')]
  const message = `${describeRef(target)} still uses ${describeRef(source)}.`
  return [
    emitEvent(record, 'Warning', 'UsageAccounting', message),
    ...showCondition(view, now, record, 'Terminating', { status: true, reason: 'InUse', message }),
  ]
}

export const keepRecords = (trackers: readonly Tracker[]): Controller =>
  defineController({
    name: 'protection-records',
    for: ResourceUsage,
    reads: [anyKind, apiGroup],
    writes: [[ResourceUsage, 'finalizer', 'status', 'delete']],
    reconcile({ object: record, now, view }) {
      const source = partyOf(record, 'source')
      const foundUid = find(view, source, ({ metadata }) => metadata.uid)
      if (!isCalledFor(view, record, trackers)) {
        const isGuarded = foundUid !== undefined && foundUid === record.metadata.labels?.[uidLabel('source')]
        // The guard lets go of the source first, since after a crash only the record would lead back to it.
        return isGuarded ? [] : [confirmReads(), ...release(record)]
      }
      const isReplaced = foundUid !== undefined && foundUid !== (source.uid ?? foundUid)
      if (isReplaced) return [confirmReads(), ...release(record)]
      return isTerminating(record) ? refuseDeletion(view, now, record) : [addFinalizer(record, RECORD_FINALIZER)]
    },
  })
