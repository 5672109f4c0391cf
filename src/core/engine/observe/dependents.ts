import { deepEqual } from 'fast-equals'
import { getOrAdd } from '../../maps.js'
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

type Groups<Each> = Map<AnyPart | undefined, Set<Each>>

/** Most topics have one reader, and a list of a few is far smaller and quicker than a map of sets. */
const FEW = 4

/** Who depends on what. Where many share a part they are grouped, so that it is compared once for all of them. */
export class Dependents<Each extends Interest = Interest> {
  private readonly topics = new Map<string, readonly Each[] | Groups<Each>>()

  get isEmpty(): boolean {
    return this.topics.size === 0
  }

  add(topic: string, interest: Each): Unsubscribe {
    const known = this.topics.get(topic)
    if (known === undefined) this.topics.set(topic, [interest])
    else if (known instanceof Map) join(known, interest)
    else
      this.topics.set(
        topic,
        known.length < FEW ? [...known, interest] : [...known, interest].reduce(join<Each>, new Map()),
      )
    return () => this.remove(topic, interest)
  }

  groups(topic: string): Iterable<readonly [AnyPart | undefined, Iterable<Each>]> {
    const known = this.topics.get(topic) ?? []
    return known instanceof Map ? known : known.map((interest) => [interest.part, [interest]])
  }

  wake(topic: string, cause: Cause, differs: (part: AnyPart) => boolean = () => true): void {
    for (const [part, group] of this.groups(topic)) {
      if (part === undefined || differs(part)) for (const { reader } of group) reader.wake(cause)
    }
  }

  private remove(topic: string, interest: Each): void {
    const known = this.topics.get(topic) ?? []
    if (known instanceof Map) {
      const group = known.get(interest.part)
      if (group?.delete(interest) && group.size === 0) known.delete(interest.part)
      if (known.size === 0) this.topics.delete(topic)
      return
    }
    const others = known.filter((other) => other !== interest)
    if (others.length > 0) this.topics.set(topic, others)
    else this.topics.delete(topic)
  }
}

function join<Each extends Interest>(groups: Groups<Each>, interest: Each): Groups<Each> {
  getOrAdd(groups, interest.part, () => new Set<Each>()).add(interest)
  return groups
}
