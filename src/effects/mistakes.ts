/** A mistake in a controller. Its message names the fix, and holds no values. */
export class RuleError extends Error {}

/** Lists are searched to this depth, which reaches the effects in a list of branches. */
const DEEPEST_LIST = 2

/** Finds a promise, also in a list, and handles its rejection, which would otherwise end the process. */
function silencePromises(value: unknown, depth = 0): boolean {
  if (typeof value !== 'object' || value === null) return false
  let found = false
  if (Array.isArray(value)) {
    if (depth < DEEPEST_LIST) for (const item of value) found = silencePromises(item, depth + 1) || found
  } else if ('then' in value && typeof value.then === 'function') {
    value.then(undefined, () => {})
    found = true
  }
  return found
}

/** Gives back what a user's pure function returned, or throws if that function, or one that it maps with, is async. */
export function refuseAsync<Returned>(name: string, returned: Returned): Returned {
  if (!silencePromises(returned)) return returned
  throw new RuleError(`${name} is async. It must return its result at once; use a loader to wait for I/O.`)
}

/** The compiler misses a wrong name in JavaScript and in a variable. Ignored, it could widen a read or a deletion. */
export function refuseUnknownOptions(name: string, options: object, known: readonly string[]): void {
  for (const option in options) {
    if (!known.includes(option)) throw new RuleError(`${name} has no option ${option}. It takes ${known.join(', ')}.`)
  }
}
