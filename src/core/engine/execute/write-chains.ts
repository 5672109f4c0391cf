/** A run may write one object several times. Each write must then carry the version that the one before it left. */

import { listsByPosition, valueAt } from '../../../effects/change.js'
import { type Guard, guardOf, isSameVersion, type WriteEffect } from '../../../effects/effect.js'
import { type ObjectRef, objectId, type RawObject } from '../../../effects/reference.js'
import { type JsonObject, jsonEquals } from '../../../util/json.js'
import { getOrAdd } from '../../../util/maps.js'
import type { Informers } from '../cache/informers.js'
import { ONLY_IF_ABSENT, type WriteTarget } from './requests.js'

/** One object, as a run's writes move it from version to version. */
export type WriteChain = WriteTarget & {
  /** The version that the reconciler saw. `guard` is the version that the next write must find. */
  readonly decidedOn: Guard
  readonly isWritten: boolean
  readonly isGone: boolean
  /** The object before the run's first apply changed it. It is empty if the cache did not hold that version. */
  readonly beforeApply?: JsonObject
}

const newChain = (target: ObjectRef, guard: Guard, base?: RawObject): WriteChain => ({
  target,
  guard,
  base,
  decidedOn: guard,
  isWritten: false,
  isGone: false,
})

export const isAt = (object: RawObject | undefined, guard: Guard): boolean =>
  object !== undefined && isSameVersion(object.metadata, guard)

/** Whether a draft goes by positions in a list that an apply of the same run has changed since. */
export const hasStalePositions = (effect: WriteEffect, { beforeApply, base, decidedOn }: WriteChain): boolean =>
  beforeApply !== undefined &&
  decidedOn !== ONLY_IF_ABSENT &&
  decidedOn.resourceVersion !== undefined &&
  'changes' in effect &&
  listsByPosition(effect.changes).some((path) => !jsonEquals(valueAt(beforeApply, path), valueAt(base, path)))

function guardIn(effect: WriteEffect): Guard | undefined {
  if (effect.type === 'create') return undefined
  if (effect.guard === 'absent') return ONLY_IF_ABSENT
  return effect.guard?.resourceVersion ? effect.guard : undefined
}

export class WriteChains {
  private readonly byId = new Map<string, WriteChain>()

  /**
   * The chains begin before any write is sent, while the cache still holds what the run saw. An apply without a guard
   * takes that of a later write to its object. Otherwise the version that the apply leaves would let the later write
   * past a change that the run never saw.
   */
  constructor(
    private readonly informers: Informers,
    writes: readonly WriteEffect[],
  ) {
    for (const effect of writes) {
      const { target } = effect
      const guard = guardIn(effect)
      if (guard === undefined) continue
      const seen = (): RawObject | undefined => informers.copiesOf(target).find((copy) => isAt(copy, guard))
      getOrAdd(this.byId, objectId(target), () => newChain(target, guard, seen()))
    }
  }

  /** Returns the chain that the write continues, or a new one if it starts from another version or a new object. */
  of(effect: WriteEffect, id: string): WriteChain {
    const known = this.byId.get(id)
    const guard = guardIn(effect)
    const makesNewObject = effect.type === 'create' || (effect.type === 'apply' && known?.isGone)
    if (known && !makesNewObject && (guard === undefined || isSameVersion(guard, known.decidedOn))) return known
    return newChain(effect.target, guard ?? {})
  }

  /** Returns the object as the chain has it, or else as the cache has it. */
  latestOf({ base, target }: WriteChain): RawObject | undefined {
    return base ?? this.informers.copiesOf(target)[0]
  }

  /** Moves a chain on to the object that a write left. There is no object if the write removed it. */
  advance(id: string, chain: WriteChain, effect: WriteEffect, object: RawObject | undefined): WriteChain {
    const { target: before, guard, decidedOn, base = {} } = chain
    const isApplied = effect.type === 'apply' && !isAt(object, guard)
    const target = object && object.metadata.name !== before.name ? { ...before, name: object.metadata.name } : before
    const next = {
      target,
      guard: object ? guardOf(object) : guard,
      base: object,
      decidedOn,
      isWritten: true,
      isGone: !object,
      beforeApply: chain.beforeApply ?? (isApplied ? base : undefined),
    }
    this.byId.set(id, next)
    return next
  }

  /** Returns the object's chain if this run has written to it. */
  writtenAt(ref: ObjectRef): WriteChain | undefined {
    const chain = this.byId.get(objectId(ref))
    return chain?.isWritten ? chain : undefined
  }
}
