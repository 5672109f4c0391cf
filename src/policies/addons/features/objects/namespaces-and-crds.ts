/** Deleting a Namespace or CRD deletes its contents, so it is deleted only if we created it and it is empty. */
import * as E from 'fp-ts/lib/Either.js'
import { describeRef, type Effect, emitEvent, type ObjectRef, type ReadFailure } from '../../../../entry/index.js'
import { describeRelease } from '../helm/declarations.js'
import { leavingReleases } from '../helm/wants.js'
import { isOccupied, type Parent } from './declarations.js'
import { ownedAt } from './inventory.js'
import { isProfileReference } from './marks.js'
import { contains, type Owned } from './removal.js'
import { isNamespace, objectKey } from './types.js'
import { OBJECT_SOURCES, type OtherWants } from './wants.js'

/** With `keep` the feature still owns the object. With `leave` the object stays without an owner. */
export type Action =
  | { readonly type: 'delete' | 'keep' | 'leave'; readonly event?: Effect }
  | { readonly type: 'wait'; readonly message: string }

/** What the profile's other features are about to remove, and what would otherwise count as living in the container. */
function stillToGo({ site, live }: Owned): string | undefined {
  const [release] = site.isLocal ? [] : leavingReleases(site.pass)
  if (release) return `the ${describeRelease(release)}`
  const inside = OBJECT_SOURCES.filter(({ id }) => id !== site.id)
    .flatMap((source) => ownedAt({ ...site, id: source.id }, source))
    .find((each) => !each.live.terminating && contains(site, live.ref, each.live.ref))
  return inside && describeRef(inside.live.ref)
}

/** The event is emitted on the profile, since the summary may be about to be deleted. */
function leaving({ site, live }: Owned, isInUse: true | null): Action {
  const { summary, profile } = site.pass
  const owner = summary.metadata.ownerReferences?.find(isProfileReference)
  const namespace = profile.kind === 'Profile' ? summary.metadata.namespace : undefined
  const subject = owner
    ? { apiVersion: owner.apiVersion, kind: owner.kind, metadata: { namespace, name: owner.name, uid: owner.uid } }
    : summary
  const why = isInUse
    ? 'something else lives in it'
    : 'the operator may not list all that lives in it. Delete it by hand if it is empty'
  return {
    type: 'leave',
    event: emitEvent(subject, isInUse ? 'Normal' : 'Warning', 'NotDeleted', `${describeRef(live.ref)} stays: ${why}`),
  }
}

type Candidate = { readonly owned: Owned; readonly wants: OtherWants }

/** Undefined if only the contents can decide. */
function actionUnseen({ owned, wants }: Candidate): Action | undefined {
  const { site, live } = owned
  if (!live.isCreated) return { type: 'leave' }
  if (wants.refs.some((ref) => contains(site, live.ref, ref))) return { type: 'keep' }
  const other = stillToGo(owned)
  return other ? { type: 'wait', message: `Waiting for ${other} to go` } : undefined
}

const questionAbout = ({ site, live }: Owned, going: readonly ObjectRef[]): Parent => ({
  connection: site.reader,
  kind: isNamespace(live.ref) ? 'Namespace' : 'CustomResourceDefinition',
  name: live.ref.name,
  except: going.filter((ref) => contains(site, live.ref, ref)).map(objectKey),
})

function actionByContents(parent: Owned, occupied: E.Either<ReadFailure, boolean | null>): Action {
  if (E.isRight(occupied)) return occupied.right === false ? { type: 'delete' } : leaving(parent, occupied.right)
  return {
    type: 'wait',
    message: `${describeRef(parent.live.ref)} stays until it is known to be empty: ${occupied.left.message}`,
  }
}

/** `going` are the objects that the feature deletes first. All contents are asked for at once, since each round of loading counts. */
export function actionsForParents(candidates: readonly Candidate[], going: readonly ObjectRef[]): Map<Owned, Action> {
  const actions = new Map<Owned, Action>()
  const open: Owned[] = []
  for (const candidate of candidates) {
    const action = actionUnseen(candidate)
    if (action) actions.set(candidate.owned, action)
    else open.push(candidate.owned)
  }
  const questions = open.map((parent) => questionAbout(parent, going))
  for (const [at, occupied] of open[0]?.site.view.tryLoadAll(isOccupied, questions).entries() ?? []) {
    const parent = open[at] as Owned
    actions.set(parent, actionByContents(parent, occupied))
  }
  return actions
}
