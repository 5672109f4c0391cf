/** The server accepts a field whose feature gate is off, and a webhook may take one out. Only the reply shows that. */

import { type Change, childOf, formatPath, type Path, valueAt } from '../../../effects/change.js'
import { isDraft, type PatchEffect, type WriteEffect } from '../../../effects/effect.js'
import { toJsonPatch } from '../../../effects/json-patch.js'
import { isSecret } from '../../../effects/reference.js'
import type { Value } from '../../../util/fields.js'
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../../../util/json.js'
import { type EffectOutcome, stopped } from '../outcome.js'
import type { RunContext } from './run-context.js'
import { isOptionalInCondition } from './unknown-fields.js'

/** The paths of the values that were sent and not stored. The server also leaves out what is empty, which loses nothing. */
function missingValues(sent: Value, stored: Value, path: Path): Path[] {
  if (!sent || sent === stored) return []
  // Positions say nothing once a webhook has added an item.
  if (isJsonArray(sent) && isJsonArray(stored) && sent.length !== stored.length) return []
  const children = isJsonArray(sent) ? [...sent.entries()] : isJsonObject(sent) ? Object.entries(sent) : undefined
  if (children === undefined) return stored === undefined ? [path] : []
  return children.flatMap(([step, child]) => missingValues(child, childOf(stored, step), [...path, step]))
}

/** A position in the reply means the same item only if no webhook has changed the length of a list above it. */
const keepsPositions = ({ path }: Change, expected: Json, stored: Json): boolean =>
  path.every((step, depth) => {
    const [sent, kept] = [expected, stored].map((object) => valueAt(object, path.slice(0, depth)))
    return typeof step === 'string' || (isJsonArray(sent) && isJsonArray(kept) && sent.length === kept.length)
  })

function missingAfterDraft({ changes }: PatchEffect, base: Json, stored: JsonObject): Path[] {
  let expected: Json | undefined
  return changes.flatMap((change) => {
    const isChecked = (change.op === 'set' || change.op === 'insert') && change.path[1] !== 'managedFields'
    const missing = isChecked ? missingValues(change.value, valueAt(stored, change.path), change.path) : []
    if (missing.length === 0) return []
    expected ??= toJsonPatch(base, changes).result
    return keepsPositions(change, expected, stored) ? missing : []
  })
}

function missingAfter(effect: WriteEffect, base: Json, stored: JsonObject): Path[] {
  if (!('object' in effect)) return isDraft(effect) ? missingAfterDraft(effect, base, stored) : []
  const { metadata: _, status, ...content } = effect.object
  return missingValues(effect.type === 'apply' && effect.subresource ? { status } : content, stored, [])
}

const MOST_NAMED = 5

const CAUSES = 'A feature gate may be off, another field may rule it out, or a webhook took it out'

/**
 * A draft that lost a field has failed. A create or an apply is only warned of, since one manifest is often meant for
 * clusters with different features.
 */
export function reportDroppedFields(
  { env, owner }: RunContext,
  effect: WriteEffect,
  base: Json,
  stored: JsonObject,
): EffectOutcome | undefined {
  const { target } = effect
  const fields = missingAfter(effect, base, stored)
    .filter(([field]) => !(field === 'stringData' && isSecret(target)))
    .map(formatPath)
    .filter((field) => !isOptionalInCondition(field))
  if (fields.length === 0) return undefined
  // The key of a map may have been made from Secret data.
  const named = owner.scrub(effect, fields.slice(0, MOST_NAMED).join(', '))
  const message = `The server did not store ${named} of a ${target.kind}. ${CAUSES}`
  if (!('object' in effect)) return stopped('failed', 'FieldDropped', message)
  env.runtime.warnOnce(`${message}.`)
  return undefined
}
