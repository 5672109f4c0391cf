import { confirmReads, MINUTE } from '../../../../index.js'
import { entryOf, featureHash } from '../../summaries/progress.js'
import type { Pass, State, Work } from '../feature.js'
import { describeSource } from '../sources.js'
import { applyAll } from './apply.js'
import { type Claim, describeConflict, verdictOn, withUnmarked } from './claims.js'
import { hasDrifted } from './drift.js'
import { sparing } from './handover.js'
import { removeInOrder, staleAmong } from './removal.js'
import type { ObjectSource } from './source.js'
import { type Survey, survey } from './survey.js'
import { defines, distinctKinds, kindOfType } from './types.js'

/** The end of a conflict wakes the loser anyway, if the winner's marks are on the object. */
const CONFLICT_RETRY = MINUTE

const isContested = (claim: Claim): boolean => ['conflict', 'takeover'].includes(verdictOn(claim))

const isWritable = (claim: Claim): boolean =>
  !claim.live?.terminating && !['conflict', 'shared'].includes(verdictOn(claim))

/** Of what was provisioned: drift, and a Local object that went with another cluster which shared it. */
function needsRepair(claim: Claim): boolean {
  const { site, live } = claim
  if (site.pass.spec.syncMode === 'ContinuousWithDriftDetection') return isWritable(claim) && hasDrifted(claim)
  return site.isLocal && live === undefined
}

/** An apply that was held up on its way can land after its object would have been pruned. */
const hasStrays = ({ owned, claims }: Survey, source: ObjectSource): boolean =>
  sparing(staleAmong(owned, claims), source).stale.some(({ live }) => !live.terminating)

/** Why not all that is wanted can be applied just now. */
function obstacleIn({ problem, unserved }: Survey, claims: readonly Claim[]): State | undefined {
  if (problem) return problem.state
  const conflicts = claims.filter((claim) => verdictOn(claim) === 'conflict')
  if (conflicts.length > 0) return { status: 'Failed', message: conflicts.map(describeConflict).join('; ') }
  const [missing] = unserved
  if (missing) {
    const { apiVersion, kind } = missing.object
    const isComing = claims.some(({ object }) => defines(object, missing.object))
    const message = `${describeSource(missing.source)} has a ${kind} of ${apiVersion}, which the cluster does not serve`
    return isComing ? { status: 'Provisioning', message: `${message} yet` } : { status: 'Failed', message }
  }
  const leaving = claims.find(({ live }) => live?.terminating)?.ref
  return leaving && { status: 'Provisioning', message: `Waiting for the old ${leaving.kind} ${leaving.name} to go` }
}

/** Applies everything, and prunes only if all of it could be rendered and applied. */
function provision(pass: Pass, source: ObjectSource, found: Survey, claims: readonly Claim[], hash: string): Work {
  const { kinds, owned } = found
  const firstConflict = claims.findIndex((claim) => verdictOn(claim) === 'conflict')
  const reached = firstConflict < 0 || pass.spec.continueOnConflict ? claims : claims.slice(0, firstConflict)
  const applies = applyAll(reached.filter(isWritable))
  const obstacle = obstacleIn(found, claims)
  if (obstacle) {
    const retryIn = firstConflict < 0 ? undefined : CONFLICT_RETRY
    return { before: { ...obstacle, kinds }, effects: applies, retryIn }
  }

  const { stale, waitingFor: handover } = sparing(staleAmong(owned, claims), source)
  const { effects: removals, waitingFor = handover } = removeInOrder(stale)
  const kept = [...claims, ...owned.filter((each) => !stale.includes(each)).map(({ live }) => live)]
  const kindsLeft = distinctKinds(kept.map(({ ref }) => kindOfType(ref)))
  // A kind that leaves the inventory is never looked at again, so that too must not rest on a stale cache.
  const isFinal = stale.length > 0 || kindsLeft.length < kinds.length
  return {
    before: { status: 'Provisioning', hash, kinds, message: waitingFor },
    effects: [...applies, ...(isFinal ? [confirmReads(), ...removals] : [])],
    after: waitingFor ? undefined : { status: 'Provisioned', hash, kinds: kindsLeft },
    objects: claims.filter(({ site }) => !site.isLocal).map(({ ref }) => ref),
  }
}

export function deployObjects(pass: Pass, source: ObjectSource): Work {
  const found = survey(pass, source)
  const { claims, unserved, problem } = found
  const rendered = claims.map(({ site, wanted }) => [site.isLocal, wanted.digest, wanted.source, wanted.withStatus])
  const hash = featureHash(pass.spec, rendered)
  const secret = claims.some(({ wanted }) => wanted.secret)

  const entry = entryOf(pass.summary, source.id)
  const isCurrent = entry?.status === 'Provisioned' && entry.hash === hash && !problem && unserved.length === 0
  if (isCurrent && !claims.some(isContested) && !hasStrays(found, source)) {
    const repairs = withUnmarked(claims.filter(needsRepair))
    if (!repairs.some(isContested)) {
      return { before: { status: 'Provisioned', hash }, effects: applyAll(repairs.filter(isWritable)), secret }
    }
  }
  return { ...provision(pass, source, found, withUnmarked(claims), hash), secret }
}
