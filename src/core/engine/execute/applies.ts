import * as E from 'fp-ts/lib/Either.js'
import { type ApplyEffect, type Guard, guardOf } from '../../../effects/effect.js'
import { isSecret, type RawObject } from '../../../effects/reference.js'
import { jsonEquals } from '../../../util/json.js'
import { type EffectOutcome, refused } from '../outcome.js'
import type { Task } from '../runtime/task.js'
import { mayLeaveAliases, withAliasesOwned } from './aliases.js'
import { ONLY_IF_ABSENT, ownershipRequest } from './requests.js'
import type { RunContext } from './run-context.js'
import { isAt, type WriteChain } from './write-chains.js'
import { explainFailure } from './write-failures.js'
import type { Applied } from './write-state.js'

const applyId = ({ fieldManager, subresource }: ApplyEffect, id: string): string =>
  fieldManager || subresource ? `${id}|${fieldManager}|${subresource}` : id

/** What one run's applies need beyond other writes: dropping those that repeat the last run's, and owning aliases. */
export class Applies {
  private readonly earlier?: ReadonlyMap<string, Applied>
  private readonly made = new Map<string, Applied>()

  constructor(private readonly context: RunContext) {
    const { writeState } = context.owner
    this.earlier = writeState.applied
    writeState.applied = this.made
  }

  /** Whether the key's last run made the same apply, and the object has not changed since. */
  isRepeat(effect: ApplyEffect, id: string, chain: WriteChain): boolean {
    const last = this.earlier?.get(applyId(effect, id))
    if (last === undefined || chain.isWritten) return false
    const { informers } = this.context.env
    const [cached] = informers.copiesOf(effect.target)
    if (!cached || !isAt(cached, last.left) || !informers.agreeOn(effect.target, cached)) return false
    if (!jsonEquals(last.object, effect.object)) return false
    this.note(effect, id, last.left)
    return true
  }

  note(effect: ApplyEffect, id: string, left: Guard): void {
    this.made.set(applyId(effect, id), { object: effect.object, left })
  }

  /**
   * Takes over the aliases that an earlier apply left with no owner, so that this apply can remove them. It returns the
   * chain to go on with, or the outcome if it fails. `known` is the latest version of the object that the engine has.
   */
  *ownAliases(
    effect: ApplyEffect,
    id: string,
    chain: WriteChain,
    known: RawObject | undefined,
  ): Task<WriteChain | EffectOutcome> {
    const { context } = this
    const { target } = chain
    const manager = effect.fieldManager ?? context.owner.sender.controller
    if (effect.subresource || chain.guard === ONLY_IF_ABSENT) return chain
    // A Secret that is not cached is read before its first apply, because a key that stays behind may be a password.
    const isSuspect = known
      ? mayLeaveAliases(known, effect.object, manager)
      : isSecret(target) && !this.earlier?.has(applyId(effect, id))
    if (!isSuspect) return chain

    const found = yield* context.get(target, [])
    // RBAC rules that were written by hand may allow an apply but no get.
    if (E.isLeft(found)) return found.left.code === 403 ? chain : refused('failed', found.left)
    const live = found.right
    if (!live || !mayLeaveAliases(live, effect.object, manager)) return chain
    const isGuarded = chain.guard.resourceVersion !== undefined
    const guard = isGuarded ? chain.guard : guardOf(live)
    const request = ownershipRequest(target, guard, withAliasesOwned(live, manager), manager)
    const reply = yield* context.send(target.connection, request, effect)
    if (E.isLeft(reply)) return yield* explainFailure(context, effect, { target, guard }, reply.left)
    const base = reply.right.body as RawObject
    context.awaitInView(target, base)
    return { ...chain, base, guard: isGuarded ? guardOf(base) : chain.guard }
  }
}
