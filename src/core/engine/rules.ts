/** Holds each run to what its controller declared, since the cache and the RBAC are made from that. */
import * as E from 'fp-ts/lib/Either.js'
import { SINGLE_EFFECTS } from '../../effects/codecs.js'
import { type Effect, flattenEffects, isWrite, type SingleEffect, type WriteEffect } from '../../effects/effect.js'
import { isJsonObject, jsonEquals } from '../../effects/json.js'
import { type Connection, connectionId, describeRef, inCluster, isSameKind } from '../../effects/reference.js'
import { decodeWith, describeFieldErrors } from '../codecs/field-errors.js'
import { anyConnection, anyKind, type Reads, type Verb, type WatchDeclaration } from '../definitions/declarations.js'
import type { Agent } from '../definitions/operator.js'
import type { Kind } from '../kinds/kind.js'
import type { LabelSelector } from '../selectors.js'
import { type CacheLimits, narrow } from './limits.js'

/** A mistake in a controller. Its message names the fix, and holds no values. */
export class RuleError extends Error {}

/** A controller, derived value or webhook, and what it declared. */
export type Declarer = { readonly name: string; readonly reads: Reads }

const reaches = (declared: Connection | undefined, connection: Connection | undefined): boolean =>
  declared === connection || declared === anyConnection || connectionId(declared) === connectionId(connection)

function spell(kind: string, connection: Connection | undefined): string {
  if (connection === undefined) return kind
  return `{ kind: ${kind}, connection: ${typeof connection === 'string' ? `'${connection}'` : 'anyConnection'} }`
}

const isOfKind = ({ kind: declared }: WatchDeclaration, kind: Kind): boolean =>
  declared !== anyKind &&
  declared.kind === kind.kind &&
  declared.apiVersion === kind.apiVersion &&
  (kind.metadataOnly || !declared.metadataOnly)

export type ReadWidth = { readonly namespace?: string; readonly name?: string; readonly selector?: LabelSelector }

const touches = (watch: WatchDeclaration, { namespace, name }: ReadWidth): boolean =>
  (!watch.namespace || !namespace || watch.namespace === namespace) &&
  (name === undefined ? !watch.byName : !watch.name || watch.name === name)

const encloses = (watch: WatchDeclaration, { namespace, name, selector }: ReadWidth): boolean =>
  (!watch.selector || jsonEquals(watch.selector, selector)) &&
  (!watch.namespace || watch.namespace === namespace) &&
  (!watch.name || watch.name === name)

/** Those that name the kind come before those of any kind. */
function watchesOf({ watches }: Reads, kind: Kind, connection: Connection | undefined): WatchDeclaration[] {
  const found = watches.filter((watch) => isOfKind(watch, kind) && reaches(watch.connection, connection))
  for (const watch of watches) if (watch.kind === anyKind && reaches(watch.connection, connection)) found.push(watch)
  return found
}

/** The one declaration that covers a whole read, or else all those that cover some of it. */
export function declarationsFor(
  { name: reader, reads }: Declarer,
  kind: Kind,
  connection: Connection | undefined,
  place: ReadWidth,
  limits?: CacheLimits,
): readonly WatchDeclaration[] {
  const ofKind = watchesOf(reads, kind, connection)
  const watched = limits ? ofKind.flatMap((watch) => narrow(watch, kind, limits)) : ofKind
  const touching = watched.filter((watch) => (watch.kind === anyKind || isOfKind(watch, kind)) && touches(watch, place))
  const whole = touching.length > 1 ? touching.find((watch) => encloses(watch, place)) : undefined
  if (touching.length > 0) return whole ? [whole] : touching

  const { namespace, name } = place
  const read =
    name === undefined
      ? `lists ${kind.kind}${namespace ? ` in namespace ${namespace}` : ''}${inCluster(connection)}`
      : `reads ${describeRef({ ...kind, namespace, name, connection })}`
  const fix = `Widen ${kind.kind} in its reads${limits ? ', or the watch namespaces or cache limits that it runs with' : ''}`
  throw new RuleError(
    ofKind.length > 0
      ? `${reader} ${read}, which lies outside what it watches. ${fix}.`
      : `${reader} ${read}, which it does not declare. Add ${spell(kind.kind, connection)} to its reads.`,
  )
}

export function requireDeclared(reader: string, declared: readonly { readonly name: string }[], name: string): void {
  if (declared.some((other) => other.name === name)) return
  throw new RuleError(`${reader} reads ${name}, which it does not declare. Add that to its reads.`)
}

const VERBS: Readonly<Record<WriteEffect['type'], Verb>> = {
  create: 'create',
  apply: 'apply',
  patch: 'patch',
  patchStatus: 'status',
  scale: 'scale',
  delete: 'delete',
  addFinalizer: 'finalizer',
  removeFinalizer: 'finalizer',
}

function requireWrite({ name, writes }: Agent, effect: WriteEffect): void {
  const { target } = effect
  const verb = effect.type === 'apply' && effect.subresource ? effect.subresource : VERBS[effect.type]
  const allowed = writes.kinds.some(
    ({ kind, connection, verbs }) =>
      verbs.includes(verb) && (kind === anyKind || isSameKind(kind, target)) && reaches(connection, target.connection),
  )
  if (allowed) return
  throw new RuleError(
    `${name} writes ${describeRef(target)} in a way that it does not declare. ` +
      `Add [${spell(target.kind, target.connection)}, '${verb}'] to its writes.`,
  )
}

const isEffectList = (value: unknown): value is readonly Effect[] =>
  Array.isArray(value) &&
  value.every((effect?: Effect) =>
    effect?.type === 'independently'
      ? effect.branches.every(isEffectList)
      : effect?.type !== undefined && Object.hasOwn(SINGLE_EFFECTS, effect.type),
  )

const ANY_OBJECT = { apiVersion: '', kind: '', metadata: { name: '' } }

/** JavaScript and `any` get past the types. What a new object holds is left for the server to judge. */
function requireWellFormed({ name }: Agent, effect: SingleEffect): void {
  const outline =
    'object' in effect && isJsonObject(effect.object?.metadata) ? { ...effect, object: ANY_OBJECT } : effect
  const decoded = decodeWith<unknown>(SINGLE_EFFECTS[effect.type], outline)
  if (E.isRight(decoded)) return
  throw new RuleError(`${name} returns a malformed ${effect.type} effect: ${describeFieldErrors(decoded.left)}.`)
}

export function refuseAsync(name: string, returned: unknown): void {
  if (!(returned instanceof Promise)) return
  // Left alone, its rejection would end the process.
  returned.catch(() => {})
  throw new RuleError(`${name} is async. It must return its result at once; use a loader to wait for I/O.`)
}

/** Checks all of a run's effects before the first is carried out. */
export function requireAllowed(controller: Agent, returned: unknown): readonly Effect[] {
  refuseAsync(controller.name, returned)
  if (!isEffectList(returned)) throw new RuleError(`${controller.name} must return a flat list of effects.`)
  for (const effect of flattenEffects(returned)) {
    requireWellFormed(controller, effect)
    if (isWrite(effect)) requireWrite(controller, effect)
    if (effect.type === 'custom' && !controller.writes.effects.some(({ name }) => name === effect.name)) {
      throw new RuleError(
        `${controller.name} returns ${effect.name}, which it does not declare. Add that to its writes.`,
      )
    }
  }
  return returned
}
