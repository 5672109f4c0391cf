/**
 * Knows which values depend on Secret data. A reconciler is pure, so it can be run again with stand-ins for that data,
 * and what comes out the same does not depend on it. The field registry carries the result from the writer of an object
 * to its readers.
 */
import type { CustomEffect } from '../../../effects/effect.js'
import { isSecret, type RawObject } from '../../../effects/reference.js'
import { getOrAdd } from '../../../util/maps.js'
import type { Loader } from '../../definitions/loader.js'
import type { Operator } from '../../definitions/operator.js'
import { contentOf, type Field, fieldsOf } from '../../secrecy/fields.js'
import { partsOf, SHORTEST_SOUGHT, spellingsOf, withoutNames, withoutSecrets } from '../../secrecy/messages.js'
import { textsIn } from '../../secrecy/redacted.js'
import { fromBase64 } from '../../secrecy/stand-ins.js'
import { loadId } from '../cache/loader-cache.js'
import type { FailureFilter } from '../view/observation.js'
import { Trace } from '../view/trace.js'
import type { RunFacts } from './analysis.js'
import { dataIn, isInSecret } from './concealing.js'
import { FieldRegistry } from './field-registry.js'
import { locationOfObject } from './hidden-values.js'
import { Inputs } from './inputs.js'
import { LazyAnalysis } from './lazy-analysis.js'
import { PendingRuns } from './pending-runs.js'
import { writesSecret } from './redact.js'
import { mayMeetSecrets, secretWritersOf } from './writers.js'

/** Each pass carries what is known one step further back, from a writer to the readers that ran before it. */
const MOST_PASSES = 12

export type HiddenField = Pick<Field, 'path' | 'value' | 'otherNames'>

export class Secrets implements FailureFilter {
  /** Whether the engine must keep what each run reads. */
  readonly needsTraces: boolean
  private readonly registry: FieldRegistry
  private readonly pending: PendingRuns
  private readonly isOff: boolean
  private wereWritten = false

  /**
   * With `keepsRuns`, nothing is analysed until output is made, and nothing is forgotten. With `isOff`, nothing is
   * analysed or hidden at all, which is only for a simulation whose steps nobody will see.
   */
  constructor(operator: Operator, { keepsRuns = false, isOff = false } = {}) {
    this.isOff = isOff
    this.needsTraces = !isOff && mayMeetSecrets(operator)
    this.registry = new FieldRegistry(isOff ? new Map() : secretWritersOf(operator), !keepsRuns)
    this.pending = new PendingRuns(keepsRuns)
  }

  /** Whether a value that the operator wrote in an earlier process could have been made from Secret data. */
  get mayHaveCopied(): boolean {
    return this.registry.secretWriters.size > 0
  }

  /** Whether any run has asked for Secret data, or has written a Secret. */
  get wereMet(): boolean {
    return this.registry.wereRead || this.wereWritten
  }

  /**
   * Called after each decision. It returns undefined if the run cannot have met Secret data and is not to be recorded.
   */
  begin(
    facts: Omit<RunFacts, 'trace'> & { readonly trace: Trace | undefined },
    isRecorded = false,
  ): LazyAnalysis | undefined {
    if (this.isOff) return undefined
    this.registry.wereRead ||= Boolean(facts.trace?.hasSecrets || facts.reviewed?.some(isSecret))
    this.wereWritten ||= writesSecret(facts.effects)
    if (!this.wereMet && !isRecorded && !this.mayHaveCopied) return undefined
    const run = new LazyAnalysis(this.registry, { ...facts, trace: facts.trace ?? new Trace() }, this.pending)
    if (this.pending.keepsRuns || this.registry.secretWriters.has(run.writer)) this.pending.add(run)
    // A run that leaves a note is analysed now. Otherwise each run of the key would keep the one before it in memory.
    if (!this.pending.keepsRuns && facts.kept !== undefined) run.analyse()
    return run
  }

  scrub(message: string, trace: Trace): string {
    if (!this.wereMet && !this.mayHaveCopied && !trace.hasSecrets) return message
    this.pending.catchUp()
    return new Inputs(this.registry, trace).scrubLoad(message, trace.loads.at(-1))
  }

  areIn(trace: Trace): boolean {
    this.pending.catchUp()
    return !new Inputs(this.registry, trace).isPublic
  }

  /** Analyses all runs again until later runs show nothing new. `objects` are all those of the clusters. */
  review(objects: readonly RawObject[]): void {
    const {
      registry,
      pending: { runs },
    } = this
    const data = objects.filter(isSecret).flatMap((secret) => textsIn(secret.data).map(fromBase64))
    registry.noteSecretData(data.flatMap(spellingsOf).filter(({ length }) => length >= SHORTEST_SOUGHT))
    // An unverified value in a Pod template must be known before any object that was made from that template is read.
    for (const object of objects) registry.hiddenIn(object)
    this.pending.catchUp()
    // Only now, when all keys have run, is it known that the operator has no use for any Secret.
    if (!registry.wereRead) registry.writersWithoutSecrets = new Set(runs.map(({ writer }) => writer))
    for (let pass = 0; registry.needsReview && pass < MOST_PASSES; pass++) {
      registry.forgetPublicAfterLateSecret()
      const { revision } = registry
      for (const run of runs) run.analyse()
      if (registry.revision === revision) return
    }
  }

  /** Records an object that a handler wrote. Only a simulation can see that. */
  sawHandlerWrite(effect: CustomEffect, object: RawObject): void {
    // The effect's run may already have been analysed for the sake of an Event, and must then be analysed again.
    this.registry.needsReview ||= this.wereMet
    getOrAdd(this.registry.handlerWrites, effect, (): string[] => []).push(locationOfObject(object))
  }

  hidesLoad(loader: Loader, key: unknown): boolean {
    return loader.secret || this.registry.knows(loadId(loader.name, loader.cacheKey(key)))
  }

  /** The fields of an object that must not be shown. */
  hiddenIn(object: RawObject): readonly HiddenField[] {
    const hidden = this.registry.hiddenIn(object)
    if (!isSecret(object)) return hidden
    const [ids, data] = [new Set(hidden.map(({ id }) => id)), dataIn(object)]
    return [...hidden, ...fieldsOf(contentOf(object)).filter((field) => isInSecret(field, data) && !ids.has(field.id))]
  }

  /** Removes the hidden values of these objects from a text that Reckon did not write. */
  withoutValuesOf(objects: readonly RawObject[], text: string): string {
    const texts = objects.flatMap((object) =>
      this.registry
        .hiddenIn(object)
        .flatMap(({ value, isSecretData, isBase64 }) =>
          isSecretData
            ? partsOf(isBase64 ? fromBase64(String(value)) : String(value))
            : textsIn(value).flatMap((each) => [...partsOf(each), ...this.registry.secretDataIn(each)]),
        ),
    )
    return this.withoutNames(withoutSecrets(text, [...new Set(texts)].flatMap(spellingsOf)))
  }

  withoutNames<Value>(value: Value): Value {
    return withoutNames(value, this.registry.names)
  }
}
