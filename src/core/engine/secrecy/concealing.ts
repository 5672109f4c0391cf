/** Replaces the hidden values in objects and effects by `(redacted)`. */

import type { Change } from '../../../effects/change.js'
import type { SingleEffect } from '../../../effects/effect.js'
import { isSecret, type RawObject } from '../../../effects/reference.js'
import type { Json } from '../../../util/json-types.js'
import { contentOf, type Field, fieldsOf, type Replacement, replaced } from '../../secrecy/fields.js'
import { SHORTEST_SOUGHT } from '../../secrecy/messages.js'
import { marked, REDACTED, textsIn } from '../../secrecy/redacted.js'
import { fromBase64 } from '../../secrecy/stand-ins.js'

/** Hidden names are numbered, since two fields of one map cannot have the same. */
export const redactions = (fields: readonly Pick<Field, 'path' | 'otherNames'>[]): Replacement[] => {
  let count = 0
  const nextName = (): string => (count++ === 0 ? REDACTED : `(redacted ${count})`)
  return fields.map(({ path, otherNames }) => ({ path, value: REDACTED, name: otherNames && nextName() }))
}

export const dataIn = ({ data, stringData }: RawObject): ReadonlySet<string> =>
  new Set([...textsIn(data).map(fromBase64), ...textsIn(stringData)])

/**
 * Whether the field is one that is never shown of a Secret: its data, a field that repeats the data, or an annotation.
 */
export const isInSecret = ({ path: [section, part], value }: Field, data: ReadonlySet<string>): boolean =>
  section === 'data' ||
  section === 'stringData' ||
  (section === 'metadata' && part === 'annotations') ||
  (typeof value === 'string' && value.length >= SHORTEST_SOUGHT && data.has(value))

export type Hides = (field: Field) => boolean

export const concealed = <Value extends Json>(value: Value, others: Field['others'], hides: Hides): Value =>
  replaced(value, redactions(fieldsOf(value, others).filter(hides)))

export function concealedObject(
  object: RawObject,
  others: readonly (RawObject | undefined)[],
  hides: Hides,
): RawObject {
  const hidden = fieldsOf(
    contentOf(object),
    others.map((other) => other && contentOf(other)),
  ).filter(hides)
  return hidden.length > 0 ? marked(replaced(object, redactions(hidden))) : object
}

export function concealedChange(change: Change, others: Field['others'], hides: Hides): Change {
  if (!('value' in change)) return change
  const value = concealed(change.value, others, (field) => hides({ ...field, path: [...change.path, ...field.path] }))
  return { ...change, value }
}

/** Hides the data in a write to a Secret, or those of its values that `only` picks. */
export function withoutSecretData(effect: SingleEffect, only: Hides = () => true): SingleEffect {
  if (!('target' in effect) || !isSecret(effect.target)) return effect
  const data = 'object' in effect ? dataIn(effect.object) : new Set<string>()
  const hides: Hides = (field) => isInSecret(field, data) && only(field)
  if ('object' in effect) return { ...effect, object: concealedObject(effect.object, [], hides) }
  return 'changes' in effect
    ? { ...effect, changes: effect.changes.map((change) => concealedChange(change, [], hides)) }
    : effect
}
