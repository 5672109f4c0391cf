/** What every feature does once its own work is done: its Reloader, and waiting for its health checks. */
import * as E from 'fp-ts/lib/Either.js'
import type { Effect } from '../../../index.js'
import type { FeatureId } from '../kinds/shared.js'
import { entryOf, kindsOf } from '../summaries/progress.js'
import type { Feature, Pass, State, Work } from './feature.js'
import { awaitsHealth, checksOf, NOT_CHECKED_YET } from './health/waiting.js'
import { distinctKinds } from './objects/survey.js'
import { attempt } from './problem.js'
import { RELOADER_KIND, removeReloader, writeReloader } from './reloader/index.js'

/** To the feature, one that only awaits its health is provisioned, so that it does not deploy all over again. */
function asProvisioned(pass: Pass, id: FeatureId): Pass {
  const { summary } = pass
  const featureSummaries = summary.status?.featureSummaries?.map((entry) =>
    entry.featureID === id ? { ...entry, status: 'Provisioned' as const, failureMessage: undefined } : entry,
  )
  return { ...pass, summary: { ...summary, status: { ...summary.status, featureSummaries } } }
}

/** Adds effects to work that would end in `final`, and stores that only after them. Meanwhile it is `status`. */
function finishing(work: Work, status: State['status'], final: State, more: () => readonly Effect[]): Work {
  const { effects = [], after } = work
  const { kinds, hash } = work.before
  const before = after ? work.before : { status, hash }
  const added = attempt(more)
  if (E.isLeft(added)) return { ...work, before: { ...added.left.state, kinds }, after: undefined }
  return { ...work, before: { kinds, ...before }, effects: [...effects, ...added.right], after: final }
}

const recording = (state: State, stored: readonly string[]): State => ({
  ...state,
  kinds: distinctKinds([...(state.kinds ?? stored), RELOADER_KIND]),
})

function deploy(feature: Feature, pass: Pass): Work {
  const { id } = feature
  const { spec, summary } = pass
  const entry = entryOf(summary, id)
  const isWaiting = entry !== undefined && awaitsHealth(entry)
  const stored = kindsOf(summary, id)
  const hasChecks = checksOf(spec, id).length > 0
  const hasReloader = spec.reloader || stored.includes(RELOADER_KIND)
  if (!hasChecks && !hasReloader) return feature.deploy(pass)

  const work = feature.deploy(isWaiting ? asProvisioned(pass, id) : pass)
  const { before } = work
  const isApplied = isWaiting || entry?.status === 'Provisioned'
  if (isApplied && before.status === 'Provisioned' && before.hash === entry.hash) {
    const state = { status: entry.status ?? before.status, hash: entry.hash, message: entry.failureMessage }
    return { ...work, before: state, after: undefined }
  }

  const end = work.after ?? before
  const recorded = hasReloader ? { ...work, before: recording(before, stored) } : work
  if (end.status !== 'Provisioned')
    return hasReloader && work.after ? { ...recorded, after: recording(end, stored) } : recorded
  const final: State = hasChecks ? { ...end, status: 'Provisioning', message: NOT_CHECKED_YET } : end
  if (spec.reloader) {
    return finishing(recorded, 'Provisioning', recording(final, stored), () =>
      writeReloader(pass, id, work.objects ?? []),
    )
  }
  const kinds = final.kinds ?? stored.filter((kind) => kind !== RELOADER_KIND)
  return finishing(recorded, 'Provisioning', { ...final, kinds }, () => removeReloader(pass, id))
}

function withdraw(feature: Feature, pass: Pass, leave: boolean): Work {
  const work = feature.withdraw(pass, leave)
  const end = work.after ?? work.before
  const stored = kindsOf(pass.summary, feature.id)
  if (end.status !== 'Removed' || !stored.includes(RELOADER_KIND)) return work
  const recorded = { ...work, before: recording(work.before, stored) }
  return finishing(recorded, 'Removing', end, () => removeReloader(pass, feature.id))
}

export const withFollowUps = (feature: Feature): Feature => ({
  ...feature,
  deploy: (pass) => deploy(feature, pass),
  withdraw: (pass, leave) => withdraw(feature, pass, leave),
})
