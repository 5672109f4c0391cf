/** The built-in properties that are checked once faults have stopped. */

import { runId } from '../../adapters/simulator/process.js'
import type { Step } from '../../core/engine/index.js'
import { isTerminating } from '../../core/recipes/metadata.js'
import { describeEffect } from '../../effects/describe.js'
import { refuseAsync } from '../../effects/mistakes.js'
import { refOf } from '../../effects/origin.js'
import { describeRef, type RawObject } from '../../effects/reference.js'
import { CLAIM_PROTECTION, FOREGROUND } from '../../simulator/server/index.js'
import { MINUTE, SECOND } from '../../util/duration.js'
import { hasBadImage } from '../faults/images.js'
import type { Detail, Entry } from '../play/record.js'
import type { Runner } from '../play/runner.js'
import type { Trial } from '../play/trial.js'
import { type PastChange, subjectOf } from '../world.js'
import { BUILT_IN } from './names.js'
import { firstBroken } from './own.js'
import { isUsersMistake } from './passed-on.js'
import { checkRestartLoop } from './restart-loop.js'
import { unblockRollouts } from './stuck-rollouts.js'

/** Long enough to show a time that is stamped to the second or the minute, and not itself a round time. */
const FIRST_PAUSE = 97 * SECOND

/** How many more timers of Kubernetes' own controllers may fire after the suite's patience is over. */
const LAST_TIMERS = 20

/** A timer may be set a little after the instant that it is for. */
const TIMER_SLACK = 5 * SECOND

function isWriting(detail: Detail): boolean {
  if (detail.type === 'change') return detail.change.by === 'operator' && subjectOf(detail.change).kind !== 'Event'
  if (detail.type !== 'request') return detail.type === 'outside'
  // An empty patch is the reconciler's doing. Of other writes, the engine cannot always know that they change nothing.
  return !detail.refusal && ['patch', 'patchStatus'].includes(detail.request.sender?.effect?.type ?? '')
}

function checkQuiet(runner: Runner): void {
  const { journal, environment } = runner
  const before = new Map(runner.lastSteps)
  const { length } = journal.entries
  const firstWriter = (): Entry | undefined =>
    journal.entries.slice(length).find(({ type, details }) => type === 'run' && details.some(isWriting))
  journal.begin({ type: 'resync' })
  runner.resetRunLimit()
  for (const { process } of runner.replicas) process.engine.wakeAll()
  for (let request = runner.next(); request; request = runner.next()) {
    runner.serve(request)
    const writer = firstWriter()
    if (writer?.type !== 'run') continue
    const last = before.get(runId(writer.run))
    const wasDue =
      last?.nextAt !== undefined && (last.outcome.type !== 'done' || last.nextAt <= environment.now + TIMER_SLACK)
    if (wasDue) {
      runner.settle()
      return
    }
    const explain = () => [
      `${writer.run.controller} wrote for ${describeRef(writer.run.key)}, though nothing had changed and no timer was due.`,
      'It may stamp the time, undo a default, or lack a requeueAt for a deadline.',
    ]
    journal.violate({ property: BUILT_IN.quiet, explain })
  }
  if (!journal.violation) journal.entries.length = length
}

/** A reconciler's own `fail` is a decision. An effect that is refused every time is not. */
const refusalIn = ({ results }: Step) =>
  results.find(({ effect, outcome }) => 'reason' in outcome && effect.type !== 'fail' && effect.type !== 'emitEvent')

function checkNotFailing(runner: Runner): void {
  const { journal, replicas, setup } = runner
  for (const step of replicas.flatMap(({ process }) => process.engine.failing)) {
    const refusal = refusalIn(runner.shown(step))
    if (!refusal || !('message' in refusal.outcome) || isUsersMistake(runner, step.key, refusalIn(step))) continue
    if (refuseAsync('mayKeepFailing', setup.suite.mayKeepFailing?.(step.key, journal.world))) continue
    const lines = [
      `${step.controller} still cannot ${describeEffect(refusal.effect)}: ${refusal.outcome.message}`,
      'If that is right, say so in mayKeepFailing.',
    ]
    journal.violate({ property: BUILT_IN.settles, explain: () => lines })
  }
}

/** A deletion that waits for another is not to blame, so the report names the other. */
function waitsFor({ kind, metadata }: RawObject, other: RawObject): boolean {
  if (kind === 'Namespace' && other.metadata.namespace === metadata.name) return true
  const isOwner = other.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid) ?? false
  return isOwner && String(metadata.finalizers) === FOREGROUND
}

/** Kubernetes keeps a claim for as long as a Pod uses it, so the operator is not to blame if a user deletes such a one. */
function isProtectedFromUser({ metadata }: RawObject, history: readonly PastChange[]): boolean {
  if (String(metadata.finalizers) !== CLAIM_PROTECTION) return false
  return (
    history.find(({ after }) => after && after.metadata.uid === metadata.uid && isTerminating(after))?.by === 'person'
  )
}

function checkDeletions({ journal, environment, setup }: Runner): void {
  for (const [cluster, server] of environment.servers) {
    const terminating = server.objects().filter(isTerminating)
    for (const object of terminating) {
      if (terminating.some((other) => waitsFor(object, other)) || isProtectedFromUser(object, journal.history)) continue
      if (refuseAsync('mayBeHeld', setup.suite.mayBeHeld?.(object, journal.world))) continue
      const holders = object.metadata.finalizers?.join(', ') ?? 'what it contains'
      const lines = [
        `${describeRef(refOf(object, cluster))} is still held by ${holders}.`,
        'If that is right, say so in mayBeHeld.',
      ]
      journal.violate({ property: BUILT_IN.deletions, isAtRest: true, explain: () => lines })
    }
  }
}

function wait(runner: Runner, duration: number): void {
  runner.clock.wait(duration)
  runner.settle()
}

function waitPatiently(runner: Runner, duration: number): void {
  const { environment } = runner
  // Only of these Pods is it known already that they will never start.
  unblockRollouts(runner, hasBadImage)
  wait(runner, duration)
  if (unblockRollouts(runner)) wait(runner, duration)
  // A timer of the operator may have restarted a Pod just before the end, and the Pod is not to blame for still starting.
  for (let count = 0; count < LAST_TIMERS && environment.nextDeadline <= environment.now + MINUTE; count++)
    wait(runner, Math.max(1, environment.nextDeadline - environment.now))
}

function checkGoals({ journal, setup }: Runner): void {
  const broken = firstBroken(setup.suite.eventually, journal.world, setup.coverage)
  if (broken) journal.violate({ ...broken, isAtRest: true })
  else setup.coverage.noteGoals(journal.world)
}

/** Ends the faults, lets the suite's patience pass, and checks what must hold by then. */
export function checkEnding(trial: Trial): void {
  const { runner, setup } = trial
  trial.runUntil()
  if (trial.violation) return
  trial.stopFaults()
  const pause = Math.min(FIRST_PAUSE, setup.patience)
  const firstStep = runner.steps.length
  const phases = [
    () => wait(runner, pause),
    checkQuiet,
    () => waitPatiently(runner, setup.patience - pause),
    () => checkRestartLoop(runner, runner.steps.slice(firstStep)),
    checkDeletions,
    checkNotFailing,
    // The goals come before the last resync, which would reach a goal that nothing wakes the operator for.
    checkGoals,
    checkQuiet,
  ]
  for (const phase of phases) if (!trial.violation) phase(runner)
}
