/** An object that moves between `policyRefs` and `kustomizationRefs` is updated, and never deleted on the way. */
import * as E from 'fp-ts/lib/Either.js'
import { describeRef, isTerminating } from '../../../../index.js'
import { hasAnnotation, UNMATCHED } from '../../kinds/names.js'
import { attempt } from '../problem.js'
import { type Claim, placeAll } from './claims.js'
import { isOwnedBy } from './marks.js'
import { type Owned, staleAmong } from './removal.js'
import { isForThisCluster, placeAt, type Site } from './site.js'
import { type ObjectSource, wantedAt } from './source.js'

/** Undefined if it cannot be rendered. It tells why in its own status. */
function siblingClaims(sites: readonly Site[], sibling: ObjectSource): Claim[] | undefined {
  const claims = attempt(() => [...new Set(sites)].flatMap((site) => placeAll(site, wantedAt(site, sibling)).claims))
  return E.isRight(claims) ? claims.right : undefined
}

const placesOf = (claims: readonly Claim[]): Set<string> =>
  new Set(claims.map((claim) => placeAt(claim.site, claim.ref)))

/** Marks the claims on objects that the sibling has, and no longer wants. */
export function withReleased(claims: readonly Claim[], { sibling }: ObjectSource): readonly Claim[] {
  const held = claims.filter(
    ({ site, live }) =>
      sibling && live?.feature === sibling.id && isOwnedBy(site.pass, live) && isForThisCluster(site, live),
  )
  const sites = held.map(({ site }) => site)
  const theirs = sibling && sites.length > 0 && siblingClaims(sites, sibling)
  if (!theirs) return claims
  const places = placesOf(theirs)
  const released = new Set(held.filter((claim) => !places.has(placeAt(claim.site, claim.ref))))
  return claims.map((claim) => (released.has(claim) ? { ...claim, isReleased: true } : claim))
}

export type Pruning = {
  readonly stale: readonly Owned[]
  /** The Namespaces and CRDs that only the sibling's objects still need. */
  readonly left: readonly Owned[]
  /** While this is set, some of the unwanted objects are in neither list. */
  readonly waitingFor?: string
}

/** Of the objects that a feature no longer wants, those that may go. */
export function sparing(unwanted: readonly Owned[], { sibling }: ObjectSource): Pruning {
  const pass = unwanted[0]?.site.pass
  const isWithdrawal = !pass || isTerminating(pass.summary) || hasAnnotation(pass.summary, UNMATCHED)
  if (!sibling || isWithdrawal) return { stale: unwanted, left: [] }
  const sites = unwanted.map(({ site }) => site)
  const theirs = siblingClaims(sites, sibling)
  if (!theirs) return { stale: [], left: [], waitingFor: `Nothing is deleted until ${sibling.id} can be rendered` }
  const places = placesOf(theirs)
  const isMoving = ({ site, live }: Owned): boolean => places.has(placeAt(site, live.ref))
  const stale = new Set(staleAmong(unwanted, theirs))
  const moving = unwanted.find(isMoving)
  return {
    stale: [...stale],
    left: unwanted.filter((each) => !stale.has(each) && !isMoving(each)),
    waitingFor: moving && `Waiting for ${sibling.id} to take over ${describeRef(moving.live.ref)}`,
  }
}
