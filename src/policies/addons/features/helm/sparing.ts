/** The objects of a release that others want. An upgrade or an uninstall must leave them where they are. */
import * as E from 'fp-ts/lib/Either.js'
import { distinctBy, type Effect, lookUp, type ObjectRef, patch } from '../../../../entry/index.js'
import { contains } from '../objects/removal.js'
import { asLive, remoteSite, toWrite } from '../objects/site.js'
import { isNamespaceOrCrd, objectKey } from '../objects/types.js'
import { wantsOfOthers } from '../objects/wants.js'
import { orProblem } from '../problem.js'
import type { Claim } from './claims.js'
import type { Deployment, Refs } from './declarations.js'
import { asHelmObject, isOfRelease } from './edits.js'
import { factsOf, type HelmPass, isInstalled, isNamespaced } from './records.js'
import type { Wanted } from './wanted.js'
import { renderedObjects } from './wants.js'

/** After a failed upgrade, the objects of two revisions are in the cluster. */
function objectsOf(pass: HelmPass, { history, latest }: Claim): Refs {
  const records = isInstalled(latest) ? history.filter((each) => each === latest || each.status === 'deployed') : []
  const objects = records.flatMap((record) => factsOf(pass, record)?.objects ?? [])
  return distinctBy(objects, objectKey)
}

function askOthers(pass: HelmPass, claim: Claim) {
  const refs = objectsOf(pass, claim)
  if (refs.length === 0) return []
  const site = remoteSite(pass, 'Helm', pass.cluster)
  const wants = wantsOfOthers(site, { refs, release: claim })
  return refs.map((ref) => {
    const anywhere = { ...ref, namespace: undefined }
    // The scope of a kind costs a request, so it is asked for only where another wants an object of the same name.
    const scoped = wants.successorsOf(anywhere).length > 0 && !isNamespaced(pass, ref) ? anywhere : ref
    const isNeeded = isNamespaceOrCrd(ref) && wants.refs.some((inner) => contains(site, ref, inner))
    return { site, ref, scoped, isNeeded, successors: wants.successorsOf(scoped), blocker: wants.whyBlocked(ref) }
  })
}

export function sparingOf(pass: HelmPass, claim: Claim): Pick<Deployment, 'spared' | 'undecided'> {
  const asked = askOthers(pass, claim)
  const isSpared = ({ successors, isNeeded }: (typeof asked)[number]): boolean => successors.length > 0 || isNeeded
  const undecided = asked.filter((each) => each.blocker && !isSpared(each))
  return {
    spared: asked.filter(isSpared).map(({ ref }) => ref),
    undecided: { objects: undecided.map(({ ref }) => ref), reason: undecided[0]?.blocker ?? '' },
  }
}

/**
 * Helm refuses to install a release over an object that bears another's name. So what leaves this release for another
 * is given that one's name first. Without `wanted`, all of the release's objects leave it.
 */
export function transfersFrom(pass: HelmPass, claim: Claim, wanted?: Wanted): Effect[] {
  const moving = askOthers(pass, claim).flatMap(({ successors, ...each }) => {
    const successor = successors.find(({ release }) => release)
    return successor?.release && !successor.hasIt ? [{ ...each, successor: successor.release }] : []
  })
  const rendered = wanted && moving.length > 0 ? renderedObjects(pass, claim, wanted) : undefined
  if (rendered && E.isLeft(rendered)) return []
  const staying = new Set(rendered?.right.objects.map(objectKey))
  const leaving = moving.filter(({ ref }) => !staying.has(objectKey(ref)))
  const refs = leaving.map(({ site, scoped }): ObjectRef => ({ ...scoped, connection: site.reader }))
  const found = pass.view.tryLoadAll(lookUp, refs).map(orProblem)
  return leaving.flatMap(({ site, successor }, at) => {
    const live = found[at]
    if (live === undefined || !isOfRelease(claim, live)) return []
    const object = toWrite(site, asLive(live))
    const { annotations } = asHelmObject(successor, object).metadata
    return patch(object, ({ metadata }) => void Object.assign(metadata, { annotations }))
  })
}
