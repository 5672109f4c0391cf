/** The server accepts a field whose feature gate is off, and a webhook may take one out. Only the reply shows that. */

import { childOf, formatPath, type Path, valueAt } from '../../../effects/change.js'
import type { WriteEffect } from '../../../effects/effect.js'
import { isSecret } from '../../../effects/reference.js'
import type { Value } from '../../../util/fields.js'
import { isJsonArray, isJsonObject, type JsonObject } from '../../../util/json.js'
import { type EffectOutcome, stopped } from '../outcome.js'
import type { Runtime } from '../runtime/runtime.js'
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

function missingAfter(effect: WriteEffect, stored: JsonObject): Path[] {
  if ('object' in effect) {
    const { metadata: _, status, ...content } = effect.object
    return missingValues(effect.type === 'apply' && effect.subresource ? { status } : content, stored, [])
  }
  return ('changes' in effect ? effect.changes : []).flatMap((change) =>
    change.op === 'set' && change.path[1] !== 'managedFields'
      ? missingValues(change.value, valueAt(stored, change.path), change.path)
      : [],
  )
}

const MOST_NAMED = 5

/**
 * A draft that lost a field has failed. A create or an apply is only warned of, since one manifest is often meant for
 * clusters with different features.
 */
export function reportDroppedFields(
  runtime: Runtime,
  effect: WriteEffect,
  stored: JsonObject,
): EffectOutcome | undefined {
  const { target } = effect
  const fields = missingAfter(effect, stored)
    .filter(([field]) => !(field === 'stringData' && isSecret(target)))
    .map(formatPath)
    .filter((field) => !isOptionalInCondition(field))
  if (fields.length === 0) return undefined
  const named = fields.slice(0, MOST_NAMED).join(', ')
  const message = `The server did not store ${named} of a ${target.kind}. A feature gate may be off, or a webhook took it out`
  if (!('object' in effect)) return stopped('failed', 'FieldDropped', message)
  runtime.warnOnce(`${message}.`)
  return undefined
}
