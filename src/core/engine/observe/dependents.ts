import { deepEqual } from 'fast-equals'
import type { Cause } from '../step.js'

export interface Reader {
  wake(cause: Cause): void
  /** What it read is being loaded again. Only a reader whose result others read needs to know. */
  invalidate?(): void
}

export type Unsubscribe = () => void

export type AnyPart = (whole: never) => unknown

/** A part that throws counts as changed, so that its reader runs and meets the error itself. */
export function partDiffers(part: AnyPart, before: unknown, after: unknown): boolean {
  try {
    return !deepEqual(part(before as never), part(after as never))
  } catch {
    return true
  }
}

export type Interest = { readonly reader: Reader; readonly part?: AnyPart }

/** Who depends on what. Those who share a part are grouped, so that it is compared once for all of them. */
export class Dependents<Each extends Interest = Interest> {
  private readonly topics = new Map<string, Map<AnyPart | undefined, Set<Each>>>()

  get isEmpty(): boolean {
    return this.topics.size === 0
  }

  add(topic: string, interest: Each): Unsubscribe {
    const groups = this.topics.get(topic) ?? new Map<AnyPart | undefined, Set<Each>>()
    const group = groups.get(interest.part) ?? new Set<Each>()
    this.topics.set(topic, groups.set(interest.part, group.add(interest)))
    return () => {
      group.delete(interest)
      if (group.size === 0) groups.delete(interest.part)
      if (groups.size === 0) this.topics.delete(topic)
    }
  }

  groups(topic: string): Iterable<readonly [AnyPart | undefined, ReadonlySet<Each>]> {
    return this.topics.get(topic) ?? []
  }

  wake(topic: string, cause: Cause, differs: (part: AnyPart) => boolean = () => true): void {
    for (const [part, group] of this.groups(topic)) {
      if (part === undefined || differs(part)) for (const { reader } of group) reader.wake(cause)
    }
  }
}
