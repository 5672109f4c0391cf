/** The labels and annotations by which a deployed object tells whose it is. */

import {
  isLabelValue,
  type KubeObject,
  type ObjectRef,
  type OwnerReference,
  type RawObject,
  refOf,
} from '../../../../entry/index.js'
import { type ClusterId, clusterKey, type ProfileId } from '../../kinds/names.js'
import type { FeatureId } from '../../kinds/shared.js'
import { type Strings, without } from '../../maps.js'
import type { Pass } from '../feature.js'
import { Problem } from '../problem.js'
import { describeSource, type SourceRef } from '../sources.js'
import { groupOf } from './types.js'
import type { Wanted } from './wanted.js'

export const REASON = 'projectsveltos.io/reason'
export const SOURCE_KIND = 'projectsveltos.io/reference-kind'
export const SOURCE_NAMESPACE = 'projectsveltos.io/reference-namespace'
export const SOURCE_NAME = 'projectsveltos.io/reference-name'
export const OWNER_KIND = 'projectsveltos.io/owner-kind'
export const OWNER_NAME = 'projectsveltos.io/owner-name'
export const IGNORE_DRIFT = 'projectsveltos.io/driftDetectionIgnore'
const HASH = 'projectsveltos.io/hash'
export const TIER = 'projectsveltos.io/owner-tier'
const FOR_SUMMARY = 'projectsveltos.io/clustersummary'
/** Today's Sveltos puts `FOR_SUMMARY` on Remote objects too, and tells them apart by this. */
const DEPLOYMENT_TYPE = 'projectsveltos.io/deploymenttype'
/** Sveltos's annotation cannot tell cluster `a-b/c` from `a/b-c`, so this one holds the exact name. */
const FOR_CLUSTER = 'kube-reckon/for-cluster'

/** On a Namespace or CRD that was not there before this policy applied it. No other is ever deleted. */
export const CREATED = 'kube-reckon/created'
/** Names the object that was marked. Other programs copy labels and annotations to objects of their own. */
export const MARKED_AS = 'kube-reckon/marked-as'
/** On a Local object that the profile wants for other clusters too. */
export const SHARED = 'kube-reckon/shared'

/** Replaces the tier on an object that its owner no longer wants, and keeps until a successor takes it. */
export const ON_OFFER = 'offered'

const WEAKEST_TIER = 2 ** 31 - 1

/** Two namespaces can register one cluster, so a Profile's namespace counts, where its mark has one. */
type Owner = ProfileId & { readonly namespace?: string }

export type Marks = {
  readonly owner?: Owner
  readonly feature?: string
  readonly source?: SourceRef
  readonly tier: number
  readonly hash?: string
  readonly isOffered: boolean
  readonly isCreated: boolean
  readonly isShared: boolean
  /** These two are on Local objects only. */
  readonly forSummary?: string
  readonly forCluster?: string
}

export const hashOf = ({ digest }: Wanted): string => `sha256:${digest}`

export const summaryTag = ({ type, namespace, name }: ClusterId): string => `${type.toLowerCase()}-${namespace}-${name}`

/** Sveltos marks ownership with an owner reference to the profile. */
export const isProfileReference = ({ apiVersion, kind }: OwnerReference): boolean =>
  apiVersion.includes('projectsveltos.io') && (kind === 'ClusterProfile' || kind === 'Profile')

function ownerOf({ metadata: { annotations = {}, ownerReferences } }: KubeObject): Owner | undefined {
  const { kind, name } = ownerReferences?.find(isProfileReference) ?? {
    kind: annotations[OWNER_KIND],
    name: annotations[OWNER_NAME],
  }
  const [bareName, namespace] = name?.split('/').reverse() ?? []
  return bareName ? { kind: kind === 'Profile' ? kind : 'ClusterProfile', name: bareName, namespace } : undefined
}

export const isOwnedBy = ({ profile, clusterId }: Pass, { owner }: Pick<Marks, 'owner'>): boolean =>
  owner?.kind === profile.kind &&
  owner.name === profile.name &&
  (owner.namespace ?? clusterId.namespace) === clusterId.namespace

/** We and Sveltos 0.43 name the source in labels, and today's Sveltos names it in annotations. */
function sourceIn(marks: Strings): SourceRef | undefined {
  const name = marks[SOURCE_NAME]
  return name ? { kind: marks[SOURCE_KIND] ?? '', namespace: marks[SOURCE_NAMESPACE] ?? '', name } : undefined
}

/** It is stored on objects, so its form must not change. */
export const identityOf = (ref: ObjectRef): string => [groupOf(ref), ref.kind, ref.namespace ?? '', ref.name].join('/')

const NO_MARKS: Marks = { tier: WEAKEST_TIER, isOffered: false, isCreated: false, isShared: false }

export function marksOf(object: KubeObject): Marks {
  const { labels = {}, annotations = {} } = object.metadata
  const markedAs = annotations[MARKED_AS]
  if (markedAs !== undefined && markedAs !== identityOf(refOf(object))) return NO_MARKS
  const isRemote = annotations[DEPLOYMENT_TYPE] === 'Remote' && annotations[FOR_CLUSTER] === undefined
  const tier = Number(annotations[TIER])
  return {
    owner: ownerOf(object),
    feature: labels[REASON],
    source: sourceIn(labels) ?? sourceIn(annotations),
    tier: Number.isInteger(tier) && tier > 0 ? tier : WEAKEST_TIER,
    hash: annotations[HASH],
    isOffered: annotations[TIER] === ON_OFFER,
    isCreated: annotations[CREATED] !== undefined,
    isShared: annotations[SHARED] !== undefined,
    forSummary: isRemote ? undefined : annotations[FOR_SUMMARY],
    forCluster: annotations[FOR_CLUSTER],
  }
}

/** The object to apply. The marks come last, so that no manifest or extra label can forge them. */
export function marked({ spec, profile, clusterId }: Pass, id: FeatureId, wanted: Wanted, isLocal: boolean): RawObject {
  const { object, source } = wanted
  if (!isLabelValue(source.name)) {
    throw new Problem(`${describeSource(source)}: its name must be a label value, of at most 63 characters`)
  }
  const { ownerReferences, ...metadata } = object.metadata
  const others = ownerReferences?.filter((reference) => !isProfileReference(reference)) ?? []
  const labels = {
    ...metadata.labels,
    ...spec.extraLabels,
    [SOURCE_KIND]: source.kind,
    [SOURCE_NAMESPACE]: source.namespace,
    [SOURCE_NAME]: source.name,
    [REASON]: id,
  }
  const annotations = {
    ...without({ ...metadata.annotations, ...spec.extraAnnotations }, [FOR_SUMMARY, FOR_CLUSTER, CREATED, MARKED_AS]),
    [HASH]: hashOf(wanted),
    [TIER]: String(spec.tier),
    [OWNER_KIND]: profile.kind,
    [OWNER_NAME]: profile.kind === 'Profile' ? `${clusterId.namespace}/${profile.name}` : profile.name,
    ...(isLocal && { [FOR_SUMMARY]: summaryTag(clusterId), [FOR_CLUSTER]: clusterKey(clusterId) }),
  }
  return {
    ...object,
    metadata: { ...metadata, labels, annotations, ...(others.length > 0 && { ownerReferences: others }) },
  }
}
