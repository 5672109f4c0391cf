/** Keeps Secret data out of what is shown. References and field paths stay. */
import type { Change } from '../../effects/change.js'
import { type Effect, flattenEffects, type SingleEffect } from '../../effects/effect.js'
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../effects/json.js'
import { isSecret, type RawObject } from '../../effects/reference.js'
import type { Explained, ReadSummary, Step } from './step.js'

export const REDACTED = '(redacted)'

/** The annotation on an object that has lost values, and so must never be loaded as if it were whole. */
export const REDACTED_MARK = 'kube-reckon/redacted'

export function redactValue(value: Json): Json {
  if (isJsonArray(value)) return value.map(redactValue)
  return isJsonObject(value) ? redactFields(value) : REDACTED
}

const redactFields = (fields: JsonObject = {}): JsonObject =>
  Object.fromEntries(
    Object.entries(fields).flatMap(([field, value]) => (value === undefined ? [] : [[field, redactValue(value)]])),
  )

/** Every value but the object's identity and what the server assigned. */
export function redactObject({ apiVersion, kind, metadata, ...body }: RawObject): RawObject {
  const blank = (map: Readonly<Record<string, string>> = {}) =>
    Object.fromEntries(Object.keys(map).map((key) => [key, REDACTED]))
  const labels = metadata.labels && { labels: blank(metadata.labels) }
  const annotations = { ...blank(metadata.annotations), [REDACTED_MARK]: 'true' }
  // Managed fields hold the keys of list items, which are values.
  const { managedFields, ...kept } = metadata
  return { apiVersion, kind, metadata: { ...kept, ...labels, annotations }, ...redactFields(body) }
}

const redactChange = (change: Change): Change =>
  'value' in change ? { ...change, value: redactValue(change.value) } : change

const holdsSecret = (effect: Effect, sensitive: boolean): boolean =>
  sensitive || ('target' in effect && effect.type !== 'emitEvent' && isSecret(effect.target))

function redactSingle(effect: SingleEffect, sensitive: boolean): SingleEffect {
  if (!holdsSecret(effect, sensitive)) return effect
  if ('object' in effect) return { ...effect, object: redactObject(effect.object) }
  if ('message' in effect) return { ...effect, message: REDACTED }
  if (effect.type === 'custom') {
    const changes = effect.changes.map((change) => ({ ...change, key: redactValue(change.key) }))
    return { ...effect, input: redactValue(effect.input), changes }
  }
  return 'changes' in effect ? { ...effect, changes: effect.changes.map(redactChange) } : effect
}

/** A write to a Secret is redacted even when its run is not `sensitive`. */
export const redactEffect = (effect: Effect, sensitive: boolean): Effect =>
  effect.type === 'independently'
    ? { ...effect, branches: effect.branches.map((branch) => branch.map((inner) => redactEffect(inner, sensitive))) }
    : redactSingle(effect, sensitive)

function redactOutcome<Outcome extends { readonly type: string } & Partial<Explained>>(
  outcome: Outcome,
  hide: boolean,
): Outcome {
  return hide && outcome.safeMessage !== undefined
    ? { ...outcome, message: outcome.safeMessage, stack: undefined }
    : outcome
}

function redactRead(read: ReadSummary): ReadSummary {
  if (read.type === 'load') return { ...read, key: redactValue(read.key) }
  return read.type === 'list' ? { ...read, selector: undefined, index: read.index && [read.index[0], REDACTED] } : read
}

/** A step that is safe to log, print or store. */
export function redactStep<Shown extends Step>(step: Shown): Shown {
  const { sensitive } = step
  if (!sensitive && !step.inputs && !flattenEffects(step.effects).some((effect) => holdsSecret(effect, false)))
    return step
  const hidesOutcome =
    sensitive || step.results.some(({ effect, outcome }) => outcome.type === 'failed' && holdsSecret(effect, false))
  return {
    ...step,
    ...(step.inputs && { inputs: undefined }),
    reads: sensitive ? step.reads.map(redactRead) : step.reads,
    effects: step.effects.map((effect) => redactEffect(effect, sensitive)),
    results: step.results.map(({ effect, outcome }) => ({
      effect: redactSingle(effect, sensitive),
      outcome: redactOutcome(outcome, holdsSecret(effect, sensitive)),
    })),
    outcome: redactOutcome(step.outcome, hidesOutcome),
  }
}
