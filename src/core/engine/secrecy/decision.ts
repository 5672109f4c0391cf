/** Pairs each effect of the real run with the same effect in the stand-in runs. */

import * as E from 'fp-ts/lib/Either.js'
import { type Change, keyOfItem, type Path, valueAt } from '../../../effects/change.js'
import { type Effect, flattenEffects, isDraft, isWrite, type SingleEffect } from '../../../effects/effect.js'
import { toJsonPatch } from '../../../effects/json-patch.js'
import { PathTree } from '../../../effects/path-tree.js'
import { kindId, type ObjectRef, type RawObject } from '../../../effects/reference.js'
import { isJsonArray, type Json } from '../../../util/json.js'
import { getOrAdd } from '../../../util/maps.js'
import { locationOf, locationOfObject } from './hidden-values.js'

/** Describes what an effect does, without the name of its object. */
function actionOf(effect: SingleEffect): string {
  if (effect.type === 'custom') return `custom ${effect.name}`
  if (!('target' in effect)) return effect.type
  const { type, target } = effect
  return `${type} ${type === 'apply' ? effect.subresource : ''} ${kindId(target)}`
}

/** The names in an effect. Two effects with the same action list their names in the same order. */
export function namesIn(effect: SingleEffect): string[] {
  if (!isWrite(effect)) return []
  const { namespace = '', name } = effect.target
  const generateName = 'object' in effect ? effect.object.metadata.generateName : undefined
  return [namespace, name, generateName ?? '', 'finalizer' in effect ? effect.finalizer : '']
}

export const locationWrittenBy = (effect: SingleEffect & { readonly target: ObjectRef }): string =>
  'object' in effect ? locationOfObject(effect.object) : locationOf(effect.target)

export const changesIn = (effect: SingleEffect): readonly Change[] => {
  if (effect.type === 'scale') return [{ op: 'set', path: ['spec', 'replicas'], value: effect.replicas }]
  return isDraft(effect) ? effect.changes : []
}

/** Returns where a change put its value. A change that shifts a list's items touches the whole list. */
export function pathOf(change: Change, result: Json | undefined): Path {
  const { op, path } = change
  if (!('key' in change)) return op !== 'set' && typeof path.at(-1) === 'number' ? path.slice(0, -1) : path
  const list = valueAt(result, path)
  return [...path, isJsonArray(list) ? list.findIndex((item) => keyOfItem(item) === change.key) : -1]
}

/** Applies the changes, or returns undefined if they do not fit the object. */
export const patched = (base: Json, changes: readonly Change[]): RawObject | undefined =>
  E.getOrElseW(() => undefined)(E.tryCatch(() => toJsonPatch(base, changes).result as RawObject, String))

/** Tells whether a path lies at, above or below one that the changes have written in `result`. */
export function touchedBy(changes: readonly Change[], result: Json | undefined): (path: Path) => boolean {
  const touched = new PathTree<Change>()
  for (const change of changes) touched.add(pathOf(change, result), change)
  return (path) => !touched.overlapping(path).next().done
}

/** The effects of one run, and the objects on which it decided. */
export class Decision {
  readonly effects: readonly SingleEffect[]
  /** Each effect under an id that its counterpart in another run has too. */
  readonly byId = new Map<string, SingleEffect>()
  private readonly ids = new Map<SingleEffect, string>()
  private readonly changes = new Map<string, Change[]>()
  private readonly bases = new Map<string, RawObject>()
  private readonly results = new Map<string, RawObject | undefined>()

  /** `realName` turns the stand-in for a name back into that name. */
  constructor(
    effects: readonly Effect[],
    objects: Iterable<RawObject>,
    private readonly realName: (name: string) => string = (name) => name,
  ) {
    this.effects = flattenEffects(effects)
    const counts = new Map<string, number>()
    for (const effect of this.effects) {
      const subject = [actionOf(effect), ...namesIn(effect).map(realName)].join(' ')
      counts.set(subject, (counts.get(subject) ?? 0) + 1)
      const id = `${subject} ${counts.get(subject)}`
      this.byId.set(id, effect)
      this.ids.set(effect, id)
      if (isWrite(effect)) getOrAdd(this.changes, this.locationOf(effect.target), () => []).push(...changesIn(effect))
    }
    for (const object of objects) {
      const location = this.locationOf({ ...object, ...object.metadata })
      // A whole object says more than its metadata alone.
      if (Object.keys(object).length >= Object.keys(this.bases.get(location) ?? {}).length)
        this.bases.set(location, object)
    }
  }

  /** The locations of the objects that the run writes, by their real names. */
  get locations(): string[] {
    return [...this.changes.keys()]
  }

  locationOf(ref: ObjectRef): string {
    return locationOf({
      ...ref,
      name: this.realName(ref.name),
      namespace: ref.namespace && this.realName(ref.namespace),
    })
  }

  changesAt(location: string): readonly Change[] {
    return this.changes.get(location) ?? []
  }

  /** The effect of `other` that does the same to the same object. */
  counterpart<Each extends SingleEffect>(effect: Each, other: Decision | undefined): Each | undefined {
    return other?.byId.get(this.ids.get(effect) ?? '') as Each | undefined
  }

  /** Runs are compared by the resulting object, because a draft leaves out fields that already have their value. */
  resultAt(location: string): RawObject | undefined {
    return getOrAdd(this.results, location, () =>
      patched(this.bases.get(location) ?? { metadata: {} }, this.changesAt(location)),
    )
  }

  /** The effects for which `other` has no counterpart, by action. */
  unmatchedIn(other: Decision): Map<string, SingleEffect[]> {
    const unmatched = new Map<string, SingleEffect[]>()
    for (const [id, effect] of this.byId)
      if (!other.byId.has(id)) getOrAdd(unmatched, actionOf(effect), () => []).push(effect)
    return unmatched
  }
}
