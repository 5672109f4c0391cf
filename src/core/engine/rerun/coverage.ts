/** What a recording can say about a watch, and which questions it can answer for certain. */

import { type Connection, connectionId, type RawObject } from '../../../effects/reference.js'
import { canonicalJson, jsonEquals } from '../../../util/json.js'
import { getOrAdd } from '../../../util/maps.js'
import type { Scope, WatchEvent } from '../../ports.js'
import { allOf, formatSelector } from '../../selectors.js'
import { matchesQuery } from '../cache/store.js'
import type { Question } from '../view/trace.js'
import type { RecordedAnswer, RecordedWatch } from './recorded.js'

type Watched = { readonly connection?: Connection; readonly scope: Scope }

const watchId = ({ connection, scope }: Watched): string => `${connectionId(connection)} ${canonicalJson(scope)}`

/** A run may read thousands of objects, each with a watch or a question of its own, so both are indexed. */
const watchesById = new WeakMap<readonly RecordedWatch[], Map<string, RecordedWatch>>()
const answersBySubject = new WeakMap<RecordedWatch, Map<string, RecordedAnswer[]>>()

/** The very same watch is preferred, because two watches of one kind may have been at different versions. */
export function watchesFor(wanted: Watched, recorded: readonly RecordedWatch[]): readonly RecordedWatch[] {
  const byId = getOrAdd(
    watchesById,
    recorded,
    () => new Map(recorded.toReversed().map((each) => [watchId(each), each])),
  )
  const same = byId.get(watchId(wanted))
  if (same) return [same]
  const ofKind = recorded.filter(
    ({ connection, scope }) =>
      connectionId(connection) === connectionId(wanted.connection) &&
      scope.apiVersion === wanted.scope.apiVersion &&
      scope.kind === wanted.scope.kind,
  )
  return ofKind.filter(({ scope, failure }) => !failure && (wanted.scope.metadataOnly || !scope.metadataOnly))
}

/** The objects that a question to a watch is about. */
const regionOf = ({ namespace, fields, labels }: Scope, question: Question = {}): Question => ({
  namespace: question.namespace ?? namespace,
  name: question.name ?? fields?.['metadata.name'],
  selector: allOf(labels, question.selector),
  index: question.index,
})

const liesIn = ({ namespace, name, selector }: Question, object: RawObject): boolean =>
  matchesQuery({ namespace, selector }, object) && (name === undefined || name === object.metadata.name)

const requirementsOf = ({ selector }: Question): string[] =>
  (selector?.matchExpressions ?? []).map((requirement) => formatSelector({ matchExpressions: [requirement] }))

const contains = (outer: Question, inner: Question): boolean =>
  (outer.namespace === undefined || outer.namespace === inner.namespace) &&
  (outer.name === undefined || outer.name === inner.name) &&
  (outer.index === undefined || jsonEquals(outer.index, inner.index)) &&
  requirementsOf(outer).every((requirement) => requirementsOf(inner).includes(requirement))

const subjectOf = ({ name, index }: Question): string => name ?? index?.join('/') ?? ''

/** The answers that may contain the region: those about its name or index key, and those about neither. */
function answersAround(watch: RecordedWatch, { name, index }: Question): RecordedAnswer[] {
  const bySubject = getOrAdd(answersBySubject, watch, () => {
    const groups = new Map<string, RecordedAnswer[]>()
    for (const answer of watch.answers) getOrAdd(groups, subjectOf(answer), () => []).push(answer)
    return groups
  })
  return [...new Set([{ name }, { index }, {}].map(subjectOf))].flatMap((subject) => bySubject.get(subject) ?? [])
}

const objectsOf = (watches: readonly RecordedWatch[]): RawObject[] =>
  watches.flatMap(({ answers }) => answers.flatMap(({ found }) => found))

/** Returns the event that fills an informer with what the recording knows, if that has the kind. */
export function firstEvent(scope: Scope, watches: readonly RecordedWatch[]): WatchEvent | undefined {
  const [first] = watches
  if (first === undefined) return undefined
  if (first.failure) return { type: 'failed', failure: { code: 0, ...first.failure } }
  if (!first.resource) return { type: 'unserved' }
  const items = [...new Set(objectsOf(watches))]
    .filter((object) => liesIn(regionOf(scope), object))
    .map((object) =>
      scope.metadataOnly && watches.some((watch) => !watch.scope.metadataOnly)
        ? { apiVersion: object.apiVersion, kind: object.kind, metadata: object.metadata }
        : object,
    )
  return { type: 'listed', resource: first.resource, items, resourceVersion: '' }
}

/** Whether the whole cluster would have answered `asked` as the recorded objects alone did. */
export function isCertain(scope: Scope, asked: RecordedAnswer, watches: readonly RecordedWatch[]): boolean {
  if (asked.name !== undefined && asked.found.length > 0) return true
  const region = regionOf(scope, asked)
  // An index is known by its name. One that now sorts the recorded objects differently has changed its meaning.
  const agrees = ({ index, found }: RecordedAnswer) =>
    index === undefined || found.filter((object) => liesIn(region, object)).length === asked.found.length
  return watches.some((watch) =>
    answersAround(watch, region).some((answer) => contains(regionOf(watch.scope, answer), region) && agrees(answer)),
  )
}
