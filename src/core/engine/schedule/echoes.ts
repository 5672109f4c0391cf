import { type ObjectRef, objectId } from '../../../effects/reference.js'
import { MAX_CAUSES } from '../observe/derivations.js'
import type { Cause } from '../step.js'

/** Failed runs in a row that may follow each other's writes at once, since those that succeed may be getting somewhere. */
const PATIENCE = 8

const markOf = (ref: ObjectRef, resourceVersion = 'gone'): string => `${objectId(ref)}|${resourceVersion}`

/** Knows the wake-ups that a key's last run caused itself, so that writing before it fails cannot defeat its back-off. */
export class Echoes {
  private own?: Set<string | Cause>
  /** Set while a run is under way, when a watch may tell of a write before its reply does. */
  private heard?: Cause[]
  /** Failed runs since the key last succeeded, or someone else woke it. */
  private setbacks = 0

  begin(): void {
    this.own = undefined
    this.heard = []
  }

  /** Without a version, the write removed the object. */
  wrote(ref: ObjectRef, resourceVersion: string | undefined): void {
    this.caused(markOf(ref, resourceVersion))
  }

  caused(echo: Cause | string): void {
    this.own ??= new Set()
    this.own.add(echo)
  }

  /** Whether all that woke the key during the run can wait for its retry. */
  end(willRetry: boolean): boolean {
    const { heard = [] } = this
    this.heard = undefined
    this.setbacks = willRetry ? this.setbacks + 1 : 0
    if (!willRetry) this.own = undefined
    return heard.every((cause) => this.mutes(cause))
  }

  hear(cause: Cause): void {
    this.heard?.push(cause)
  }

  /** Whether a wake-up between two runs can wait for the retry. */
  mutes(cause: Cause): boolean {
    if (this.isOwn(cause)) return this.setbacks >= PATIENCE
    if (cause.type !== 'retry' && cause.type !== 'timer') this.setbacks = 0
    return false
  }

  private isOwn(cause: Cause): boolean {
    if (this.own === undefined) return false
    if ('ref' in cause)
      return this.own.has(markOf(cause.ref, cause.type === 'deleted' ? undefined : cause.resourceVersion))
    if (cause.type !== 'derived') return this.own.has(cause)
    // A full list may have left someone else's change out.
    return cause.causes.length < MAX_CAUSES && cause.causes.every((inner) => this.isOwn(inner))
  }
}
