import * as E from 'fp-ts/lib/Either.js'
import {
  createdAt,
  isTerminating,
  type Json,
  matchesSelector,
  type ObjectRef,
  type RawObject,
  untypedKind,
  type View,
} from '../../index.js'
import type { Rule, Trait } from './config.js'
import { evaluateJsonPath } from './jsonpath/evaluate.js'

/** A trait's present value, which is null if there was a problem. */
export type Reading = { readonly name: string; readonly value: Json; readonly problem?: string }

export type Tracked = {
  readonly state: 'tracked'
  readonly createdAt: number
  readonly period: number
  readonly traits: readonly Reading[]
}

export type Untracked = { readonly state: 'untracked' }

export type Observation = Tracked | Untracked | { readonly state: 'namespace missing' }

const UNTRACKED: Untracked = { state: 'untracked' }

// Trait paths see the whole object, just as the server sent it.
const RawNamespace = untypedKind({ apiVersion: 'v1', kind: 'Namespace' })

function read({ name, path }: Trait, object: Json): Reading {
  const matches = evaluateJsonPath(path, object)
  if (E.isLeft(matches)) return { name, value: null, problem: matches.left }
  return { name, value: matches.right.length > 1 ? matches.right : (matches.right[0] ?? null) }
}

function readAll(rule: Rule, of: Trait['of'], object: Json): Reading[] {
  const readings: Reading[] = []
  for (const trait of rule.traits) if (trait.of === of) readings.push(read(trait, object))
  return readings
}

function observeObject(rule: Rule, key: ObjectRef, object: RawObject): Tracked | undefined {
  const { labels, namespace } = object.metadata
  // A record may give a namespace to a kind that has none. It is not about this object.
  if ((namespace || undefined) !== key.namespace) return undefined
  if (!matchesSelector(rule.selector, labels) || (isTerminating(object) && !rule.countsTerminating)) return undefined
  const traits = readAll(rule, 'resource', object)
  return { state: 'tracked', createdAt: createdAt(object), period: rule.period, traits }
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
export function observe(view: View, key: ObjectRef, rule: Rule | undefined): Observation {
  if (!rule) return UNTRACKED
  const tracked = view.get(untypedKind(rule.type), key, (object) => observeObject(rule, key, object))
  if (!tracked) return UNTRACKED
  if (!rule.needsNamespace) return tracked
  const namespace = observeNamespace(view, rule, key.namespace)
  if (!namespace) return { state: 'namespace missing' }
  return namespace.admitted ? { ...tracked, traits: [...tracked.traits, ...namespace.traits] } : UNTRACKED
}
