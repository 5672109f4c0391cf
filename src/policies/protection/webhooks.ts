import {
  allow,
  anyKind,
  confirmReads,
  defineValidatingWebhook,
  deny,
  describeRef,
  type JsonObject,
  refOf,
  untypedKind,
  type Webhook,
} from '../../entry/index.js'
import { trackedKinds, useOf } from './guard.js'
import { noteAttempt } from './in-use.js'
import { isOptedOut, ResourceUsage } from './record.js'
import type { Tracker } from './tracker.js'
import { ALL_USAGES, type AnyUsage, IN_USE, usagesOf } from './usage.js'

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
  reads: ALL_USAGES,
  writes: [[anyKind, 'patch']],
  review({ request: { oldObject, options, user }, view }) {
    const usages = usagesOf(view, refOf(oldObject))
    const [first] = usages
    // An object with the label and no Usage may mean a stale cache, so the server is asked before allowing.
    if (first === undefined) return allow({ effects: [confirmReads()] })
    const count = usages.length === 1 ? '1 usage:' : `${usages.length} usages, the first of which is`
    return deny(`${describeRef(refOf(oldObject))} is in use. It has ${count} ${describeUsage(first)}`, {
      ...CONFLICT,
      effects: [noteAttempt(oldObject, policyOf(options), user.name)],
    })
  },
})

/** Refuses to delete a tracked object that has records. If it cannot be reached, the finalizer still holds. */
export function refuseRecorded(trackers: readonly Tracker[]): Webhook {
  const webhook = defineValidatingWebhook({
    name: 'resourceusages.ref.orchestrate.cloud.sap',
    for: trackedKinds(trackers).map(untypedKind),
    operations: ['DELETE'],
    failurePolicy: 'Ignore',
    reads: [ResourceUsage, anyKind],
    review({ request: { oldObject }, view }) {
      const blocker = isOptedOut(oldObject) ? undefined : useOf(view, oldObject, trackers).blocker
      return blocker ? deny(`${describeRef(refOf(oldObject))} cannot be deleted. ${blocker}`, CONFLICT) : allow()
    },
  })
  // Only metadata is looked at, and the configured version may be retired.
  return { ...webhook, rules: webhook.rules.map((rule) => ({ ...rule, apiVersions: ['*'] })) }
}
