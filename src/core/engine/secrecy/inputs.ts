/** Finds the hidden values among the things that a run read, and replaces them with stand-ins. */
import * as E from 'fp-ts/lib/Either.js'
import type { RawObject } from '../../../effects/reference.js'
import { canonicalJson, fieldOf, isJsonArray, type Json, jsonEquals } from '../../../util/json.js'
import { distinctBy } from '../../../util/lists.js'
import { getOrAdd } from '../../../util/maps.js'
import type { Inspected } from '../../codecs/inspected.js'
import { replaced } from '../../secrecy/fields.js'
import { partsOf, spellingsOf, withoutQuotes, withoutSecrets, withoutTokens } from '../../secrecy/messages.js'
import { mapTexts, textsIn, withoutManagedFields } from '../../secrecy/redacted.js'
import { fromBase64, standInFor, type Variant, vocabularyOf } from '../../secrecy/stand-ins.js'
import { loadId } from '../cache/loader-cache.js'
import type { RecordedDerivation, RecordedLoad, RecordedReads } from '../rerun/recorded.js'
import type { LoadFallback } from '../rerun/rerun.js'
import { type DerivedTrace, isLookUp, type LoadTrace, type Trace } from '../view/trace.js'
import type { FieldRegistry } from './field-registry.js'
import { type HiddenValue, standInNameOf, standInOf } from './hidden-values.js'

const valueOfLoad = ({ answer }: LoadTrace): Json | undefined =>
  answer && E.isRight(answer) ? answer.right : undefined

const locationOfLoad = ({ loader, key }: LoadTrace): string => loadId(loader.name, key)

function lookedUp(load: LoadTrace): readonly RawObject[] {
  const items = isLookUp(load.loader) && fieldOf(valueOfLoad(load), 'items')
  return isJsonArray(items) ? (items as readonly RawObject[]) : []
}

export const objectsIn = ({ watches, loads }: Trace): RawObject[] => [
  ...[...watches.values()].flatMap(({ answers }) => answers.flatMap(({ found }) => found)),
  ...loads.flatMap(lookedUp),
]

/**
 * The last stand-in for each object in each variant. A recording stores an object once for as long as it is the same.
 */
const lastStandIns = new WeakMap<RawObject, RawObject[]>()

/** Makes the replacement for an object that has hidden fields. If it returns undefined, the object is left out. */
export type Replacer = (object: RawObject, hidden: readonly HiddenValue[]) => RawObject | undefined

export class Inputs {
  /** All the objects that the run read, also through derived values. */
  readonly objects = new Map<RawObject, readonly HiddenValue[]>()
  readonly hidden: HiddenValue[] = []
  /** Whether something is hidden that no field stands for: a name, a loader's value, or a forgotten computation. */
  hasOtherSecrets = false
  private readonly secretLoads: LoadTrace[] = []
  /** For each computation of a derived value, whether anything is hidden in what it was made from. */
  private readonly computations = new Map<DerivedTrace, boolean>()
  private readonly readWhole = new Set<RawObject>()
  private spellings?: string[]

  constructor(
    private readonly registry: FieldRegistry,
    private readonly trace: Trace,
    more: readonly RawObject[] = [],
  ) {
    this.scan(trace)
    for (const object of more) {
      this.readWhole.add(object)
      this.scanObject(object)
    }
  }

  get isPublic(): boolean {
    return this.hidden.length === 0 && !this.hasOtherSecrets
  }

  /** Whether all that is hidden lies in the bodies of objects whose metadata alone was read. */
  get isUnread(): boolean {
    const isRead = ([object, hidden]: [RawObject, readonly HiddenValue[]]): boolean =>
      hidden.some(({ path }) => path[0] === 'metadata' || this.readWhole.has(object))
    return !this.hasOtherSecrets && ![...this.objects].some(isRead)
  }

  /** The Secret data itself. */
  get secretData(): string[] {
    const fields = this.hidden.filter(({ isSecretData }) => isSecretData)
    return [
      ...fields.map(({ value, isBase64 }) => (isBase64 ? fromBase64(String(value)) : String(value))),
      ...this.secretLoads.flatMap((load) => textsIn(valueOfLoad(load))),
    ]
  }

  /** Removes from the message all Secret data, the values known to be made from it, and the texts in `more`. */
  scrub(message: string, more: readonly string[] = []): string {
    const spelt = (texts: readonly string[]): string[] =>
      texts.flatMap((text) => [...partsOf(text), ...this.registry.secretDataIn(text)]).flatMap(spellingsOf)
    const copies = this.hidden.filter(
      ({ classification, isSecretData }) => classification === 'secret' && !isSecretData,
    )
    this.spellings ??= spelt([...this.secretData, ...copies.flatMap(({ value }) => textsIn(value))])
    return withoutSecrets(message, [...this.spellings, ...spelt(more)])
  }

  /** Scrubs the failure of a load. The loader's key may have been made from Secret data that the run had read. */
  scrubLoad(message: string, load: LoadTrace | undefined): string {
    if (load?.isSecret) return withoutQuotes(this.scrub(message))
    return this.isPublic ? message : withoutTokens(this.scrub(message))
  }

  /** The value with a stand-in for each name in it that was made from Secret data. */
  renamed<Value>(value: Value, variant: Variant): Value {
    const { names } = this.registry
    if (names.size === 0) return value
    return mapTexts(value, (text, field) => (field === 'kind' ? text : (names.get(text)?.[variant] ?? text)))
  }

  withStandIns(object: RawObject, hidden: readonly HiddenValue[], variant: Variant): RawObject {
    const replacements = hidden.map((field) => ({
      path: field.path,
      value: standInOf(field, variant),
      name: standInNameOf(field, variant),
    }))
    const whole = withoutManagedFields(replaced(object, replacements))
    const standIn = { ...whole, metadata: this.renamed(whole.metadata, variant) }
    const last = getOrAdd(lastStandIns, object, (): RawObject[] => [])
    if (!jsonEquals(last[variant], standIn)) last[variant] = standIn
    return last[variant] ?? standIn
  }

  /**
   * Returns what the run read, with each object that has hidden fields replaced. By default those fields get stand-ins.
   */
  reads(variant: Variant, replace: Replacer = (...given) => this.withStandIns(...given, variant)): RecordedReads {
    const replacements = new Map<RawObject, RawObject | undefined>()
    for (const [object, hidden] of this.objects)
      replacements.set(object, hidden.length > 0 || this.hasSecretName(object) ? replace(object, hidden) : object)
    const objectsFor = (found: readonly RawObject[]): RawObject[] =>
      found.flatMap((object) => replacements.get(object) ?? [])

    const loadFor = (load: LoadTrace): RecordedLoad =>
      isLookUp(load.loader) && valueOfLoad(load)
        ? {
            loader: load.loader.name,
            key: this.renamed(load.key, variant),
            value: { items: objectsFor(lookedUp(load)) },
          }
        : this.loadFor(load, variant, load.isSecret)
    const derivationFor = (computed: DerivedTrace): RecordedDerivation => {
      const { name, reads, previous } = computed
      if (!this.computations.get(computed)) return { name, reads: {}, computed }
      return {
        name,
        reads: readsFor(reads),
        previous: typeof previous === 'object' ? derivationFor(previous) : previous,
      }
    }
    const readsFor = ({ watches, loads, derived, distrusted = new Map() }: Trace): RecordedReads => ({
      watches: [...watches.values()].map(({ connection, scope, state, resource, answers }) => ({
        connection,
        scope: this.renamed(scope, variant),
        resource: state.type === 'ready' ? resource : undefined,
        failure: state.type === 'failed' ? state.failure : undefined,
        answers: answers.map(({ found, ...question }) => ({
          ...this.renamed(question, variant),
          found: objectsFor(found),
        })),
      })),
      loads: loads.filter(({ answer }) => answer).map(loadFor),
      derived: [...derived].map(derivationFor),
      distrusted: [...distrusted].map(([kind, { reason, message }]) => ({ kind, reason, message })),
    })
    return readsFor(this.trace)
  }

  /** A key that differs from the real run's was made from Secret data, and so what was loaded with it is secret too. */
  fallback(variant: Variant): LoadFallback {
    return (loader, position) => {
      // A stand-in run from which an object was left out may go on to ask whether that object's name is free.
      if (isLookUp(loader)) return { loader: loader.name, key: null, value: { items: [] } }
      const loads = this.trace.loads.filter((load) => load.loader.name === loader.name && load.answer)
      const load = distinctBy(loads, ({ key }) => canonicalJson(key))[position]
      return load && !loader.request ? this.loadFor(load, variant, true, textsIn(load.key)) : undefined
    }
  }

  /** An entry that the stand-in runs did not load may have a key made from Secret data, so its value is secret. */
  noteLoadsMissingFrom(standInRuns: readonly { readonly trace: Trace }[]): void {
    const asked = [0, 1].map((at) => new Set(standInRuns[at]?.trace.loads.map(locationOfLoad)))
    for (const load of this.trace.loads)
      if (load.isSecret || !asked.every((locations) => locations.has(locationOfLoad(load)))) this.noteSecret(load)
  }

  private loadFor(load: LoadTrace, variant: Variant, isSecret: boolean, quoted: readonly string[] = []): RecordedLoad {
    const { loader, key, answer } = load
    if (answer && E.isLeft(answer)) {
      const message = this.scrubLoad(this.scrub(answer.left.message, quoted), load)
      return { loader: loader.name, key, failure: { reason: answer.left.reason, message } }
    }
    const value = valueOfLoad(load) ?? null
    if (!isSecret) return { loader: loader.name, key, value }
    const serial = this.noteSecret(load)
    const vocabulary = vocabularyOf('output' in loader ? (loader.output as Inspected) : undefined)
    return { loader: loader.name, key, value: standInFor(value, variant, serial, vocabulary) }
  }

  /** Notes the loaded value as secret, and returns the serial number of its stand-ins. */
  private noteSecret(load: LoadTrace): number {
    const field = { id: '', value: valueOfLoad(load) ?? null }
    return this.registry.note(locationOfLoad(load), field, 'secret').serial
  }

  private hasSecretName({ metadata }: RawObject): boolean {
    const { names } = this.registry
    if (names.size === 0) return false
    const { name, namespace = '', generateName = '', finalizers = [], ownerReferences = [] } = metadata
    return [name, namespace, generateName, ...finalizers, ...ownerReferences.map((owner) => owner.name)].some((each) =>
      names.has(each),
    )
  }

  /** Collects the hidden values in a trace, and returns whether it has any. */
  private scan(trace: Trace): boolean {
    const secretLoads = trace.loads.filter((load) => load.isSecret)
    this.secretLoads.push(...secretLoads)
    const objects = objectsIn(trace)
    for (const { isReadWhole, answers } of trace.watches.values())
      for (const object of isReadWhole ? answers.flatMap(({ found }) => found) : []) this.readWhole.add(object)
    const hasOtherSecrets = secretLoads.length > 0 || objects.some((object) => this.hasSecretName(object))
    this.hasOtherSecrets ||= hasOtherSecrets
    const inObjects = objects.map((object) => this.scanObject(object))
    const inDerived = [...trace.derived].map((computation) => this.scanDerived(computation))
    return hasOtherSecrets || inObjects.includes(true) || inDerived.includes(true)
  }

  private scanObject(object: RawObject): boolean {
    return (
      getOrAdd(this.objects, object, () => {
        const hidden = this.registry.hiddenIn(object)
        for (const field of hidden) this.hidden.push(field)
        return hidden
      }).length > 0
    )
  }

  private scanDerived(computation: DerivedTrace): boolean {
    return getOrAdd(this.computations, computation, () => {
      const { reads, previous, hasSecrets } = computation
      const isCarried = typeof previous === 'object' ? this.scanDerived(previous) : hasSecrets && !reads.hasSecrets
      this.hasOtherSecrets ||= isCarried && previous === 'unknown'
      return this.scan(reads) || isCarried
    })
  }
}
