/**
 * A write that got no answer may still be on its way to the server. Most writes cannot land once their object has
 * changed or gone. One that creates an object can, and the object would then outlive a clean-up that had found nothing.
 */
import type { Guard, WriteEffect } from '../../../effects/effect.js'
import { isSameKind, type ObjectRef } from '../../../effects/reference.js'
import type { ApiFailure } from '../../ports.js'
import { type Confirmable, lookedUp } from './confirmable.js'
import { ONLY_IF_ABSENT } from './requests.js'

export type LateWrite = {
  readonly ref: ObjectRef
  readonly until: number
  /** The write can only create its object. So if the object exists, the write has landed or can no longer do so. */
  readonly onlyCreates: boolean
}

const GATEWAY_TIMEOUT = 504

export function lateWriteOf(
  effect: WriteEffect,
  guard: Guard,
  { code }: ApiFailure,
  until: number,
): LateWrite | undefined {
  const mayCreate = effect.type === 'create' || (effect.type === 'apply' && !effect.subresource && !guard.uid)
  if (!mayCreate || (code !== 0 && code !== GATEWAY_TIMEOUT)) return undefined
  return { ref: effect.target, until, onlyCreates: effect.type === 'create' || guard === ONLY_IF_ABSENT }
}

export const stillPossible = (writes: readonly LateWrite[] | undefined, now: number): LateWrite[] =>
  writes?.filter(({ until }) => now < until) ?? []

/** Connections are not compared, because two of them may lead to one cluster. */
export function couldChange({ ref }: LateWrite, read: Confirmable): boolean {
  if (read.type === 'list') return isSameKind(read.kind, ref)
  const asked = read.type === 'load' ? lookedUp(read) : read.type === 'get' ? read.ref : undefined
  return asked !== undefined && isSameKind(asked, ref) && asked.name === ref.name
}
