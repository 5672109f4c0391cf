import { refuse } from './error.js'

const MEBIBYTE = 2 ** 20

export const MAX_TEMPLATE_SIZE = 2 * MEBIBYTE
const MAX_SIZE = 8 * MEBIBYTE
const MAX_STEPS = 2_000_000
const MAX_DEPTH = 200
const BYTES_PER_STEP = 32

/** What an item of a list or map weighs, besides its text. */
export const BYTES_PER_ITEM = 8

/** Call it before building something that can be much larger than what it is made from. */
export function checkSize(bytes: number, what = 'a value', limit = MAX_SIZE): void {
  if (bytes > limit) refuse(`${what} is larger than ${limit / MEBIBYTE} MiB, which is the limit`)
}

export function checkDepth(depth: number, what: string, line?: number): void {
  if (depth > MAX_DEPTH) refuse(`${what} nested more than ${MAX_DEPTH} deep, which is the limit`, line)
}

/** The work that one rendering may do. It is counted, not timed, so that the result is the same everywhere. */
export class Budget {
  #steps = 0

  spend(steps: number): void {
    this.#steps += steps
    if (this.#steps > MAX_STEPS) refuse(`the template takes more than ${MAX_STEPS} steps, which is the limit`)
  }

  spendOnBytes(bytes: number): void {
    this.spend(bytes / BYTES_PER_STEP)
  }
}
