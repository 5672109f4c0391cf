/** Helm refuses an object with another owner, so it waits while another feature or profile owns one. */
import * as E from 'fp-ts/lib/Either.js'
import { describeRef, jsonEquals, type ObjectRef } from '../../../../entry/index.js'
import { profileOf } from '../../kinds/names.js'
import type { ClusterSummary } from '../../kinds/summaries.js'
import { summariesInCluster } from '../../summaries/dependencies.js'
import { kindsOf } from '../../summaries/progress.js'
import { marksOf } from '../objects/marks.js'
import { describeProfile } from '../objects/peers.js'
import { factsOfMarked, remoteSite } from '../objects/site.js'
import { groupOf, objectKey, typeOfKind } from '../objects/types.js'
import { wantsOfOthers } from '../objects/wants.js'
import { attempt } from '../problem.js'
import { type Claim, managedBy } from './claims.js'
import { isOfRelease, MANAGED_BY_HELM } from './edits.js'
import { factsOf, type HelmPass, historyOf, isInstalled, isNamespaced, keyOf } from './records.js'
import type { Wanted } from './wanted.js'
import { renderedObjects } from './wants.js'

const inventoryOf = (summary: ClusterSummary) => ({
  profile: profileOf(summary),
  kinds: [...kindsOf(summary, 'Resources'), ...kindsOf(summary, 'Kustomize')],
  releases: managedBy(summary),
})
type Inventory = ReturnType<typeof inventoryOf>

const scoped = (pass: HelmPass, ref: ObjectRef): ObjectRef =>
  isNamespaced(pass, ref) ? ref : { ...ref, namespace: undefined }

/** The first of `refs` that a profile holds. They are read through watches, so that a hand-over wakes this one. */
function firstHeld(pass: HelmPass, claim: Claim, refs: readonly ObjectRef[], other: Inventory): ObjectRef | undefined {
  const site = remoteSite(pass, 'Helm', pass.cluster)
  const types = other.kinds.map(typeOfKind)
  const isPlain = (ref: ObjectRef): boolean =>
    types.some((type) => type.kind === ref.kind && groupOf(type) === groupOf(ref)) &&
    factsOfMarked(
      site,
      scoped(pass, ref),
      (live) => marksOf(live).owner?.name === other.profile.name && !isOfRelease(claim, live),
    ) === true

  const inReleases = new Set(
    other.releases
      .filter((release) => keyOf(release) !== keyOf(claim))
      .map((release) => historyOf(pass, release)[0])
      .filter(isInstalled)
      .flatMap((latest) => factsOf(pass, latest)?.objects ?? [])
      .map((ref) => objectKey(scoped(pass, ref))),
  )
  const ofHelm = { ...site, selector: { matchLabels: MANAGED_BY_HELM } }
  const isInRelease = (ref: ObjectRef): boolean =>
    inReleases.has(objectKey(scoped(pass, ref))) &&
    factsOfMarked(ofHelm, scoped(pass, ref), (live) => isOfRelease(claim, live)) === false

  return refs.find((ref) => isPlain(ref) || isInRelease(ref))
}

/** `isConflict` says that the holder still wants the object. Otherwise it is about to hand it over. */
export type Conflict = { readonly message: string; readonly isConflict: boolean }

function findConflict(pass: HelmPass, claim: Claim, wanted: Wanted): Conflict | undefined {
  const others = summariesInCluster(pass, inventoryOf)
    // The profile's own releases pass objects among themselves before any of them is deployed.
    .map((each) => (jsonEquals(each.profile, pass.profile) ? { ...each, releases: [] } : each))
    .filter(({ kinds, releases }) => kinds.length + releases.length > 0)
  const rendered = others.length > 0 ? renderedObjects(pass, claim, wanted) : undefined
  if (rendered === undefined || E.isLeft(rendered)) return undefined
  const deployed = claim.history.find(({ status }) => status === 'deployed')
  const own = new Set((deployed && factsOf(pass, deployed))?.objects.map(objectKey))
  const added = rendered.right.objects.filter((ref) => !own.has(objectKey(ref)))
  for (const other of others) {
    const found = firstHeld(pass, claim, added, other)
    if (found === undefined) continue
    const ref = scoped(pass, found)
    const wants = wantsOfOthers(remoteSite(pass, 'Helm', pass.cluster), { refs: [ref], release: claim })
    const [object, holder] = [describeRef(ref), describeProfile(other.profile)]
    return wants.successorsOf(ref).length > 0
      ? { isConflict: true, message: `${object} of the release ${keyOf(claim)} is in conflict: ${holder} deploys it` }
      : { isConflict: false, message: `Waiting for ${holder} to hand over ${object}` }
  }
  return undefined
}

/** Why Helm must wait. If a read fails there is no wait, and Helm reports any conflict itself. */
export const conflictOver = (pass: HelmPass, claim: Claim, wanted: Wanted): Conflict | undefined =>
  E.getOrElseW(() => undefined)(attempt(() => findConflict(pass, claim, wanted)))
