/** Records, for each value in an object, whether it depends on Secret data. */

import { isSecret, type RawObject } from '../../../effects/reference.js'
import { type Json, jsonEquals } from '../../../util/json.js'
import type { Agent } from '../../definitions/operator.js'
import { contentOf, type Field, isScalar, OPEN_MAPS, visitFields } from '../../secrecy/fields.js'
import { OWNER_MARKS } from '../../secrecy/owner-marks.js'
import { textsIn } from '../../secrecy/redacted.js'
import { standInText, VARIANTS } from '../../secrecy/stand-ins.js'
import { setNewest } from '../runtime/lru.js'
import { type Clearance, Clearances } from './clearances.js'
import { type Classification, type Fact, type HiddenValue, isSecretDataIn, locationOfObject } from './hidden-values.js'
import { writersIn } from './writers.js'

/** The limits on what a long-running process remembers. A value that it has forgotten is unverified again. */
const MOST = { locations: 5000, fields: 100_000, values: 4, texts: 5000, plain: 50_000 }

/** Copies of a value are traced only from this length on, because shorter values turn up in other objects by chance. */
const SHORTEST_TRACED = 8

/** Kubernetes makes these from the Pod template of another object. */
const MADE_FROM_TEMPLATES = new Set(['Pod', 'ReplicaSet', 'ControllerRevision', 'Job'])

/** The parts of a Pod template in which a password may be written out. */
const FREE_TEXT = new Set<unknown>(['env', 'args', 'command', 'annotations'])

/** The id that a field of a Pod template has in a Pod, which all copies of the template have in common. */
const idInPod = (id: string): string => id.replace(/^.*\ntemplate(?=\n)/s, '')

/** The time and the generation at which a condition was set say nothing of what it was made from. */
const BOOKKEEPING = new Set<unknown>(['lastTransitionTime', 'observedGeneration'])

export class FieldRegistry {
  /** This rises whenever the set of hidden values changes. */
  revision = 0
  /** Whether any real run or stand-in run has asked for Secret data. */
  wereRead = false
  /** Whether an earlier run may have been judged without something that is known by now. */
  needsReview = false
  /**
   * The controllers whose unverified fields count as public, because the operator turned out to read no Secret data.
   */
  writersWithoutSecrets: ReadonlySet<string> = new Set()
  /** The names of objects and the keys of maps that were made from Secret data, each with its stand-ins. */
  readonly names = new Map<string, readonly (string | undefined)[]>()
  /** The locations that the handler of each effect wrote. Only a simulation can see them. */
  readonly handlerWrites = new WeakMap<object, string[]>()
  /** The values that each field has had, oldest first, by location and field id. */
  private readonly locations = new Map<string, Map<string, Fact[]>>()
  /** The locations that a handler or a webhook wrote while it had Secret data. */
  private readonly handled = new Map<string, true>()
  /** The longer secret values, by which the copies that Kubernetes makes of them are recognised. */
  private readonly texts = new Map<Json, Fact>()
  /**
   * For each id of a field in a Pod, the Pod templates that have held a hidden value there: their locations and ids.
   */
  private readonly templateFields = new Map<string, Map<string, string>>()
  /** Versions of objects in which nothing was hidden, since the last time that a value was found to be secret. */
  private clean = new WeakSet<object>()
  /**
   * Only a simulation keeps these: the locations that were read, and each controller's applies that met no Secret data.
   */
  private readonly simulated?: { readonly reads: Set<string>; readonly applies: Set<string> }
  /** The data of the Secrets that are known to exist, whether or not a run has read them. */
  private spellings: readonly string[] = []
  private readonly clearances: Clearances
  /** For each value that was made from Secret data, the pieces of that data which it holds verbatim. */
  private readonly embedded = new Map<string, readonly string[]>()
  /** The `image` and `replicas` fields that their controller is known to make without Secret data. */
  private readonly plain = new Map<string, true>()
  private foundLateSecret = false
  private hasCleared = false
  private serials = 0
  private readonly most: typeof MOST

  constructor(
    /** The controllers and webhooks that can meet Secret data, by field manager. */
    readonly secretWriters: Map<string, Agent>,
    forgets: boolean,
  ) {
    const all = Number.POSITIVE_INFINITY
    this.simulated = forgets ? undefined : { reads: new Set(), applies: new Set() }
    this.most = forgets ? MOST : { locations: all, fields: all, values: all, texts: all, plain: all }
    this.clearances = new Clearances(forgets)
  }

  knows(location: string): boolean {
    return this.locations.has(location) || this.handled.has(location)
  }

  /**
   * Whether the object was written by a handler or a webhook that had Secret data, and whose work cannot be run again.
   */
  wasHandled(object: RawObject): boolean {
    return this.handled.has(locationOfObject(object)) || this.handled.has(locationOfObject(object, ''))
  }

  factOf(location: string, { id, value }: Pick<Field, 'id' | 'value'>): Fact | undefined {
    return this.locations
      .get(location)
      ?.get(id)
      ?.findLast((fact) => jsonEquals(fact.value, value))
  }

  /** Records the classification of a value. It replaces any earlier classification of the same value. */
  note(
    location: string,
    field: Pick<Field, 'id' | 'value'> & Partial<Field>,
    classification: Classification,
    writers: readonly string[] = [],
  ): Fact {
    const { id, value } = field
    const otherNames = classification === 'public' ? undefined : field.otherNames
    const others = classification === 'public' ? [] : (field.others ?? [])
    const known = this.factOf(location, field)
    const fields = this.locations.get(location) ?? new Map<string, Fact[]>()
    setNewest(this.locations, location, fields, this.most.locations)
    const facts = fields.get(id) ?? []
    setNewest(fields, id, facts, this.most.fields)
    // The known record is replaced only if a run has made new stand-ins for the value.
    const addsNothing = others[0] === undefined || jsonEquals(known?.others as Json, others as Json)
    if (known?.classification === classification && addsNothing) return known

    const fact = { value, others, otherNames, classification, writers, serial: known?.serial ?? ++this.serials }
    const earlier = facts.filter((each) => each !== known)
    fields.set(id, [...earlier, fact].slice(-this.most.values))
    if (known?.classification !== classification) this.revision++
    this.needsReview ||=
      classification === 'unverified' || (known !== undefined && known.classification !== classification)
    if (classification === 'public') this.texts.delete(value)
    else this.sawHidden()
    return fact
  }

  /** Records the classification of a value that one of the operator's runs has made. */
  noteWritten(location: string, field: Field, classification: Classification, writer: string): void {
    this.foundLateSecret ||=
      classification === 'secret' && !this.factOf(location, field) && Boolean(this.simulated?.reads.has(location))
    this.needsReview ||= this.foundLateSecret
    const fact = this.note(location, field, classification, [writer])
    if (classification === 'public') {
      this.notePlain(location, field)
      return
    }
    this.noteInTemplate(location, field)
    if (field.otherNames?.[0] !== undefined) this.noteName(String(field.path.at(-1)), field.otherNames)
    const isLong = typeof field.value === 'string' && field.value.length >= SHORTEST_TRACED
    if (isLong && classification === 'secret') setNewest(this.texts, field.value, fact, this.most.texts)
  }

  /** Notes the Secret data that a written value holds, since an error about that value may quote the data alone. */
  noteEmbedded(value: Json, secretData: readonly string[]): void {
    for (const text of new Set(textsIn(value))) {
      const embedded = secretData.filter((source) => source !== text && source !== '' && text.includes(source))
      if (embedded.length > 0) setNewest(this.embedded, text, embedded, this.most.texts)
    }
  }

  /** The Secret data that is known to be within a text. */
  secretDataIn(text: string): readonly string[] {
    return [...this.embedded].flatMap(([value, secretData]) => (text.includes(value) ? secretData : []))
  }

  /** If a controller now makes an image or a size without Secret data, its earlier values count as public too. */
  notePlain(location: string, { path, id, value }: Field): void {
    const name = path.at(-1)
    if (name !== 'image' && !(name === 'replicas' && typeof value === 'number')) return
    if (!this.plain.has(location + id)) this.revision++
    setNewest(this.plain, location + id, true, this.most.plain)
  }

  noteName(name: string, others: readonly (string | undefined)[]): void {
    if (this.names.has(name)) return
    this.needsReview = true
    const serial = ++this.serials
    setNewest(
      this.names,
      name,
      VARIANTS.map((variant) => others[variant] ?? standInText(0, serial)),
      this.most.texts,
    )
    this.revision++
    this.sawHidden()
  }

  noteHandled(location: string): void {
    if (!this.handled.has(location)) this.revision++
    this.needsReview = true
    setNewest(this.handled, location, true, this.most.locations)
    this.sawHidden()
  }

  /** A plan may show the values that such an apply replaces, even if the run did not read them. */
  notePlainApply(location: string, writer: string): void {
    this.simulated?.applies.add(`${writer} ${location}`)
  }

  /** An unverified value that holds one of these stays hidden, even if today's code no longer reads that Secret. */
  noteSecretData(spellings: readonly string[]): void {
    this.spellings = spellings
    this.foundLateSecret ||= spellings.length > 0 && this.hasCleared
  }

  /** Makes the clearance's own fields public once each field that it needs is public or has a clearance too. */
  clear(key: string, clearance: Clearance): void {
    this.clearances.add(key, clearance)
    const clearances = new Set([clearance])
    // The loop also visits what it adds. Keys that read each other's objects are cleared together.
    for (const { needs } of clearances) {
      for (const field of needs) {
        const classification = this.factOf(field.location, field)?.classification
        if (classification === 'public') continue
        const other = classification === 'unverified' && this.clearances.of(field)
        if (!other) return
        clearances.add(other)
      }
    }
    const own = [...clearances].flatMap((each) => each.own)
    this.hasCleared = true
    if (own.some(({ value }) => this.quotesSecret(value))) return
    for (const field of own) {
      this.clearances.remove(field)
      if (this.factOf(field.location, field)?.classification === 'unverified')
        this.note(field.location, field, 'public')
    }
  }

  private quotesSecret(value: Json): boolean {
    return textsIn(value).some((text) => this.spellings.some((spelling) => text.includes(spelling)))
  }

  /** If a value that was read as public has turned out to be secret, all public values must be judged again. */
  forgetPublicAfterLateSecret(): void {
    if (!this.foundLateSecret) return
    this.foundLateSecret = false
    this.clearances.clear()
    this.plain.clear()
    for (const fields of this.locations.values())
      for (const [id, facts] of fields)
        fields.set(
          id,
          facts.filter(({ classification }) => classification !== 'public'),
        )
    this.sawHidden()
  }

  /** The values of an object that are known to be secret, which a server's message about it may quote. */
  secretsAt(location: string): Json[] {
    const facts = [...(this.locations.get(location)?.values() ?? [])].flat()
    return facts.filter(({ classification }) => classification === 'secret').map(({ value }) => value)
  }

  hiddenIn(object: RawObject): readonly HiddenValue[] {
    if (this.clean.has(object)) return []
    const location = locationOfObject(object)
    this.simulated?.reads.add(location)
    // An object with a generated name can be seen before the reply that tells its writer the name.
    const unnamed = object.metadata.generateName && locationOfObject(object, '')
    const writersOf = writersIn(this.secretWriters, object)
    const isFromTemplate =
      this.texts.size + this.templateFields.size > 0 &&
      MADE_FROM_TEMPLATES.has(object.kind) &&
      object.metadata.ownerReferences !== undefined
    if (
      !isSecret(object) &&
      !writersOf &&
      !isFromTemplate &&
      !this.knows(location) &&
      !(unnamed && this.knows(unnamed))
    )
      return []

    const hidden: HiddenValue[] = []
    visitFields(contentOf(object), [], (field) => {
      const isSecretData = isSecretDataIn(object, field)
      const known = this.factOf(location, field) ?? (unnamed ? this.factOf(unnamed, field) : undefined)
      const fact = isSecretData
        ? this.asSecretData(location, field, known)
        : (known ??
          (isFromTemplate ? (this.texts.get(field.value) ?? this.factInTemplates(object, field)) : undefined) ??
          this.classifyUnknown(location, object, writersOf?.(field.path) ?? [], field))
      if (fact === undefined || fact.classification === 'public' || this.isCleared(location, field, fact)) return true
      hidden.push({
        ...fact,
        path: field.path,
        id: field.id,
        isSecretData,
        isBase64: isSecretData && field.path[0] === 'data',
      })
      return false
    })
    if (hidden.length === 0) this.clean.add(object)
    return hidden
  }

  private noteInTemplate(location: string, { id }: Field): void {
    if (idInPod(id) === id) return
    const templates = this.templateFields.get(idInPod(id)) ?? new Map<string, string>()
    setNewest(templates, location, id, this.most.locations)
    setNewest(this.templateFields, idInPod(id), templates, this.most.texts)
  }

  /** A short value is only taken for a copy if a Pod template in the same namespace has it hidden in the same field. */
  private factInTemplates({ metadata }: RawObject, field: Field): Fact | undefined {
    for (const [location, id] of this.templateFields.get(idInPod(field.id)) ?? []) {
      const fact = location.includes(`|${metadata.namespace}|`) && this.factOf(location, { id, value: field.value })
      if (fact && fact.classification !== 'public' && !this.isCleared(location, { ...field, id }, fact)) return fact
    }
    return undefined
  }

  private isCleared(location: string, { path, id, value }: Field, { classification, writers }: Fact): boolean {
    const clears = (writer: string): boolean =>
      this.writersWithoutSecrets.has(writer) ||
      (path[0] !== 'status' && Boolean(this.simulated?.applies.has(`${writer} ${location}`)))
    return (
      classification === 'unverified' &&
      (writers.some(clears) || this.plain.has(location + id)) &&
      !this.quotesSecret(value)
    )
  }

  /** A Secret's data is secret even where the code that wrote it has it as a constant. */
  private asSecretData(location: string, field: Field, known: Fact | undefined): Fact {
    return known?.classification === 'secret' ? known : this.note(location, field, 'secret')
  }

  /** Classifies a value that no run of this process has accounted for. */
  private classifyUnknown(
    location: string,
    object: RawObject,
    writers: readonly string[],
    field: Field,
  ): Fact | undefined {
    const { path, id, value } = field
    if (!isScalar(value) || BOOKKEEPING.has(path.at(-1))) return undefined
    // A Secret's type is one of a few fixed words, and `kubectl get secrets` lists it.
    if (isSecret(object) && path[0] === 'type') return undefined
    if (isSecret(object) && path[1] === 'annotations' && OWNER_MARKS.has(path[2])) return undefined
    const earlier = this.locations.get(location)?.get(id) ?? []
    if (this.wasHandled(object)) return this.note(location, field, 'secret')
    if (writers.length === 0) {
      return earlier.some(({ classification }) => classification === 'secret')
        ? this.note(location, field, 'secret')
        : undefined
    }
    const isNewKey = OPEN_MAPS.has(path.at(-2)) && earlier.every(({ otherNames }) => otherNames)
    const otherNames = isNewKey ? [] : undefined
    const fact = this.note(location, { ...field, otherNames }, 'unverified', writers)
    const isHandedOn = path.includes('template') && path.some((step) => FREE_TEXT.has(step))
    if (isHandedOn) this.noteInTemplate(location, field)
    if (isHandedOn && typeof value === 'string' && value.length >= SHORTEST_TRACED)
      setNewest(this.texts, value, fact, this.most.texts)
    return fact
  }

  private sawHidden(): void {
    this.clean = new WeakSet()
  }
}
