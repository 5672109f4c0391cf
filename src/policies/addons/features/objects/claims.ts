/** Pairs each wanted object with the live object of that name, and decides whether this profile may own it. */

import { describeRef, lookUp, type ObjectRef, type RawObject, refOf } from '../../../../entry/index.js'
import { orProblem, Problem } from '../problem.js'
import { describeSource } from '../sources.js'
import { hashOf, isOwnedBy, marked } from './marks.js'
import { asLive, findMarked, isForThisCluster, type Live, type Site, tryServed } from './site.js'
import { isNamespaceOrCrd, objectKey } from './types.js'
import type { Wanted } from './wanted.js'

export type Claim = {
  readonly site: Site
  readonly wanted: Wanted
  /** The object to apply, with its marks and its final namespace. */
  readonly object: RawObject
  readonly ref: ObjectRef
  readonly live?: Live
}

export type Resolved = { readonly claims: readonly Claim[]; readonly unserved: readonly Wanted[] }

function resolveClaim(site: Site, wanted: Wanted, namespaced: boolean): Claim {
  const whole = marked(site.pass, site.id, wanted, site.isLocal)
  const { namespace: written, ...metadata } = whole.metadata
  const namespace = namespaced ? written || 'default' : undefined
  const object = { ...whole, metadata: { ...metadata, ...(namespace && { namespace }) } }
  if (site.confinedTo && namespace !== site.confinedTo) {
    throw new Problem(
      `${describeRef(refOf(object))} is Local, so it must be in the Profile's namespace, ${site.confinedTo}`,
    )
  }
  return { site, wanted, object, ref: refOf(object, site.reader) }
}

const USUAL_TIER = 100

const yieldsTo = (later: Wanted, earlier: Claim | undefined): boolean =>
  earlier !== undefined && (earlier.wanted.tier ?? USUAL_TIER) < (later.tier ?? USUAL_TIER)

/** In the order to apply them. Of an object that is wanted twice, the lower tier counts, and then the later one. */
export function resolveClaims(site: Site, wanted: readonly Wanted[]): Resolved {
  const scopes = new Map<string, boolean | undefined>()
  const claims = new Map<string, Claim>()
  const unserved: Wanted[] = []
  const rank = ({ object }: Wanted): number => (isNamespaceOrCrd(object) ? 0 : 1)
  for (const each of wanted.toSorted((one, other) => rank(one) - rank(other))) {
    const type = `${each.object.apiVersion} ${each.object.kind}`
    if (!scopes.has(type)) scopes.set(type, orProblem(tryServed(site, each.object))?.namespaced)
    const namespaced = scopes.get(type)
    const claim = namespaced === undefined ? undefined : resolveClaim(site, each, namespaced)
    if (claim === undefined) unserved.push(each)
    else if (!yieldsTo(each, claims.get(objectKey(claim.ref)))) claims.set(objectKey(claim.ref), claim)
  }
  return { claims: [...claims.values()], unserved }
}

/** Fills in the objects that the watches hold, which are the marked ones. */
export function withMarked(claims: readonly Claim[], owned: readonly Live[]): Claim[] {
  const byKey = new Map(owned.map((live) => [objectKey(live.ref), live]))
  return claims.map((claim) => {
    const own = byKey.get(objectKey(claim.ref))
    const isAsWanted = own?.ref.apiVersion === claim.ref.apiVersion && (own.content || !claim.site.withContent)
    return { ...claim, live: isAsWanted ? own : findMarked(claim.site, claim.ref) }
  })
}

/** Asks the server about the rest, since to the watches an unmarked object looks absent. */
export function withUnmarked(claims: readonly Claim[]): Claim[] {
  const unknown = claims.filter(({ live }) => !live)
  const refs = unknown.map(({ ref }) => ref)
  const answers = unknown[0]?.site.view.tryLoadAll(lookUp, refs) ?? []
  const found = new Map(answers.map((answer, at) => [unknown[at], orProblem(answer)]))
  return claims.map((claim) => {
    const object = found.get(claim)
    const live = object && asLive(object)
    // A marked object that the watch lacks was just deleted, or its event is on the way. The apply is guarded in both
    // cases.
    return live && live.feature === undefined ? { ...claim, live } : claim
  })
}

/** `shared`: a Local object that the same profile has deployed, just as it is wanted, for another cluster. */
export type Verdict = 'free' | 'own' | 'shared' | 'takeover' | 'conflict'

export function verdictOn({ site, wanted, live }: Claim): Verdict {
  if (live === undefined) return 'free'
  const isOfProfile = isOwnedBy(site.pass, live)
  const isOfFeature = isOfProfile && (live.feature ?? site.id) === site.id
  if (isOfFeature && isForThisCluster(site, live)) return 'own'
  if (live.isOffered) return 'takeover'
  if (isOfProfile) return isOfFeature && live.hash === hashOf(wanted) ? 'shared' : 'conflict'
  const isUnclaimed = !live.owner && (!live.source || describeSource(live.source) === describeSource(wanted.source))
  if (isUnclaimed) return 'free'
  return site.pass.spec.tier < live.tier ? 'takeover' : 'conflict'
}

export function describeConflict({ wanted, ref, live }: Claim): string {
  const holder = live?.owner ? `${live.owner.kind} ${live.owner.name}` : 'another profile'
  const from = live?.source ? ` from ${describeSource(live.source)}` : ''
  const forCluster = live?.forCluster ? ` for ${live.forCluster}` : ''
  const object = describeRef({ ...ref, connection: undefined })
  return `${object} of ${describeSource(wanted.source)} is in conflict: ${holder} deploys it${from}${forCluster} at tier ${live?.tier}`
}
