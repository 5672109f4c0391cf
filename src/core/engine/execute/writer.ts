import * as E from 'fp-ts/lib/Either.js'
import { type Effect, flattenEffects, guardOf, isDeletion, isWrite, type WriteEffect } from '../../../effects/effect.js'
import { isSameKind, objectId, type RawObject } from '../../../effects/reference.js'
import { fieldOf } from '../../../util/json.js'
import type { ApiRequest } from '../../ports.js'
import { DONE, type EffectOutcome, refused, SKIPPED } from '../outcome.js'
import { ConcurrencyLimiter } from '../runtime/limiter.js'
import type { Task } from '../runtime/task.js'
import { mayLeaveAliases, withAliasesOwned } from './aliases.js'
import { Applies } from './applies.js'
import { reportDroppedFields } from './dropped-fields.js'
import { requestFor, type WriteTarget } from './requests.js'
import type { RunContext } from './run-context.js'
import { explainMissingSubresource, refuseIgnoredStatus, sendsStatus } from './status.js'
import { looksApplied } from './unchanged.js'
import { sendStrictly } from './unknown-fields.js'
import { noteUnknownWrite } from './unknown-writes.js'
import { hasStalePositions, isAt, type WriteChain, WriteChains } from './write-chains.js'
import { explainFailure, hasChanged } from './write-failures.js'
import { objectAfter } from './write-result.js'

/** Whether the write has nothing left to do once its object is gone. */
const isRemoval = (effect: WriteEffect): boolean => isDeletion(effect) || effect.type === 'removeFinalizer'

function needsRead(effect: WriteEffect, { base }: WriteChain): boolean {
  // The server uses up a disruption of the budget before it checks the guard. A stale eviction would then hold up all
  // others for two minutes, although it evicts nothing.
  if (effect.type === 'evict') return !base?.metadata.deletionTimestamp
  // A JSON Patch is made against the object, and this version of it is not in the cache.
  return base === undefined && ('changes' in effect || 'finalizer' in effect)
}

const repeatsName = (writes: readonly WriteEffect[]): boolean =>
  new Set(writes.map(({ target }) => target.name)).size < writes.length

/**
 * Carries out one run's writes. Each is guarded by the version that it was decided on, except a create and an apply
 * without `onlyIf`.
 */
export class Writer {
  readonly chains: WriteChains
  /** Branches take turns at an object, because each write needs the version that the last one left. */
  private readonly turns?: ConcurrencyLimiter
  private readonly writes: readonly WriteEffect[]
  private readonly applies?: Applies

  constructor(
    private readonly context: RunContext,
    effects: readonly Effect[],
  ) {
    const writes = flattenEffects(effects).filter(isWrite)
    this.writes = writes
    this.chains = new WriteChains(context.env.informers, writes)
    const hasBranches = effects.some(({ type }) => type === 'independently')
    if (hasBranches && repeatsName(writes)) this.turns = new ConcurrencyLimiter(1)
    if (writes.some(({ type }) => type === 'apply')) this.applies = new Applies(context)
  }

  /** Whether the cache already shows the object as the write would leave it. A dry run does not report such a write. */
  looksDone(effect: WriteEffect): boolean {
    const chain = this.chains.of(effect, objectId(effect.target))
    const known = effect.type === 'apply' ? this.chains.latestOf(chain) : chain.base
    if (known === undefined) return false
    const request = this.requestOf(effect, { target: chain.target, guard: {}, base: known })
    if (request?.verb !== 'patch' || request.subresource === 'scale') return request === undefined
    const { fieldManager } = request
    const ownsMore = effect.type === 'apply' && mayLeaveAliases(known, effect.object, fieldManager)
    const live = ownsMore
      ? { ...known, metadata: { ...known.metadata, managedFields: withAliasesOwned(known, fieldManager) } }
      : known
    return (this.context.env.runtime.settings.changesNothing ?? looksApplied)(request, live)
  }

  write(effect: WriteEffect): Task<EffectOutcome> {
    const id = objectId(effect.target)
    return this.turns ? this.turns.run(id, this.attempt(effect, id)) : this.attempt(effect, id)
  }

  private *attempt(effect: WriteEffect, id: string): Task<EffectOutcome> {
    const { context } = this
    const chain = yield* this.prepare(effect, id)
    if ('type' in chain) return chain
    const request = this.requestOf(effect, chain)
    if (request === undefined) return SKIPPED

    const reply = yield* sendStrictly(context, request, effect)
    if ('type' in reply) return reply
    if (E.isRight(reply)) {
      if (effect.type === 'evict') return yield* this.recordEviction(effect, id, chain)
      const { body } = reply.right
      const outcome = this.record(
        effect,
        id,
        chain,
        objectAfter(effect, body, chain.base),
        fieldOf(body.details, 'uid'),
      )
      return (
        (this.mayDropFields(effect) ? undefined : reportDroppedFields(context, effect, chain.base ?? {}, body)) ??
        outcome
      )
    }
    const failure = reply.left
    if (failure.code === 404 && isRemoval(effect)) return this.record(effect, id, chain, undefined)
    const subresource = failure.reason === 'NotFound' && 'subresource' in request && request.subresource
    const missing = subresource && (yield* explainMissingSubresource(context, effect, subresource))
    return missing || (yield* explainFailure(context, effect, chain, failure))
  }

  /** Returns the chain from which to make the request, or the outcome if the write must not be sent. */
  private *prepare(effect: WriteEffect, id: string): Task<WriteChain | EffectOutcome> {
    const { context, chains, applies } = this
    let chain = chains.of(effect, id)
    if (chain.isGone && isRemoval(effect)) return SKIPPED
    if (hasStalePositions(effect, chain)) return hasChanged(chain.target)
    if (needsRead(effect, chain)) {
      const found = yield* context.lookAgain(chain.target)
      if (E.isLeft(found)) return refused('failed', found.left)
      if (found.right === undefined && isRemoval(effect)) return SKIPPED
      if (!found.right || (chain.guard.resourceVersion && !isAt(found.right, chain.guard)))
        return hasChanged(chain.target)
      chain = { ...chain, base: found.right, guard: guardOf(found.right) }
    }
    if (effect.type === 'apply' && applies?.isRepeat(effect, id, chain)) return SKIPPED
    if (sendsStatus(effect, this.writes, () => chains.latestOf(chain))) {
      const refusal = yield* refuseIgnoredStatus(context, effect)
      if (refusal) return refusal
    }
    return effect.type === 'apply' && applies
      ? yield* applies.ownAliases(effect, id, chain, chains.latestOf(chain))
      : chain
  }

  private requestOf(effect: WriteEffect, writeTarget: WriteTarget): ApiRequest | undefined {
    return requestFor(effect, writeTarget, this.context.owner.sender.controller, !this.mayDropFields(effect))
  }

  private mayDropFields(effect: WriteEffect): boolean {
    return (
      ('mayDropFields' in effect && effect.mayDropFields) ||
      this.context.env.writtenKinds.some((kind) => kind.definition?.mayDropFields && isSameKind(kind, effect.target))
    )
  }

  /**
   * The reply to an eviction does not hold the Pod, so the Pod is read to learn which version the key must wait for.
   */
  private *recordEviction(effect: WriteEffect, id: string, chain: WriteChain): Task<EffectOutcome> {
    const found = yield* this.context.get(chain.target, [], effect)
    if (E.isLeft(found)) {
      noteUnknownWrite(this.context, effect, chain, found.left)
      return DONE
    }
    // A StatefulSet may already have made another Pod of the same name.
    return this.record(effect, id, chain, found.right?.metadata.uid === chain.guard.uid ? found.right : undefined)
  }

  private record(
    effect: WriteEffect,
    id: string,
    chain: WriteChain,
    object: RawObject | undefined,
    deletedUid?: unknown,
  ): EffectOutcome {
    const { target, guard } = this.chains.advance(id, chain, effect, object)
    this.context.owner.onWrite?.(effect, target, object)
    this.context.owner.timeline?.addWrite(effect, target, object?.metadata.resourceVersion)
    this.context.awaitInView(target, object, typeof deletedUid === 'string' ? deletedUid : chain.guard.uid, true)
    if (effect.type === 'apply') this.applies?.note(effect, id, guard)
    return DONE
  }
}
