/** What a run saw, and where that was no longer true. */
import { clusterNameOf } from '../../adapters/simulator/universe.js'
import { anyKind, type Derived, withDerivedReads } from '../../core/definitions/declarations.js'
import type { Loader } from '../../core/definitions/loader.js'
import type { Kind } from '../../core/kinds/kind.js'
import { isTerminating } from '../../core/recipes/metadata.js'
import { toJson } from '../../effects/json.js'
import { refOf } from '../../effects/origin.js'
import { describeRef, inCluster, objectId, type RawObject } from '../../effects/reference.js'
import type { Run } from '../play/record.js'
import type { Look } from '../play/witness.js'
import type { Place } from '../suite.js'
import { type PastChange, subjectOf } from '../world.js'
import type { Secrecy } from './secrecy.js'
import { changedFields, showValue, someOf } from './words.js'

const isGet = ({ method }: Look): boolean => method === 'get' || method === 'tryGet'

function placeOf({ asked: [, address] }: Look): Partial<Place> {
  return typeof address === 'string' ? { name: address } : ((address ?? {}) as Partial<Place>)
}

function describeLook(look: Look, run: Run, isHidden: boolean): string[] {
  const { method, connection, answer } = look
  const read = look.asked[0] as Kind | Derived | Loader
  if (method === 'load' && 'name' in read) return [`${read.name} = ${showValue(toJson(answer), isHidden)}`]
  if (!('apiVersion' in read)) return []
  if (method === 'list' && Array.isArray(answer)) {
    return [`${answer.length || 'no'} ${read.kind}${answer.length === 1 ? '' : 's'}${inCluster(connection)}`]
  }
  const { namespace, name = '' } = placeOf(look)
  const ref = { apiVersion: read.apiVersion, kind: read.kind, namespace, name, connection }
  if (method !== 'get' || (answer !== undefined && objectId(ref) === objectId(run.key))) return []
  // A part may be undefined although its object exists.
  return answer !== undefined || look.asked[2] ? [describeRef(ref)] : [`no ${describeRef(ref)}`]
}

function wouldShow(look: Look, change: PastChange): boolean {
  const read = look.asked[0] as Kind | Derived | Loader
  const { kind, metadata } = subjectOf(change)
  if (!('apiVersion' in read)) {
    const watches = read.declares === 'derived' ? withDerivedReads(read.reads).flatMap((reads) => reads.watches) : []
    return watches.some((watch) => watch.kind !== anyKind && watch.kind.kind === kind)
  }
  const { namespace, name } = placeOf(look)
  return (
    read.kind === kind &&
    clusterNameOf(look.connection) === change.cluster &&
    (!namespace || !metadata.namespace || namespace === metadata.namespace) &&
    (!isGet(look) || name === metadata.name)
  )
}

function describeStale(
  name: string,
  seen: RawObject | undefined,
  real: RawObject | undefined,
  isHidden: boolean,
): string[] {
  if (!seen) return real ? [`${name} is missing from its cache`] : []
  const state = isTerminating(seen) ? ', being deleted' : ''
  if (!real) return [`its cache still has ${name}${state}, which is gone`]
  if (seen.metadata.uid !== real.metadata.uid) return [`its cache has an earlier ${name}${state}, not the present one`]
  const fields = changedFields(seen, real, isHidden).map(({ field, was, is }) => `${field} ${was} (really ${is})`)
  return fields.length > 0 ? [`its cache has ${name} with ${someOf(fields)}`] : []
}

function staleness(run: Run, history: readonly PastChange[], secrecy: Secrecy): string[] {
  const unseen = new Map<string, PastChange>()
  for (const [at, change] of history.slice(0, run.length).entries()) {
    const subject = subjectOf(change)
    if (at < (run.shown.get(subject.kind) ?? run.length) || !run.looks.some((look) => wouldShow(look, change))) continue
    const name = describeRef(refOf(subject, change.cluster))
    unseen.set(name, { ...change, before: (unseen.get(name) ?? change).before })
  }
  return [...unseen].flatMap(([name, { before, after }]) =>
    describeStale(
      name,
      before,
      after,
      [before, after].some((object) => object && secrecy.hidesObject(object)),
    ),
  )
}

export function describeSight(run: Run, history: readonly PastChange[], secrecy: Secrecy): string[] {
  const seen = new Set(run.looks.flatMap((look) => describeLook(look, run, secrecy.hides(run.controller))))
  return [
    ...(seen.size > 0 ? [`sees ${someOf([...seen], 5)}`] : []),
    ...staleness(run, history, secrecy).map((line) => `STALE: ${line}`),
  ]
}
