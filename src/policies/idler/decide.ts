/** Decides the next action for each target. A target is scaled only by a size that is already stored. */
import * as E from 'fp-ts/lib/Either.js'
import {
  type KubeObject,
  MINUTE,
  type ObjectRef,
  type ReadFailure,
  refOf,
  scaleOf,
  type View,
} from '../../entry/index.js'
import { type Competitor, competitorsOf } from './competitors.js'
import {
  findTarget,
  type Idler,
  listedBy,
  recordsOf,
  type SizeRecord,
  type Target,
  targetId,
  targetsOf,
} from './kind.js'
import { MAY_DELETE_CLAIMS, type Workload, workloadsIn } from './workload.js'

/** Longer than an API server lets a request run. */
const LONGEST_REQUEST = 2 * MINUTE

/** For how long a kind must be missing from discovery before its objects count as gone. */
const DISCOVERY_GAP = 2 * MINUTE

/** With `ref`, a record is changed only once the server has confirmed what was read of that object. */
export type Action =
  | { readonly type: 'none' }
  | { readonly type: 'wait'; readonly until?: number }
  | { readonly type: 'record'; readonly record: SizeRecord; readonly ref?: ObjectRef }
  | { readonly type: 'forget'; readonly ref?: ObjectRef }
  | { readonly type: 'scale'; readonly object: KubeObject; readonly size: number }

export type Problem = { readonly reason: string; readonly message: string }

type Facts = {
  readonly target: Target
  readonly shouldSleep: boolean
  readonly record: SizeRecord | undefined
  readonly competitors: readonly Competitor[]
  readonly workload: Workload
  /** Loaded only for a target that should sleep or has a stored size. */
  readonly scale?: E.Either<ReadFailure, { readonly spec: { readonly replicas: number } }>
}

export type Decision = Pick<Facts, 'target' | 'record'> & { readonly action: Action; readonly problems: Problem[] }

export const decideTargets = (view: View, idler: Idler, now: number): Decision[] =>
  readTargets(view, idler).map((facts) => ({ ...facts, action: nextAction(facts, now), problems: problemsOf(facts) }))

function readTargets(view: View, idler: Idler): Facts[] {
  const findWorkload = workloadsIn(view, idler.metadata.namespace)
  const all = targetsOf(idler).map((target) => {
    const record = findTarget(recordsOf(idler), target)
    const competitors = competitorsOf(view, idler, target)
    const isOurs = findTarget(listedBy(idler), target) !== undefined && !competitors.some(({ isOlder }) => isOlder)
    const workload = findWorkload(target, record !== undefined)
    return { target, record, competitors, workload, shouldSleep: isOurs && idler.spec.wantIdle === true }
  })
  const objects = all.flatMap(({ workload, shouldSleep, record }) =>
    workload.state === 'found' && (shouldSleep || record) ? workload.object : [],
  )
  const scales = new Map(view.tryLoadAll(scaleOf, objects).map((scale, at) => [objects[at], scale]))
  return all.map((facts) => ({
    ...facts,
    scale: facts.workload.state === 'found' ? scales.get(facts.workload.object) : undefined,
  }))
}

function nextAction(facts: Facts, now: number): Action {
  const { target, shouldSleep, record, competitors, workload, scale } = facts
  if (!shouldSleep) {
    if (!record) return { type: 'none' }
    if (competitors.some(({ isOlder, holdsRecord }) => isOlder && holdsRecord)) return { type: 'forget' }
    if (workload.state === 'invalid') return { type: 'forget' }
    if (workload.state === 'missing') return { type: 'forget', ref: workload.ref }
    // Discovery may lack a kind for a moment. Meanwhile it is asked again.
    if (workload.state === 'unserved') return keepFor(DISCOVERY_GAP, record, now) ?? { type: 'forget' }
  }
  if (workload.state !== 'found' || !scale || E.isLeft(scale)) return { type: 'wait' }

  const [{ object }, size] = [workload, scale.right.spec.replicas]
  if (size === 0 && (record?.scalingDown || record?.keepUntil)) {
    return { type: 'record', record: recordOf(target, record.previousScale), ref: refOf(object) }
  }
  return record && !shouldSleep ? towardsWaking(record, object, size, now) : towardsSleep(facts, object, size)
}

const recordOf = ({ group = '', resource, name }: Target, previousScale: number): SizeRecord => ({
  group,
  resource,
  name,
  previousScale,
})

const wouldLoseData = ({ shouldSleep, workload, scale }: Facts): boolean =>
  shouldSleep &&
  workload.state === 'found' &&
  workload.losesClaims &&
  scale !== undefined &&
  E.isRight(scale) &&
  scale.right.spec.replicas > 0

function towardsSleep(facts: Facts, object: KubeObject, size: number): Action {
  const { target, record, competitors } = facts
  // A younger Idler holds this target's size, and is about to restore it for this one to record.
  if (competitors.some(({ holdsRecord }) => holdsRecord)) return { type: 'wait' }
  if (size === 0 || wouldLoseData(facts)) return { type: 'none' }
  // The write is guarded by the version that had this size, so a resize meanwhile is recorded by the next run.
  if (record?.previousScale === size && record.scalingDown && !record.keepUntil)
    return { type: 'scale', object, size: 0 }
  return { type: 'record', record: { ...recordOf(target, size), scalingDown: true }, ref: record && refOf(object) }
}

function towardsWaking(record: SizeRecord, object: KubeObject, size: number, now: number): Action {
  const { previousScale, scalingDown } = record
  if (size === 0 && previousScale > 0) return { type: 'scale', object, size: previousScale }
  // A scale-down that timed out, or came from a former leader, may still be on its way.
  const kept = scalingDown && size === previousScale ? keepFor(LONGEST_REQUEST, record, now) : undefined
  // The target is above 0, because we restored it or someone resized it. Either way that size stays.
  return kept ?? { type: 'forget', ref: refOf(object) }
}

/** Keeps a record for `duration`, counted from the first run that would have dropped it. */
function keepFor(duration: number, record: SizeRecord, now: number): Action | undefined {
  if (!record.keepUntil) return { type: 'record', record: { ...record, keepUntil: now + duration } }
  return now < record.keepUntil ? { type: 'wait', until: record.keepUntil } : undefined
}

const REASONS = {
  missing: 'TargetNotFound',
  unserved: 'TargetNotFound',
  invalid: 'InvalidTarget',
  unreadable: 'UnableToGetScale',
}

const LOSES_CLAIMS = `it stays awake, since its whenScaled policy would delete its claims. To accept that, annotate it ${MAY_DELETE_CLAIMS}=true`

function problemsOf(facts: Facts): Problem[] {
  const { target, workload, scale, competitors } = facts
  const problem = (reason: string, why: string): Problem => ({ reason, message: `${targetId(target)}: ${why}` })
  if (workload.state !== 'found') return [problem(REASONS[workload.state], workload.why)]
  if (scale && E.isLeft(scale)) return [problem(REASONS.unreadable, scale.left.message)]
  if (wouldLoseData(facts)) return [problem(REASONS.invalid, LOSES_CLAIMS)]
  return competitors.map(({ name, isOlder }) =>
    problem('TargetShared', `Idler ${name} names it too, and ${isOlder ? 'is in charge of it' : 'gives way'}`),
  )
}
