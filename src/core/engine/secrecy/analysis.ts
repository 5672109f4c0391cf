/** One run of a reconciler or a webhook, and which of the values that it handled depend on Secret data. */
import {
  type Effect,
  type EventEffect,
  isDraft,
  isWrite,
  mapEffects,
  type SingleEffect,
  type WriteEffect,
} from '../../../effects/effect.js'
import { isSecret, type RawObject } from '../../../effects/reference.js'
import { type Json, jsonEquals } from '../../../util/json.js'
import type { Controller, EffectFailure } from '../../definitions/controller.js'
import { type Field, replaced } from '../../secrecy/fields.js'
import { partsOf, plainWords, withoutNames, withoutTokens } from '../../secrecy/messages.js'
import { REDACTED, textsIn } from '../../secrecy/redacted.js'
import { standInFor, VARIANTS, type Variant } from '../../secrecy/stand-ins.js'
import type { CacheLimits } from '../cache-limits.js'
import type { RunArguments } from '../execute/decide.js'
import { describeFailures, type EffectResult, type StepOutcome } from '../outcome.js'
import type { Disclosure, RunRecord, Step } from '../step.js'
import type { Trace } from '../view/trace.js'
import { Classifier } from './classifier.js'
import { Comparison, textsLost } from './comparison.js'
import { withoutSecretData } from './concealing.js'
import { Decision, locationWrittenBy, namesIn } from './decision.js'
import { verifyEarlierWrites } from './earlier-writes.js'
import type { FieldRegistry } from './field-registry.js'
import { type Classification, locationOf, locationOfObject } from './hidden-values.js'
import { Inputs } from './inputs.js'
import { compared, runWithStandIns, type StandInRun } from './stand-in-runs.js'

export type RunFacts = {
  readonly given: RunArguments
  /** The controller that ran. A webhook is passed as a controller whose `reconcile` calls its review. */
  readonly agent: Controller
  readonly limits?: CacheLimits
  readonly trace: Trace
  readonly effects: readonly Effect[]
  /** What the run gave to `remember`, or else the note that it was given. */
  readonly kept?: Json
  /** The earlier runs from which this run's `failures` and `remembered` come. */
  readonly failedIn?: { readonly analysis: Analysis }
  readonly keptIn?: { readonly analysis: Analysis }
  /** The objects that a webhook was asked to review. */
  readonly reviewed?: readonly RawObject[]
  /** The webhook has changed the object under review. */
  readonly mutates?: boolean
}

/** Maps each Event as it was stored to the effect that the reconciler returned. */
const askedFor = new WeakMap<SingleEffect, EventEffect>()

/**
 * What is known about the Secret data in one run. It refers to no earlier run, so that those can be garbage-collected.
 */
export class Analysis {
  /**
   * How the values that the run made from hidden inputs are classified. It is `public` if the run read nothing hidden.
   */
  readonly classification: Classification
  private readonly facts: Omit<RunFacts, 'failedIn' | 'keptIn'>
  private readonly inputs: Inputs
  private readonly real: Decision
  private readonly standInRuns: readonly StandInRun[] = []
  private readonly classifier: Classifier
  private readonly comparison: Comparison
  private readonly written = new Map<SingleEffect, readonly Field[]>()
  private readonly carriesSecrets: boolean
  /** The hidden values in the failed effects that this run was told of. */
  private readonly carried: string[]

  constructor(
    private readonly registry: FieldRegistry,
    { failedIn, keptIn, ...facts }: RunFacts,
  ) {
    const { agent, limits, trace, effects, reviewed = [] } = facts
    const { key, now, failures, remembered } = facts.given
    const [failed, keeper] = [failedIn?.analysis, keptIn?.analysis]
    this.facts = facts
    let inputs = new Inputs(registry, trace, reviewed)
    this.real = new Decision(effects, inputs.objects.keys())
    const given = (variant: Variant): RunArguments => ({
      key: inputs.renamed(key, variant),
      now,
      failures: failed ? failures.map((failure) => failed.standInForFailure(failure, variant)) : failures,
      remembered: keeper ? keeper.standInForMemory(variant) : remembered,
    })
    const carriesSecrets = VARIANTS.some((variant) => !jsonEquals(given(variant), facts.given))
    this.carriesSecrets = carriesSecrets
    this.carried = failures.flatMap(({ effect }) => failed?.textsHiddenIn(effect as SingleEffect) ?? [])

    // There are no stand-ins for a request, so a webhook is run again only if its request holds nothing hidden.
    const isRepeatable = reviewed.every((object) => inputs.objects.get(object)?.length === 0)
    const setup = isRepeatable ? { controller: agent, limits, registry } : undefined
    if (setup && verifyEarlierWrites(setup, inputs, { trace, real: this.real, carriesSecrets, given }))
      inputs = new Inputs(registry, trace)
    const earlier = [failed?.classification, keeper?.classification]
    const isCarriedSecret = carriesSecrets && (earlier.includes('secret') || !earlier.includes('unverified'))
    const isSecretRead =
      inputs.hasOtherSecrets || inputs.hidden.some(({ classification }) => classification === 'secret')
    this.classification =
      isSecretRead || isCarriedSecret ? 'secret' : inputs.isPublic && !carriesSecrets ? 'public' : 'unverified'
    this.classifier = new Classifier(registry, agent.name, this.classification)

    if (setup && this.classification !== 'public') {
      const runAll = (): StandInRun[] =>
        VARIANTS.map((variant) => runWithStandIns(setup, inputs, given(variant), variant))
      this.standInRuns = runAll()
      if (this.classifier.classifyNames(this.real, this.standInRuns, inputs.secretData)) {
        inputs = new Inputs(registry, trace)
        this.standInRuns = runAll()
      }
      this.classifier.classifyReadObjects(inputs.objects.keys(), this.standInRuns)
    }
    this.inputs = inputs
    const hiddenKeys = inputs.hidden.flatMap(({ path, otherNames }) => (otherNames ? path.slice(-1) : []))
    this.comparison = new Comparison(this.real, this.standInRuns, new Set(hiddenKeys))
    const made = this.real.effects.flatMap((effect) => this.classifyEffect(effect))
    if (made.length > 0) registry.noteEmbedded(made, this.secretTexts)
    if (this.classification === 'public') return
    inputs.noteLoadsMissingFrom(this.standInRuns)
    if (facts.mutates) for (const object of reviewed) registry.noteHandled(locationOfObject(object))
  }

  /** A read of metadata alone does not count, although the cache may hold the whole object. */
  get isSensitive(): boolean {
    return this.classification !== 'public' && (this.carriesSecrets || !this.inputs.isUnread)
  }

  /** An unverified field may have been written by the key of its object, or by that of an owner. */
  get keysToVerify(): string[] {
    return [...this.inputs.objects].flatMap(([object, hidden]) => {
      const writers = new Set(
        hidden.flatMap(({ classification, writers }) => (classification === 'unverified' ? writers : [])),
      )
      const { namespace, ownerReferences = [] } = object.metadata
      const owners = ownerReferences.flatMap((owner) => [locationOf(owner), locationOf({ ...owner, namespace })])
      return [...writers].flatMap((writer) =>
        [locationOfObject(object), ...owners].map((location) => `${writer} ${location}`),
      )
    })
  }

  stored(effect: WriteEffect, object: RawObject): void {
    const { name, uid } = object.metadata
    // The simulator makes a uid from the name, so the uid of an object with a hidden name is hidden too.
    if (uid && this.registry.names.has(name)) this.registry.noteName(uid, [])
    const fields = this.written.get(effect)
    if (fields) this.classifier.classifyStored(effect, fields, object)
  }

  /** The effect as it may be shown. */
  effect(effect: SingleEffect): SingleEffect {
    return withoutSecretData(this.classification === 'public' ? effect : this.comparison.effect(effect))
  }

  /**
   * Returns an Event as it is stored in the cluster. No flag can bring back words that were never stored, so it keeps
   * more of them than printed output does.
   */
  event(effect: EventEffect): EventEffect {
    if (this.classification === 'public') return effect
    const { inputs } = this
    // Whoever may read the Event may also read its object.
    const [known, unverified]: [string[], string[]] = [[], []]
    for (const [object, hidden] of inputs.objects) {
      const isTarget = locationOfObject(object) === locationOf(effect.target)
      const concealed = hidden.filter(({ classification }) => classification === 'secret' || !isTarget)
      known.push(
        ...textsIn(
          replaced(
            object,
            concealed.map(({ path }) => ({ path, value: null })),
          ),
        ),
      )
      if (isTarget)
        unverified.push(
          ...hidden.flatMap(({ classification, value }) => (classification === 'unverified' ? textsIn(value) : [])),
        )
    }
    const others = compared(this.standInRuns, ({ decision }) => this.real.counterpart(effect, decision)?.message)
    const common = this.comparison.message(
      effect.message,
      others.map((other) => (other === effect.message ? other : other && [other, ...unverified].join(' '))),
    )
    const copies = inputs.hidden
      .flatMap(({ value, isSecretData }) => (isSecretData ? [] : textsIn(value)))
      .filter((text) => !unverified.includes(text))
    const message =
      common ?? plainWords(effect.message, [...this.secretTexts, ...copies, ...this.carried], known.join(' '))
    const stored = {
      ...(this.effect(effect) as EventEffect),
      message: message === effect.message && common ? message : inputs.scrub(message),
    }
    askedFor.set(stored, effect)
    return stored
  }

  /** The Secret data that the run read, either directly or within a copy. */
  private get secretTexts(): string[] {
    const hidden = new Set(this.inputs.hidden.flatMap(({ value }) => textsIn(value)))
    const copied = [...hidden].flatMap((text) => this.registry.secretDataIn(text))
    return [...new Set([...this.inputs.secretData.flatMap(partsOf), ...copied])]
  }

  /** What a server or a handler said of an effect, less the secret values that it may quote. */
  scrub(effect: SingleEffect, message: string): string {
    const hidden = this.textsHiddenIn(effect)
    const stored = isWrite(effect) ? this.registry.secretsAt(locationWrittenBy(effect)).flatMap(textsIn) : []
    const scrubbed = this.inputs.scrub(message, [...hidden, ...stored, ...this.carried])
    return effect.type === 'custom' && hidden.length > 0 ? withoutTokens(scrubbed) : scrubbed
  }

  show({ key, reads, effects, results, outcome }: Step): ReturnType<Disclosure['show']> {
    const shownResults = results.map((result) => this.result(result))
    const knownNames = new Set([key.name, ...this.real.effects.flatMap(namesIn)])
    // A name that the run found an object under is in the cluster for all to see.
    for (const { metadata } of this.inputs.objects.keys()) knownNames.add(metadata.name)
    return {
      reads:
        this.classification === 'public'
          ? reads
          : reads.map((read) => this.comparison.read(read, (name) => knownNames.has(name))),
      effects: mapEffects(effects, (effect) => this.effect(effect)),
      results: shownResults,
      outcome: this.outcome(outcome, shownResults),
    }
  }

  record({ outcome }: Step): RunRecord | undefined {
    const { facts } = this
    const standInRun = this.standInRuns[0]
    const error = outcome.type === 'threw' || outcome.type === 'held' ? outcome.message : undefined
    if (standInRun === undefined) {
      const { given, trace: reads, effects } = facts
      const isWhole = this.classification === 'public'
      return isWhole ? { ...given, reads, effects: this.withoutConstants(effects), error } : undefined
    }
    const { observed, lacks, decision, given, trace: reads } = standInRun
    if (lacks !== undefined || observed.type === 'missed') return undefined
    if (observed.type !== 'value') {
      return observed.type === outcome.type ? { ...given, reads, effects: [], error: observed.message } : undefined
    }
    // A patch may be empty in only one of the runs. That does not mean that the reconciler took another branch.
    const unmatched = decision
      ? [...this.real.unmatchedIn(decision).values(), ...decision.unmatchedIn(this.real).values()]
      : []
    if (error !== undefined || !unmatched.flat().every(isDraft)) return undefined
    return { ...given, reads, effects: this.withoutConstants(observed.value) }
  }

  /** Returns the values that the effect writes and that are not public. */
  private classifyEffect(effect: SingleEffect): Json[] {
    const { registry, facts } = this
    // A handler that is given Secret data may put it in anything that it writes.
    if (effect.type === 'custom' && !jsonEquals(effect, this.effect(effect))) {
      const locations = [...(effect.objects ?? []).map(locationOf), ...(registry.handlerWrites.get(effect) ?? [])]
      for (const location of locations) registry.noteHandled(location)
    }
    if (!isWrite(effect)) return []
    if (effect.type === 'apply' && !effect.subresource && this.classification === 'public' && !facts.trace.hasSecrets)
      registry.notePlainApply(locationWrittenBy(effect), facts.agent.name)
    const isSecretWriter = registry.secretWriters.has(facts.agent.name)
    // Only the fields of controllers that can meet Secret data are ever unverified, so the public values of the others
    // need no record.
    if (isSecretWriter || this.classification !== 'public' || registry.knows(locationWrittenBy(effect)))
      this.written.set(effect, this.classifier.classifyWrite(effect, this.real, this.standInRuns))
    const made = this.written.get(effect)?.filter((field) => !this.classifier.isPublic(field)) ?? []
    return made.map(({ value }) => value)
  }

  private textsHiddenIn(effect: SingleEffect): string[] {
    return textsLost(effect, this.effect(effect))
  }

  private result({ effect, outcome }: EffectResult): EffectResult {
    const shown = this.effect(askedFor.get(effect) ?? effect)
    if (!('message' in outcome)) return { effect: shown, outcome }
    const isOwn = shown.type === 'fail'
    const message = isOwn ? this.ownMessage(shown.message, outcome.safeMessage) : this.scrub(effect, outcome.message)
    return { effect: shown, outcome: { ...outcome, message, safeMessage: isOwn ? outcome.safeMessage : message } }
  }

  private ownMessage(shown: string, safeMessage: string): string {
    return shown === REDACTED ? safeMessage : shown
  }

  private outcome(outcome: StepOutcome, results: readonly EffectResult[]): StepOutcome {
    if (outcome.type === 'failed') {
      return {
        ...outcome,
        message: describeFailures(results, 'message'),
        safeMessage: describeFailures(results, 'safeMessage'),
      }
    }
    if (!('message' in outcome) || this.classification === 'public') return outcome
    const others = compared(this.standInRuns, ({ observed }) =>
      observed.type === outcome.type ? observed.message : undefined,
    )
    const common = this.comparison.message(outcome.message, others)
    const safeMessage = this.inputs.scrub(outcome.safeMessage)
    const message = common === outcome.message ? common : this.inputs.scrub(common ?? safeMessage, this.carried)
    if (outcome.type === 'held') return { ...outcome, message, safeMessage }
    const frames = outcome.stack?.split('\n').filter((line) => /^\s+at /.test(line) && !outcome.message.includes(line))
    return { ...outcome, message, safeMessage, stack: frames && [message, ...frames].join('\n') }
  }

  /** Data that the real run and a stand-in run both write to a Secret is a constant, and so is the real data. */
  private withoutConstants(effects: readonly Effect[]): Effect[] {
    const real = new Set(
      this.real.effects.flatMap((effect) => (isWrite(effect) && isSecret(effect.target) ? textsIn(effect) : [])),
    )
    return mapEffects(effects, (effect) => withoutSecretData(effect, ({ value }) => real.has(String(value))))
  }

  private standInForFailure(failure: EffectFailure, variant: Variant): EffectFailure {
    const effect = failure.effect as SingleEffect
    const other = this.real.counterpart(effect, this.standInRuns[variant]?.decision)
    const [standIn = effect] = other ? this.withoutConstants([other]) : [this.effect(effect)]
    return {
      ...failure,
      effect: standIn,
      message: withoutNames(this.scrub(effect, failure.message), this.registry.names),
    }
  }

  private standInForMemory(variant: Variant): Json | undefined {
    const [{ kept }, standInRun] = [this.facts, this.standInRuns[variant]]
    if (this.classification === 'public' || kept === undefined) return kept
    return standInRun?.decision ? standInRun.kept : standInFor(kept, variant, 0)
  }
}
