import { compareText } from '../util/json.js'
import type { Unknown } from './types.js'

/** What a plan could not know, each thing once. */
export class Unknowns {
  private readonly byMessage = new Map<string, Unknown>()

  readonly note = (type: Unknown['type'], message: string, mayHideDisruptions = false): void => {
    this.byMessage.set(message, { type, message, ...(mayHideDisruptions && { mayHideDisruptions }) })
  }

  /** Sorted, since fetches end in any order. */
  get all(): Unknown[] {
    return [...this.byMessage.values()].sort((one, other) => compareText(one.message, other.message))
  }
}
