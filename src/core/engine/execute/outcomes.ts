import type { ApiFailure } from '../../ports.js'
import type { EffectOutcome } from '../step.js'

export const DONE: EffectOutcome = { type: 'done' }
export const SKIPPED: EffectOutcome = { type: 'skipped' }
export const WITHHELD: EffectOutcome = { type: 'withheld' }

/** For a message of our own, which holds no values. */
export const stopped = (type: 'conflict' | 'failed', reason: string, message: string): EffectOutcome => ({
  type,
  reason,
  message,
  safeMessage: message,
})

const QUOTES_NOTHING = new Set([
  'NotFound',
  'NotServed',
  'VersionNotServed',
  'NotLeader',
  'AlreadyExists',
  'Unreachable',
  'Unauthorized',
])

/** A server's message may quote what was sent, so the safe form keeps it only where it is known not to. */
export function refused(
  type: 'conflict' | 'failed',
  { reason, message, causes = [] }: Omit<ApiFailure, 'code'>,
): EffectOutcome {
  const isSafe = QUOTES_NOTHING.has(reason) || (reason === 'Forbidden' && /cannot \w+ resource/.test(message))
  const fields = [...new Set(causes.flatMap(({ field }) => field ?? []))].join(', ')
  return { type, reason, message, safeMessage: isSafe ? message : fields ? `${reason}: ${fields}` : reason }
}
