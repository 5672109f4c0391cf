import * as E from 'fp-ts/lib/Either.js'
import type { WriteEffect } from '../../../effects/effect.js'
import { describeRef, type ObjectRef, type RawObject } from '../../../effects/reference.js'
import { type ApiFailure, isRefusedByBudget } from '../../ports.js'
import { isAtLeast } from '../cache/resource-versions.js'
import { DISRUPTION_BUDGET, type EffectOutcome, refused, stopped } from '../outcome.js'
import type { Task } from '../runtime/task.js'
import { ONLY_IF_ABSENT, type WriteTarget } from './requests.js'
import type { RunContext } from './run-context.js'
import { noteUnknownWrite } from './unknown-writes.js'
import { isAt } from './write-chains.js'

export const hasChanged = (target: ObjectRef): EffectOutcome =>
  stopped('conflict', 'Conflict', `${describeRef(target)} has changed since it was read`)

/** Tells whether a write that the server did not accept was a conflict or a failure, or has an unknown outcome. */
export function* explainFailure(
  context: RunContext,
  effect: WriteEffect,
  { target, guard }: WriteTarget,
  failure: ApiFailure,
): Task<EffectOutcome> {
  if (isRefusedByBudget(failure)) {
    const details = failure.causes?.flatMap(({ message }) => message ?? []) ?? []
    return stopped('blocked', DISRUPTION_BUDGET, [failure.message, ...details].join(' '))
  }
  if (failure.code === 0 || failure.code >= 500) {
    noteUnknownWrite(context, effect, { target, guard }, failure)
    return refused('failed', failure)
  }
  if (failure.reason === 'AlreadyExists') {
    if (target.name) yield* context.lookAgain(target)
    return refused('conflict', failure)
  }
  const { resourceVersion } = guard
  if (resourceVersion === undefined || ![404, 409, 422].includes(failure.code)) return refused('failed', failure)

  // A stale write can get any of these three codes, and so can a wrong one. The object's present version tells which.
  const isNewer = ({ metadata }: RawObject): boolean =>
    metadata.resourceVersion !== resourceVersion && isAtLeast(metadata.resourceVersion, resourceVersion)
  if (context.env.informers.copiesOf(target).some(isNewer)) return hasChanged(target)
  const found = yield* context.lookAgain(target)
  if (E.isLeft(found)) return refused(failure.reason === 'Conflict' ? 'conflict' : 'failed', failure)
  const isAsExpected = guard === ONLY_IF_ABSENT ? found.right === undefined : isAt(found.right, guard)
  if (isAsExpected) return refused('failed', failure)
  return guard === ONLY_IF_ABSENT
    ? stopped('conflict', 'Conflict', `${describeRef(target)} exists already`)
    : hasChanged(target)
}
