import type { ApiFailure } from '../../ports.js'

const MARK = 'strict decoding error: '

/** The fields for which a strict write was refused. The server's message for a patch quotes the whole object first. */
export function unknownFieldsIn({ code, message }: ApiFailure): string[] {
  const start = code === 400 || code === 422 ? message.lastIndexOf(MARK) : -1
  if (start < 0) return []
  return Array.from(message.slice(start).matchAll(/unknown field "([^"]+)"/g), ([, field = '']) => field)
}

/** `setCondition` adds these by itself, and many kinds have no place for them. */
export const isOptionalInCondition = (field: string): boolean =>
  /^status\.conditions\[\d+\]\.(observedGeneration|lastTransitionTime)$/.test(field)
