import * as E from 'fp-ts/lib/Either.js'
import type { WriteEffect } from '../../../effects/effect.js'
import type { ApiFailure, ApiReply, ApiRequest } from '../../ports.js'
import { type EffectOutcome, stopped } from '../outcome.js'
import type { Task } from '../runtime/task.js'
import type { RunContext } from './run-context.js'

const MARK = 'strict decoding error: '

/** The fields for which a strict write was refused. The server's message for a patch quotes the whole object first. */
function unknownFieldsIn({ code, message }: ApiFailure): string[] {
  const start = code === 400 || code === 422 ? message.lastIndexOf(MARK) : -1
  if (start < 0) return []
  return Array.from(message.slice(start).matchAll(/unknown field "([^"]+)"/g), ([, field = '']) => field)
}

/** `setCondition` adds these fields by itself. Many kinds do not have them, and losing them does no harm. */
export const isOptionalInCondition = (field: string): boolean =>
  /^status\.conditions\[\d+\]\.(observedGeneration|lastTransitionTime)$/.test(field)

/** Sends a write, and gives a failure in place of the reply if the server does not know a field that matters. */
export function* sendStrictly(
  context: RunContext,
  request: ApiRequest,
  effect: WriteEffect,
): Task<ApiReply | EffectOutcome> {
  const { connection, kind } = effect.target
  const reply = yield* context.send(connection, request, effect)
  if (E.isRight(reply) || !('strict' in request)) return reply
  const unknown = unknownFieldsIn(reply.left)
  if (unknown.length === 0) return reply
  const lost = unknown.filter((field) => !isOptionalInCondition(field))
  if (lost.length > 0) return stopped('failed', 'UnknownField', `The server's ${kind} has no field ${lost.join(', ')}`)
  return yield* context.send(connection, { ...request, strict: false }, effect)
}
