import { ConfigMap, confirmReads, type Effect, fieldOf, Secret } from '../../../../index.js'
import { ClusterSummary } from '../../kinds/summaries.js'
import { entryOf } from '../../summaries/progress.js'
import { describeFailure, RETRY } from '../../summaries/status.js'
import type { State, Work } from '../feature.js'
import { PROFILES_AND_SETS } from '../objects/neighbours.js'
import { describeRelease } from './declarations.js'
import type { HelmPass } from './records.js'
import type { Step } from './steps.js'

const hasSecretValues = (effect: Effect): boolean =>
  effect.type === 'custom' && fieldOf(effect.input, 'secret') === true

/**
 * A failed attempt leaves a record, which wakes the summary as anyone's change would. So the engine's back-off cannot
 * pace the retries, and the time of the failure is kept in status.
 */
export function workFor(pass: HelmPass, state: State, step: Step): Work {
  const { now, failures, summary } = pass
  const failure = failures.find(({ effect }) => effect.type === 'custom' && effect.name.startsWith('helm/'))
  if (failure) {
    const message = describeFailure(failure, { secret: hasSecretValues(failure.effect) })
    return { before: { ...state, status: 'Failed', message, triedAt: now }, retryIn: RETRY }
  }
  if (step.type === 'wait')
    return { before: { ...state, message: step.message }, retryIn: step.until && step.until - now }

  // The handlers guard the release. This guards the reasons for touching it.
  const effects = [confirmReads(ClusterSummary, ...PROFILES_AND_SETS, ConfigMap, Secret), ...step.effects]
  const { status, hash, failureMessage: message = '', lastAppliedTime = '' } = entryOf(summary, 'Helm') ?? {}
  const isAboutIt = message.startsWith('Could not ') && message.includes(`${describeRelease(step.release)} in cluster`)
  if (status !== 'Failed' || hash !== state.hash || !isAboutIt) return { before: state, effects }
  const before: State = { ...state, status, message }
  const wait = Date.parse(lastAppliedTime) + RETRY - now
  return wait > 0 && wait <= RETRY ? { before, retryIn: wait } : { before, effects }
}
