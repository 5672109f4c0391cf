/** One feature's objects in one cluster, the managed or the management one, as the view shows them. */

import * as E from 'fp-ts/lib/Either.js'
import {
  anyConnection,
  anyKind,
  type Connection,
  distinctBy,
  type Index,
  isTerminating,
  type Kind,
  type KubeObject,
  type LabelSelector,
  metadataOf,
  type ObjectRef,
  type Query,
  type RawObject,
  type Read,
  type ReadFailure,
  rawOf,
  refOf,
  type TypeRef,
  untypedKind,
  type View,
  withLatest,
} from '../../../../entry/index.js'
import { connectionTo, localWriter, remoteWriter } from '../../clusters/access.js'
import type { Cluster } from '../../clusters/cluster.js'
import { clusterKey, hasAnnotation, type ProfileId } from '../../kinds/names.js'
import type { FeatureId } from '../../kinds/shared.js'
import type { Pass } from '../feature.js'
import { orProblem } from '../problem.js'
import { IGNORE_DRIFT, isOwnedBy, type Marks, marksOf, REASON, summaryTag } from './marks.js'
import { objectKey, typeOfKind } from './types.js'

export const MARKED: LabelSelector = { matchExpressions: [{ key: REASON, operator: 'Exists' }] }

/** Only what some profile has deployed is watched. Anything else is looked up, when it is about to be written. */
export const MARKED_OBJECTS: Read = { kind: anyKind, connection: anyConnection, selector: MARKED }

export type Site = {
  readonly pass: Pass
  readonly id: FeatureId
  readonly isLocal: boolean
  /** Reads are the operator's own, since a tenant seldom may watch a kind in every namespace. */
  readonly reader: Connection | undefined
  readonly view: View
  /** The one namespace that a Profile may touch in the management cluster. */
  readonly confinedTo?: string
  /** Whole objects are watched only where their content matters. */
  readonly withContent: boolean
  /** The label selector of the watch that holds the objects. The default is `MARKED`. */
  readonly selector?: LabelSelector
  writer(): Connection | undefined
}

const needsContent = ({ spec: { syncMode } }: Pass): boolean =>
  syncMode === 'ContinuousWithDriftDetection' || syncMode === 'DryRun'

export const localSite = (pass: Pass, id: FeatureId): Site => ({
  pass,
  id,
  isLocal: true,
  reader: undefined,
  view: pass.view,
  confinedTo: pass.profile.kind === 'Profile' ? pass.clusterId.namespace : undefined,
  withContent: needsContent(pass),
  writer: () => localWriter(pass.summary),
})

export function remoteSite(pass: Pass, id: FeatureId, cluster: Cluster): Site {
  const reader = connectionTo(cluster)
  let writer: Connection | undefined
  return {
    pass,
    id,
    isLocal: false,
    reader,
    view: pass.view.on(reader),
    withContent: needsContent(pass),
    writer() {
      writer ??= orProblem(remoteWriter(pass.view, pass.summary, cluster))
      return writer
    },
  }
}

/** A live object. `content` leaves out its status and server-set metadata, so changes to those wake nobody. */
export type Live = Marks & {
  readonly ref: ObjectRef
  readonly uid?: string
  readonly terminating: boolean
  readonly ignoresDrift: boolean
  readonly content?: RawObject
  readonly latest: KubeObject
}

const factsOf = (object: KubeObject) => ({
  ...marksOf(object),
  ref: refOf(object),
  uid: object.metadata.uid,
  terminating: isTerminating(object),
  ignoresDrift: hasAnnotation(object, IGNORE_DRIFT),
})

export const asLive = (object: KubeObject): Live => withLatest(factsOf(object), object)

function withContent(object: KubeObject): Live {
  const { status, ...body } = rawOf(object)
  const { resourceVersion, managedFields, generation, ...metadata } = body.metadata
  return withLatest({ ...factsOf(object), content: { ...body, metadata } }, object)
}

const ownerKey = ({ kind, name }: ProfileId, feature = '', forSummary = ''): string =>
  `${kind} ${name} ${feature} ${forSummary}`

/** The profile, feature and, for a Local object, the cluster that an object was deployed for. */
export function ownerKeyOf(object: KubeObject): string | undefined {
  const { owner, source, feature, forSummary } = marksOf(object)
  return owner && source && ownerKey(owner, feature, forSummary)
}

export const ownerKeyAt = ({ pass, id, isLocal }: Site): string =>
  ownerKey(pass.profile, id, isLocal ? summaryTag(pass.clusterId) : undefined)

const byOwner: Index<KubeObject> = {
  name: 'add-on owner',
  keys: (object) => [ownerKeyOf(object) ?? []].flat(),
  selectorFor: () => ({}),
}

const byName: Index<KubeObject> = {
  name: 'name',
  keys: ({ metadata }) => [metadata.name],
  selectorFor: (name) => ({ fields: { 'metadata.name': name } }),
}

function kindAt(site: Site, type: TypeRef): Kind {
  const whole = untypedKind(type)
  return site.withContent ? whole : metadataOf(whole)
}

export const tryServed = (site: Site, type: TypeRef) => site.view.tryServed(kindAt(site, type))

const listMarked = <Facts>(site: Site, type: TypeRef, query: Query<KubeObject>, part: (object: KubeObject) => Facts) =>
  orProblem(site.view.tryList(kindAt(site, type), { ...query, selector: site.selector ?? MARKED }, part)).items

const liveAt = (site: Site) => (site.withContent ? withContent : asLive)

/** Whether the object was deployed for this cluster. A Remote object has no `forSummary` mark. */
export const isForThisCluster = ({ isLocal, pass: { clusterId } }: Site, { forSummary, forCluster }: Marks): boolean =>
  isLocal
    ? forSummary === summaryTag(clusterId) && (forCluster === undefined || forCluster === clusterKey(clusterId))
    : forSummary === undefined

const reasonOf = (read: E.Either<ReadFailure, unknown>) => (E.isLeft(read) ? read.left.reason : undefined)

/** The objects of these kinds that the feature has deployed here. A kind that is no longer served has none. */
export function listOwned(site: Site, kinds: readonly string[], namespace = site.confinedTo): Live[] {
  const { pass, confinedTo } = site
  const key = ownerKeyAt(site)
  const owned = kinds.map(typeOfKind).flatMap((type) => {
    // The metadata of a version that has been retired is read through one that is served.
    const at = reasonOf(tryServed(site, type)) === 'VersionNotServed' ? { ...site, withContent: false } : site
    const resource = orProblem(tryServed(at, type))
    if (resource === undefined || (confinedTo && !resource.namespaced)) return []
    return listMarked(at, type, { namespace, index: [byOwner, key] }, liveAt(at))
  })
  const ours = owned.filter((live) => isOwnedBy(pass, live) && isForThisCluster(site, live))
  // Two versions of a kind show the same objects.
  return distinctBy(ours, ({ ref }) => objectKey(ref))
}

/** Some facts about the object of this name, if any profile has marked it. */
export const factsOfMarked = <Facts>(
  site: Site,
  ref: ObjectRef,
  part: (object: KubeObject) => Facts,
): Facts | undefined => listMarked(site, ref, { namespace: ref.namespace, index: [byName, ref.name] }, part)[0]

export const findMarked = (site: Site, ref: ObjectRef): Live | undefined => factsOfMarked(site, ref, liveAt(site))

/** Identifies an object across the management cluster and the managed one. */
export const objectKeyAt = (site: Site, ref: ObjectRef): string => `${site.isLocal} ${objectKey(ref)}`

/** The observed object, with the connection that the summary writes through. */
export const toWrite = (site: Site, { latest }: Live): RawObject =>
  untypedKind(latest).make(rawOf(latest), { connection: site.writer() })
