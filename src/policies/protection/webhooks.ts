import {
  allow,
  anyKind,
  apiGroup,
  confirmReads,
  defineValidatingWebhook,
  deny,
  describeRef,
  type JsonObject,
  refOf,
  untypedKind,
  type Webhook,
} from '../../index.js'
import { trackedKinds, useOf } from './guard.js'
import { noteAttempt } from './in-use.js'
import { isOptedOut, ResourceUsage } from './record.js'
import type { Tracker } from './tracker.js'
import { type AnyUsage, IN_USE, USAGE_KINDS, usagesOf } from './usage.js'

const CONFLICT = { code: 409, reason: 'Conflict' }

function describeUsage(usage: AnyUsage): string {
  const { by, reason } = usage.spec
  const cause = by?.resourceRef
    ? `by ${by.kind}/${by.resourceRef.name}`
    : `because: ${reason ?? 'its user is not found yet'}`
  return `${describeRef(refOf(usage))}, ${cause}`
}

const policyOf = ({ propagationPolicy, orphanDependents }: JsonObject): string =>
  String(propagationPolicy ?? (orphanDependents ? 'Orphan' : 'Background'))

/** Refuses to delete what a Usage names, and notes the attempt for a replay. */
export const refuseUsed: Webhook = defineValidatingWebhook({
  name: 'nousages.protection.crossplane.io',
  path: '/validate-no-usages',
  for: anyKind,
  operations: ['DELETE'],
  objectSelector: { matchLabels: { [IN_USE]: 'true' } },
  reads: USAGE_KINDS,
  writes: [[anyKind, 'patch']],
  review({ request: { oldObject, options }, view }) {
    const usages = usagesOf(view, refOf(oldObject))
    const [first] = usages
    // A label with no Usage is rare, and may mean that this replica's cache is behind.
    if (first === undefined) return allow({ effects: [confirmReads()] })
    const count = usages.length === 1 ? '1 usage:' : `${usages.length} usages, the first of which is`
    return deny(`${describeRef(refOf(oldObject))} is in use. It has ${count} ${describeUsage(first)}`, {
      ...CONFLICT,
      effects: [noteAttempt(oldObject, policyOf(options))],
    })
  },
})

/** Refuses to delete a tracked object that has records. If it cannot be reached, the finalizer still holds. */
export const refuseRecorded = (trackers: readonly Tracker[]): Webhook =>
  defineValidatingWebhook({
    name: 'resourceusages.ref.orchestrate.cloud.sap',
    for: trackedKinds(trackers).map(untypedKind),
    operations: ['DELETE'],
    failurePolicy: 'Ignore',
    reads: [ResourceUsage, anyKind, apiGroup],
    review({ request: { oldObject }, view }) {
      const blocker = isOptedOut(oldObject) ? undefined : useOf(view, oldObject, trackers).blocker
      return blocker ? deny(`${describeRef(refOf(oldObject))} cannot be deleted. ${blocker}`, CONFLICT) : allow()
    },
  })
