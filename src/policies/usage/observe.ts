import * as E from 'fp-ts/lib/Either.js'
import {
  createdAt,
  isTerminating,
  type Json,
  type Kind,
  matchesSelector,
  metadataOf,
  type ObjectRef,
  parseTime,
  type RawObject,
  SECOND,
  Secret,
  untypedKind,
  type View,
} from '../../entry/index.js'
import { type Rule, sameType, type Trait } from './config.js'
import { evaluateJsonPath } from './jsonpath/evaluate.js'
import type { Reading } from './readings.js'
import { leadsToData, withoutSecretData } from './secrets.js'
import { fitting } from './size.js'

export type Tracked = {
  readonly state: 'tracked'
  readonly createdAt: number
  readonly period: number
  readonly traits: readonly Reading[]
}

/** `excluded`: the config leaves the object out, so it may be there all the same. */
export type Untracked = {
  readonly state: 'gone' | 'excluded'
  /** When its deletion was asked for, if that is what excludes it. */
  readonly deletedAt?: number
}

export type Observation = Tracked | Untracked | { readonly state: 'namespace missing' }

const GONE: Untracked = { state: 'gone' }
export const EXCLUDED: Untracked = { state: 'excluded' }

// Trait paths see the whole object, just as the server sent it.
const RawNamespace = untypedKind({ apiVersion: 'v1', kind: 'Namespace' })

export const needsBody = ({ of, path: [first] }: Trait): boolean =>
  of === 'resource' && !(first?.type === 'field' && first.name === 'metadata')

/** Whole objects are watched only if a trait needs more than their metadata. */
export const kindOf = ({ type, traits }: Rule): Kind<RawObject> =>
  traits.some(needsBody) ? untypedKind(type) : metadataOf(untypedKind(type))

function read({ name, path }: Trait, object: Json): Reading {
  const matches = evaluateJsonPath(path, object)
  if (E.isLeft(matches)) return { name, value: null, problem: matches.left }
  return { name, value: matches.right.length > 1 ? matches.right : (matches.right[0] ?? null) }
}

const readOfSecret = (trait: Trait, secret: RawObject): Reading =>
  leadsToData(trait.path)
    ? { name: trait.name, value: null, problem: "leads to a Secret's data, which is never recorded" }
    : read(trait, withoutSecretData(secret))

const readAll = (rule: Rule, of: Trait['of'], object: RawObject | null): Reading[] =>
  rule.traits
    .filter((trait) => trait.of === of)
    .map((trait) => (object && sameType(object, Secret) ? readOfSecret(trait, object) : read(trait, object)))

/** The `deletionTimestamp` lies at the end of the grace period. */
function deletedAt({
  metadata: { deletionTimestamp = '', deletionGracePeriodSeconds },
}: RawObject): number | undefined {
  const time = parseTime(deletionTimestamp)
  return time && time - (deletionGracePeriodSeconds ?? 0) * SECOND
}

function observeObject(rule: Rule, key: ObjectRef, object: RawObject): Tracked | Untracked {
  const { labels, namespace } = object.metadata
  // A record may give a namespace to a kind that has none. It is not about this object.
  if ((namespace || undefined) !== key.namespace) return EXCLUDED
  if (!matchesSelector(rule.selector, labels)) return EXCLUDED
  if (isTerminating(object) && !rule.countsTerminating) return { ...EXCLUDED, deletedAt: deletedAt(object) }
  const traits = readAll(rule, 'resource', object)
  // An aggregated API may give no creation time. Such an object is taken to be too old to back-date.
  return { state: 'tracked', createdAt: createdAt(object) || 0, period: rule.period, traits }
}

function admits({ namespaceFilter: filter }: Rule, { metadata }: RawObject): boolean {
  if (!filter) return true
  return 'names' in filter ? filter.names.includes(metadata.name) : matchesSelector(filter.selector, metadata.labels)
}

type NamespaceFacts = { readonly admitted: boolean; readonly traits: readonly Reading[] }

function observeNamespace(view: View, rule: Rule, name: string | undefined): NamespaceFacts | undefined {
  if (name === undefined) return { admitted: !rule.namespaceFilter, traits: readAll(rule, 'namespace', null) }
  return view.get(RawNamespace, name, (namespace) => ({
    admitted: admits(rule, namespace),
    traits: readAll(rule, 'namespace', namespace),
  }))
}

/** Each read names the part that it depends on, so a change that alters no answer here wakes nobody. */
export function observe(view: View, key: ObjectRef, rule: Rule): Observation {
  const object = view.get(kindOf(rule), key, (whole) => observeObject(rule, key, whole)) ?? GONE
  if (object.state !== 'tracked') return object
  const namespace = rule.needsNamespace ? observeNamespace(view, rule, key.namespace) : { admitted: true, traits: [] }
  if (!namespace) return { state: 'namespace missing' }
  return namespace.admitted ? { ...object, traits: fitting([...object.traits, ...namespace.traits]) } : EXCLUDED
}

/** Tests objects against the rule's selectors, and reads each namespace once. One that is not found excludes nothing. */
export function selectedBy(view: View, rule: Rule): (object: RawObject) => boolean {
  const admitted = new Map<string | undefined, boolean>()
  return ({ metadata: { labels, namespace } }) => {
    if (!matchesSelector(rule.selector, labels)) return false
    if (!rule.namespaceFilter) return true
    const isAdmitted = admitted.get(namespace) ?? observeNamespace(view, rule, namespace)?.admitted ?? true
    admitted.set(namespace, isAdmitted)
    return isAdmitted
  }
}
