/** The next move for each target. A pass never scales on a record that it writes itself, only on a stored one. */
import * as E from 'fp-ts/lib/Either.js'
import { type KubeObject, type ObjectRef, type ReadFailure, refOf, scaleOf, type View } from '../../index.js'
import { findTarget, type Idler, listedBy, recordsOf, type Target, targetId, targetsOf } from './kind.js'
import { type Rival, rivalsOf } from './rivals.js'
import { findWorkload, type Workload } from './workload.js'

export type Move =
  | { readonly type: 'none' }
  /** It should be scaled, but cannot be yet. */
  | { readonly type: 'wait' }
  | { readonly type: 'record'; readonly size: number }
  | { readonly type: 'scale'; readonly object: KubeObject; readonly size: number }
  /** Drops the record, once the server has confirmed what was read of `ref`. */
  | { readonly type: 'forget'; readonly ref?: ObjectRef }

export type Problem = { readonly reason: string; readonly message: string }

type Facts = {
  readonly target: Target
  readonly shouldSleep: boolean
  readonly recorded: number | undefined
  readonly rivals: readonly Rival[]
  readonly workload: Workload
  /** Loaded only where it matters. */
  readonly scale?: E.Either<ReadFailure, { readonly spec: { readonly replicas: number } }>
}

export type Decision = Pick<Facts, 'target' | 'recorded'> & { readonly move: Move; readonly problems: Problem[] }

export const decideTargets = (view: View, idler: Idler): Decision[] =>
  gather(view, idler).map((facts) => ({ ...facts, move: nextMove(facts), problems: problemsOf(facts) }))

function gather(view: View, idler: Idler): Facts[] {
  const all = targetsOf(idler).map((target) => {
    const recorded = findTarget(recordsOf(idler), target)?.previousScale
    const rivals = rivalsOf(view, idler, target)
    const isOurs = findTarget(listedBy(idler), target) !== undefined && !rivals.some(({ isOlder }) => isOlder)
    const workload = findWorkload(view, idler.metadata.namespace, target, recorded !== undefined)
    return { target, recorded, rivals, workload, shouldSleep: isOurs && idler.spec.wantIdle === true }
  })
  const objects = all.flatMap(({ workload, shouldSleep, recorded }) =>
    workload.state === 'found' && (shouldSleep || recorded !== undefined) ? workload.object : [],
  )
  const scales = new Map(view.tryLoadAll(scaleOf, objects).map((scale, at) => [objects[at], scale]))
  return all.map((facts) => ({
    ...facts,
    scale: facts.workload.state === 'found' ? scales.get(facts.workload.object) : undefined,
  }))
}

function nextMove(facts: Facts): Move {
  if (facts.shouldSleep) return towardsSleep(facts)
  return facts.recorded === undefined ? { type: 'none' } : towardsWaking(facts, facts.recorded)
}

function towardsSleep({ workload, scale, recorded, rivals }: Facts): Move {
  if (workload.state !== 'found' || !scale || E.isLeft(scale)) return { type: 'wait' }
  // A younger Idler has it asleep, and is about to hand it back.
  if (rivals.some(({ holdsRecord }) => holdsRecord)) return { type: 'wait' }
  const size = scale.right.spec.replicas
  if (size === 0) return { type: 'none' }
  // The write is guarded by the version that had this size, so a resize meanwhile is recorded by the next pass.
  return size === recorded ? { type: 'scale', object: workload.object, size: 0 } : { type: 'record', size }
}

function towardsWaking({ workload, scale, rivals }: Facts, recorded: number): Move {
  if (rivals.some(({ isOlder, holdsRecord }) => isOlder && holdsRecord)) return { type: 'forget' }
  if (workload.state === 'missing' || workload.state === 'invalid') return { type: 'forget', ref: workload.ref }
  if (workload.state !== 'found' || !scale || E.isLeft(scale)) return { type: 'wait' }
  // Any other size is either our own restore or someone's choice, and stays.
  const needsRestoring = scale.right.spec.replicas === 0 && recorded > 0
  return needsRestoring
    ? { type: 'scale', object: workload.object, size: recorded }
    : { type: 'forget', ref: refOf(workload.object) }
}

const REASONS = { missing: 'TargetNotFound', invalid: 'InvalidTarget', unreadable: 'UnableToGetScale' }

function problemsOf({ target, workload, scale, rivals }: Facts): Problem[] {
  const problem = (reason: string, why: string): Problem => ({ reason, message: `${targetId(target)}: ${why}` })
  if (workload.state !== 'found') return [problem(REASONS[workload.state], workload.why)]
  if (scale && E.isLeft(scale)) return [problem(REASONS.unreadable, scale.left.message)]
  return rivals.map(({ name, isOlder }) =>
    problem('TargetShared', `Idler ${name} names it too, and ${isOlder ? 'is in charge of it' : 'gives way'}`),
  )
}
