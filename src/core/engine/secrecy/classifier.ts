/** Compares a run with its stand-in runs, and records in the registry which values are public and which are secret. */
import { type Path, startsWith } from '../../../effects/change.js'
import { isDraft, isWrite, type SingleEffect, type WriteEffect } from '../../../effects/effect.js'
import { refOf } from '../../../effects/origin.js'
import type { RawObject } from '../../../effects/reference.js'
import { type Json, jsonEquals } from '../../../util/json.js'
import { contentOf, type Field, fieldsOf, idsDownTo, isIndependent } from '../../secrecy/fields.js'
import { SHORTEST_SOUGHT, spellingsOf } from '../../secrecy/messages.js'
import { appliedBy, withAliases } from '../execute/aliases.js'
import { changesIn, type Decision, locationWrittenBy, namesIn, touchedBy } from './decision.js'
import type { FieldRegistry } from './field-registry.js'
import { type Classification, locationOf, locationOfObject } from './hidden-values.js'
import { owns } from './ownership.js'
import { compared, type StandInRun } from './stand-in-runs.js'

const contentIn = (object: RawObject | undefined): Json | undefined => object && contentOf(withAliases(object))

/** Classifies the values of one run of one controller or webhook. */
export class Classifier {
  constructor(
    private readonly registry: FieldRegistry,
    private readonly writer: string,
    /** This is how values made from hidden inputs are classified. It is `public` if the run read none. */
    private readonly classification: Classification,
  ) {}

  /** Records as secret the object names that differ in the stand-in runs. It returns whether there was a new one. */
  classifyNames(real: Decision, standInRuns: readonly StandInRun[], secretData: readonly string[]): boolean {
    const { registry } = this
    const before = registry.revision
    const unmatchedInRuns = standInRuns.map(({ decision }) => decision?.unmatchedIn(real))
    const spellings = secretData.flatMap(spellingsOf).filter(({ length }) => length >= SHORTEST_SOUGHT)
    const [first] = standInRuns
    const unmatched = first?.decision ? real.unmatchedIn(first.decision) : new Map([['', real.effects]])
    for (const [action, effects] of unmatched) {
      for (const [at, effect] of effects.entries()) {
        const otherNames = unmatchedInRuns.map((byAction) => {
          const others = byAction?.get(action) ?? []
          const other = others[at] ?? others[0]
          return other ? namesIn(other) : []
        })
        for (const [part, name] of namesIn(effect).entries()) {
          const others = otherNames.map((names) => names[part])
          // If the stand-in runs agree with each other, they only took another branch, and the code chose the name.
          const varies = others[0] !== undefined && others[0] !== others[1]
          const quotes = spellings.some((spelling) => name.toLowerCase().includes(spelling.toLowerCase()))
          if (name !== '' && others[0] !== name && (varies || quotes)) registry.noteName(name, others)
        }
      }
    }
    return registry.revision !== before
  }

  /**
   * Classifies the values in the objects that the real run read. A value that the stand-in runs would write too is
   * public, and one that each of them would write differently is secret. This also covers values that the real run had
   * no need to write again.
   */
  classifyReadObjects(objects: Iterable<RawObject>, standInRuns: readonly StandInRun[]): void {
    const first = standInRuns[0]?.decision
    if (first === undefined) return
    const byLocation = new Map<string, RawObject[]>()
    for (const object of objects) {
      const locations = [
        locationOfObject(object),
        ...(object.metadata.generateName ? [locationOfObject(object, '')] : []),
      ]
      for (const location of locations) byLocation.set(location, [...(byLocation.get(location) ?? []), object])
    }
    for (const effect of first.effects) {
      const written = this.objectOf(effect)
      if (written === undefined) continue
      const others = compared(standInRuns, ({ decision }) =>
        contentIn(this.objectOf(first.counterpart(effect, decision))),
      )
      const location = written.metadata.name ? first.locationOf(refOf(written)) : locationOfObject(written)
      for (const object of byLocation.get(location) ?? [])
        this.classifyFields(object, fieldsOf(contentOf(object), others))
    }
    for (const location of first.locations) {
      const changes = first.changesAt(location)
      const others = compared(standInRuns, ({ decision }) => contentIn(decision?.resultAt(location)))
      for (const object of changes.length > 0 ? (byLocation.get(location) ?? []) : []) {
        const isTouched = touchedBy(changes, object)
        this.classifyFields(
          object,
          fieldsOf(contentOf(object), others).filter(({ path }) => isTouched(path)),
        )
      }
    }
  }

  /** Classifies each value that the effect writes, and returns those fields. */
  classifyWrite(effect: WriteEffect, real: Decision, standInRuns: readonly StandInRun[]): readonly Field[] {
    const location = locationWrittenBy(effect)
    const fields = 'object' in effect ? this.stated(effect, real, standInRuns) : this.changed(effect, real, standInRuns)
    for (const field of fields) this.note(location, field)
    return fields
  }

  /**
   * The server fills in defaults and spells values in its own way. Those are public unless they came from a secret one.
   */
  classifyStored(effect: WriteEffect, fields: readonly Field[], stored: RawObject): void {
    const { registry, writer } = this
    const location = locationOfObject(stored)
    if (location !== locationWrittenBy(effect)) for (const field of fields) this.note(location, field)
    const secret = fields.filter((field) => !this.isPublic(field))
    const secretIds = new Set(secret.map(({ id }) => id))
    const secretByValue = new Map(secret.toReversed().map((field) => [field.value, field]))
    const stated = new Set(fields.map(({ id }) => id))
    const isWritten = this.writtenBy(effect, stored)
    for (const field of fieldsOf(contentOf(stored))) {
      const known = registry.factOf(location, field)
      if (!isWritten(field.path) || (known && (stated.has(field.id) || known.classification === 'secret'))) continue
      const copied = typeof field.value === 'string' ? secretByValue.get(field.value) : undefined
      const respelt = idsDownTo(field).some((id) => secretIds.has(id))
      const classification = registry.wasHandled(stored) ? 'secret' : copied || respelt ? this.classification : 'public'
      registry.noteWritten(location, { ...field, others: copied?.others ?? [] }, classification, writer)
    }
  }

  isPublic(field: Field): boolean {
    return this.classification === 'public' || isIndependent(field)
  }

  /** The object that an effect states in full, or that its handler is known to write. */
  private objectOf(effect: SingleEffect | undefined): RawObject | undefined {
    if (effect?.type !== 'custom') return effect && 'object' in effect ? effect.object : undefined
    const declared = this.registry.secretWriters
      .get(this.writer)
      ?.writes.effects.find(({ name }) => name === effect.name)
    return declared?.objectWritten?.(effect.input)
  }

  private note(location: string, field: Field): void {
    this.registry.noteWritten(location, field, this.isPublic(field) ? 'public' : this.classification, this.writer)
  }

  private classifyFields(object: RawObject, fields: readonly Field[]): void {
    const location = locationOfObject(object)
    for (const field of fields) {
      const [first, ...rest] = field.others
      const varies = first !== undefined && rest.some((other) => other !== undefined && !jsonEquals(first, other))
      // A map key that the stand-in runs lack may be someone else's, so it is judged only if it is hidden already.
      const isOurs =
        !field.otherNames || this.registry.factOf(location, field)?.otherNames || !object.metadata.managedFields
      const isRenamed = field.otherNames?.[0] !== undefined
      if (isOurs && (varies || isRenamed || isIndependent(field))) this.note(location, field)
      else if (first !== undefined && isIndependent({ ...field, value: first }))
        this.registry.notePlain(location, field)
    }
  }

  private stated(
    effect: WriteEffect & { readonly object: RawObject },
    real: Decision,
    standInRuns: readonly StandInRun[],
  ): Field[] {
    const others = compared(standInRuns, ({ decision }) => contentIn(real.counterpart(effect, decision)?.object))
    return fieldsOf(contentIn(effect.object) ?? {}, others)
  }

  private changed(effect: WriteEffect, real: Decision, standInRuns: readonly StandInRun[]): Field[] {
    const location = locationOf(effect.target)
    const [changes, result] = [changesIn(effect), real.resultAt(location)]
    if (changes.length === 0) return []
    if (result === undefined) {
      if (this.classification !== 'public') this.registry.noteHandled(location)
      return []
    }
    const isTouched = touchedBy(changes, result)
    const others = compared(standInRuns, ({ decision }) => contentIn(decision?.resultAt(location)))
    return fieldsOf(contentIn(result) ?? {}, others).filter(({ path }) => isTouched(path))
  }

  private writtenBy(effect: WriteEffect, stored: RawObject): (path: Path) => boolean {
    if (effect.type === 'create') return () => true
    if (effect.type === 'apply') {
      const entry = appliedBy(stored, effect.fieldManager ?? this.writer, effect.subresource)
      return (path) => entry !== undefined && owns(entry, stored, path)
    }
    return touchedBy(isDraft(effect) ? effect.changes : [], stored)
  }
}

/** Whether the effect writes to this part of the object, such as its `status` or its labels. */
export function writesSection(effect: SingleEffect, object: RawObject, path: Path): boolean {
  if (!isWrite(effect) || ![locationOfObject(object), locationOfObject(object, '')].includes(locationWrittenBy(effect)))
    return false
  if ('object' in effect) return (path[0] === 'status') === (effect.type === 'apply' && effect.subresource === 'status')
  const section = path.slice(0, path[0] === 'metadata' ? 2 : 1)
  return changesIn(effect).some((change) => startsWith(change.path, section) || startsWith(section, change.path))
}
