import { STATUS_CODES } from 'node:http'
import type * as E from 'fp-ts/lib/Either.js'
import type { ApiFailure, StatusCause } from '../../core/ports.js'
import { messageOf } from '../../core/thrown.js'
import { fieldOf, type Json } from '../../util/json.js'
import { itemsOf, numberOf, textOf } from './response-fields.js'

export type Failure = ApiFailure & {
  /** The server's Retry-After, in milliseconds. */
  readonly retryAfter?: number
}

export type Outcome<Value> = E.Either<Failure, Value>

export const unreachable = (message: string): Failure => ({ code: 0, reason: 'Unreachable', message })

export const badRequest = (message: string): Failure => ({ code: 400, reason: 'BadRequest', message })

export const NOT_LEADER: Failure = {
  code: 403,
  reason: 'NotLeader',
  message: 'The write was not sent, because this process no longer leads',
}

export const CLOSED = unreachable('The client is closed')

export const CANCELLED = unreachable('The request was cancelled')

/** Puts `source` before the message of whatever `step` throws. */
export async function withErrorPrefix<Value>(source: string, step: () => Promise<Value>): Promise<Value> {
  try {
    return await step()
  } catch (error) {
    throw new Error(`${source}: ${messageOf(error)}`)
  }
}

/** The failure for a request that cannot be encoded, such as one whose body has a cycle in it. */
export const unsendable = (error: unknown): Failure => badRequest(`The request cannot be sent: ${messageOf(error)}`)

const causeOf = (cause: Json): StatusCause => ({
  reason: textOf(cause, 'reason'),
  field: textOf(cause, 'field'),
  message: textOf(cause, 'message'),
})

/** Reads a Status object. When a proxy answered and there is none, the failure is made from the HTTP code. */
export function statusFailure(code: number, body: Json | undefined, retryAfterHeader?: string): Failure {
  // A gateway's own words for a missing route must not pass for the server's answer about an object.
  const status = code === 404 && textOf(body, 'kind') !== 'Status' ? undefined : body
  const phrase = STATUS_CODES[code] ?? 'Unknown'
  const details = fieldOf(status, 'details')
  const causes = itemsOf(details, 'causes').map(causeOf)
  const retryAfter = delayOf(retryAfterHeader ?? String(numberOf(details, 'retryAfterSeconds')))
  return {
    code,
    reason: textOf(status, 'reason') ?? (code === 500 ? 'InternalError' : phrase.replaceAll(' ', '')),
    message: textOf(status, 'message') ?? `The server answered ${code} ${phrase}`,
    ...(causes.length > 0 && { causes }),
    ...(retryAfter >= 0 && { retryAfter }),
  }
}

/** Retry-After is a number of seconds or a date. Anything else gives NaN. */
const delayOf = (text: string): number => (/^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now())

/** Tells a missing object or namespace, which the server names, from a path that it does not serve. */
export const isUnknownPath = ({ code, message }: Failure): boolean => code === 404 && !/" not found$/.test(message)

export const isVersionLost = ({ code, message, causes }: Failure): boolean =>
  code === 410 ||
  message.includes('Too large resource version') ||
  (causes?.some(({ reason }) => reason === 'ResourceVersionTooLarge') ?? false)

/** The server's messages that are known to hold only names, and no data. */
const FREE_OF_DATA = [
  /^Unauthorized$/,
  /^The server answered \d+ [\w ]+$/,
  /^the server could not find the requested resource$/,
  /^(secrets|namespaces) "[^"]*" (not found|already exists)$/,
  /^secrets( "[^"]*")? is forbidden: (User "[^"]*" cannot |unable to create new content in namespace |exceeded quota)/,
  /^Operation cannot be fulfilled on (secrets|Secret) "/,
  /^Apply failed with \d+ conflicts?: /,
]

/** Hides the message of a failed write to a Secret, since validation, decoding and admission may all quote its data. */
export function withoutSecretData(failure: Failure): Failure {
  if (FREE_OF_DATA.some((sentence) => sentence.test(failure.message))) return failure
  const causes = failure.causes?.map(({ reason, field }) => ({ reason, field }))
  const fields = causes?.flatMap(({ field }) => field ?? []) ?? []
  const where = fields.length > 0 ? ` at ${fields.join(', ')}` : ''
  const message = `The write to a Secret failed as ${failure.reason}${where}. The server's message is withheld, as it may quote the data`
  return { ...failure, message, ...(causes && { causes }) }
}

/** Leaves out the fields that only the retries of this adapter use. */
export const publicFailure = ({ code, reason, message, causes, servedVersions }: Failure): ApiFailure => ({
  code,
  reason,
  message,
  ...(causes && { causes }),
  ...(servedVersions && { servedVersions }),
})
