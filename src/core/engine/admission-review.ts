import { noteOf } from '../../effects/copies.js'
import { flattenEffects } from '../../effects/effect.js'
import { RuleError, refuseAsync } from '../../effects/mistakes.js'
import { rawOf } from '../../effects/origin.js'
import { describeRef, isSecret, type KubeObject, type ObjectRef } from '../../effects/reference.js'
import { SECOND } from '../../util/duration.js'
import type { DecodedRequest } from '../admission/request.js'
import { type AdmissionResponse, errorResponse, responseTo } from '../admission/response.js'
import type { Verdict } from '../admission/verdict.js'
import { baseOf } from '../admission/verdict.js'
import type { Webhook } from '../admission/webhook.js'
import type { Controller } from '../definitions/controller.js'
import type { View } from '../definitions/view.js'
import { refuseUnencoded } from '../kinds/unencoded.js'
import { hasUnmetExpectations } from './cache/expectations.js'
import type { Reader } from './cache/subscribers.js'
import { Execution } from './execute/execution.js'
import { RunContext } from './execute/run-context.js'
import { validateEffects } from './execute/validate.js'
import { WriteState } from './execute/write-state.js'
import { type Explained, isBlocked } from './outcome.js'
import { newTimer } from './runtime/timers.js'
import type { Scheduler } from './schedule/scheduler.js'
import type { LazyAnalysis } from './secrecy/lazy-analysis.js'
import type { RunEnvironment } from './view/observation.js'
import { Observer } from './view/observer.js'
import type { ReadRecord } from './view/reads.js'

/** How often a request is decided again because what its effects were decided on had changed. */
const MAX_CONFLICTS = 3

/** The engine's own answer names the cause of a delay, so it should arrive before the API server gives up. */
const SHARE_OF_TIMEOUT = 0.9

/** One admission request, from its arrival to its single answer. */
export class AdmissionReview implements Reader {
  private phase: 'waiting' | 'executing' | 'answered' = 'waiting'
  private conflicts = 0
  /** The analysis of the latest decision, if that may have met Secret data. */
  private analysis?: LazyAnalysis
  private readonly env: RunEnvironment
  private readonly writeState = new WriteState(this)
  private readonly observer: Observer
  private readonly turn = newTimer(() => this.run())
  private readonly deadline = newTimer(() => {
    const message = `${this.webhook.name} could not read and write what it needs in time`
    this.fail({ message, safeMessage: message })
  })

  constructor(
    private readonly shared: Pick<Scheduler, 'env' | 'events' | 'secrets'>,
    private readonly webhook: Webhook,
    private readonly asked: DecodedRequest,
    private readonly answer: (response: AdmissionResponse) => void,
  ) {
    this.env = shared.env
    const { timers, now } = this.env.runtime
    this.observer = new Observer(this.env, webhook, this)
    timers.set(this.deadline, now + webhook.timeoutSeconds * SECOND * SHARE_OF_TIMEOUT)
  }

  private get ref(): ObjectRef {
    return this.asked.subject
  }

  wake(): void {
    this.reconsider()
  }

  reconsider(): void {
    const { timers, now } = this.env.runtime
    if (this.phase === 'waiting') timers.set(this.turn, now)
  }

  private run(): void {
    const { env, observer } = this
    if (observer.stillLoading || hasUnmetExpectations(this.writeState)) return
    const [observed, observation] = observer.run((view, reads) => this.decide(view, reads))
    if (observed.type === 'missed') return
    const decided = observed.type === 'value' ? observed.value : undefined
    const { object, oldObject } = this.asked.request as { object?: KubeObject; oldObject?: KubeObject }
    this.analysis = this.shared.secrets.begin({
      agent: this.asController(),
      given: { key: this.ref, now: env.runtime.now, failures: [], remembered: undefined },
      trace: observation.trace,
      effects: decided?.effects ?? [],
      reviewed: [object, oldObject].flatMap((each) => (each ? rawOf(each) : [])),
      mutates: decided?.type === 'mutate',
    })
    if (observed.type !== 'value') {
      this.fail(observed, observed.type === 'threw')
      return
    }
    this.execute(observed.value, observation.reads)
  }

  private execute(verdict: Verdict, reads: readonly ReadRecord[]): void {
    const { analysis } = this
    this.phase = 'executing'
    const context = new RunContext(this.env, {
      sender: { controller: this.webhook.name, key: this.ref, isWebhook: true },
      writeState: this.writeState,
      scrub: (effect, text) => analysis?.analysis.scrub(effect, text) ?? text,
      onWrite: (effect, _target, object) => object && analysis?.wrote(effect, object),
    })
    new Execution(context, this.shared.events, analysis?.effects ?? verdict.effects ?? [], reads).start(
      ({ results, outcome }) => {
        if (this.phase === 'answered') return
        // An admission request cannot wait for a disruption budget, so a blocked eviction fails it.
        const failure = results.find(isBlocked)?.outcome ?? outcome
        if ('message' in failure) this.fail(failure)
        else if (outcome.type === 'done') this.finish(responseTo(verdict))
        else this.retry()
      },
    )
  }

  private decide(view: View, reads: readonly ReadRecord[]): Verdict {
    const { webhook } = this
    const { request } = this.asked
    const verdict = webhook.review({ request, now: this.env.runtime.now, view })
    refuseAsync(webhook.name, verdict)
    const possible = webhook.phase === 'mutating' ? ['allow', 'deny', 'mutate'] : ['allow', 'deny']
    if (!possible.includes(verdict?.type)) {
      throw new RuleError(`${webhook.name} must return the result of ${possible.join(' or ')}.`)
    }
    if (verdict.type === 'mutate' && 'oldObject' in request && baseOf(verdict) === request.oldObject)
      throw new RuleError(
        `${webhook.name} mutates request.oldObject, but the patch is applied to request.object. Mutate that.`,
      )
    if (verdict.type === 'mutate') refuseUnencoded(webhook.kinds, noteOf(verdict.patch))
    const effects = validateEffects(webhook, verdict.effects ?? [], reads)
    return {
      ...verdict,
      effects: request.dryRun ? flattenEffects(effects).filter(({ type }) => type === 'confirmReads') : effects,
    }
  }

  /**
   * Presents the webhook as a controller, for the stand-in runs that tell which of its writes depend on Secret data.
   */
  private asController(): Controller {
    const { name, reads, writes, review } = this.webhook
    const { request } = this.asked
    return { name, reads, writes, keys: [], reconcile: ({ now, view }) => review({ request, now, view }).effects ?? [] }
  }

  private retry(): void {
    if (++this.conflicts > MAX_CONFLICTS) {
      const message = `What ${this.webhook.name} reads or writes keeps changing. Try again`
      this.fail({ message, safeMessage: message })
      return
    }
    this.phase = 'waiting'
    this.reconsider()
  }

  private fail({ message, safeMessage }: Explained, threw = false): void {
    const why = isSecret(this.ref) || this.analysis?.isSensitive ? safeMessage : message
    this.env.runtime.notice('warn', `${this.webhook.name} cannot review ${describeRef(this.ref)}: ${why}`)
    this.finish({ ...errorResponse(500, why), threw })
  }

  private finish(response: AdmissionResponse): void {
    const { timers } = this.env.runtime
    this.phase = 'answered'
    timers.set(this.turn, undefined)
    timers.set(this.deadline, undefined)
    this.observer.release()
    this.answer(response)
  }
}
