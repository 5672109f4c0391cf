import * as E from 'fp-ts/lib/Either.js'

/** Ends a parse or an evaluation from any depth. Its message never quotes the document, which may be a Secret. */
export class PathProblem extends Error {}

export function attempt<Value>(work: () => Value): E.Either<string, Value> {
  try {
    return E.right(work())
  } catch (error) {
    if (error instanceof PathProblem) return E.left(error.message)
    throw error
  }
}
