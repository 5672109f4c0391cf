import { type ObjectRef, objectId } from '../../../effects/reference.js'
import { MAX_CAUSES } from '../observe/derivations.js'
import type { Cause } from '../step.js'

const markOf = (ref: ObjectRef, resourceVersion = 'gone'): string => `${objectId(ref)}|${resourceVersion}`

/** Knows the wake-ups that a key's last run caused itself, which neither defeat its back-off nor make it fresh. */
export class Echoes {
  private own: Set<string | Cause> | undefined

  begin(): void {
    this.own = undefined
  }

  /** Without a version, the write removed the object. */
  wrote(ref: ObjectRef, resourceVersion: string | undefined): void {
    this.caused(markOf(ref, resourceVersion))
  }

  caused(echo: Cause | string): void {
    this.own ??= new Set()
    this.own.add(echo)
  }

  isOwn(cause: Cause): boolean {
    if (this.own === undefined) return false
    if ('ref' in cause)
      return this.own.has(markOf(cause.ref, cause.type === 'deleted' ? undefined : cause.resourceVersion))
    if (cause.type !== 'derived') return this.own.has(cause)
    // A full list may have left someone else's change out.
    return cause.causes.length < MAX_CAUSES && cause.causes.every((inner) => this.isOwn(inner))
  }
}
