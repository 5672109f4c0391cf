import { jsonEquals } from '../util/json.js'
import { getOrAdd } from '../util/maps.js'
import { type Change, describeChange, FINALIZERS, type Path } from './change.js'
import { describeEffect } from './describe.js'
import { type Effect, type FinalizerEffect, flattenEffects, isDraft, type PatchEffect } from './effect.js'
import { PathTree } from './path-tree.js'
import { objectId } from './reference.js'

export function changesOf(effect: PatchEffect | FinalizerEffect): readonly Change[] {
  if ('changes' in effect) return effect.changes
  const key = effect.finalizer
  return [
    effect.type === 'addFinalizer'
      ? { op: 'put', path: FINALIZERS, key, value: key }
      : { op: 'drop', path: FINALIZERS, key },
  ]
}

/** A change that shifts a list's items affects the whole list, because it makes other drafts' positions wrong. */
const affectedPath = ({ op, path }: Change): Path =>
  op !== 'set' && typeof path.at(-1) === 'number' ? path.slice(0, -1) : path

/** Two changes whose paths overlap do not clash if they merge by key, or are the very same. */
function clash(first: Change, second: Change): boolean {
  if ('key' in first && 'key' in second) return false
  return affectedPath(first) !== first.path || !jsonEquals(first, second)
}

function refuseOverlaps(effects: readonly Effect[]): void {
  const drafts = flattenEffects(effects)
    .filter(isDraft)
    .filter(({ changes }) => changes.length > 0)
  if (drafts.length < 2) return
  const byObject = new Map<string, PathTree<{ readonly draft: PatchEffect; readonly change: Change }>>()
  for (const draft of drafts) {
    const earlier = getOrAdd(byObject, objectId(draft.target), () => new PathTree())
    for (const change of draft.changes) {
      for (const other of earlier.overlapping(affectedPath(change))) {
        if (!clash(other.change, change)) continue
        throw new Error(
          `Two drafts both change ${describeChange(change)}: "${describeEffect(other.draft)}" and "${describeEffect(draft)}". ` +
            'Make that change in one recipe.',
        )
      }
    }
    for (const change of draft.changes) earlier.add(affectedPath(change), { draft, change })
  }
}

function joinNeighbours(effects: readonly Effect[]): Effect[] {
  const joined: Effect[] = []
  for (const effect of effects) {
    if (isDraft(effect) && effect.changes.length === 0) continue
    const last = joined.at(-1)
    if (effect.type === 'independently') {
      const branches = effect.branches.map(joinNeighbours).filter((branch) => branch.length > 0)
      if (branches.length > 0) joined.push({ ...effect, branches })
    } else if (!isDraft(effect)) {
      joined.push(effect)
    } else if (
      last?.type === effect.type &&
      last.mayDropFields === effect.mayDropFields &&
      jsonEquals(last.target, effect.target) &&
      jsonEquals(last.guard, effect.guard)
    ) {
      joined[joined.length - 1] = { ...last, ...effect, changes: [...last.changes, ...effect.changes] }
    } else {
      joined.push(effect)
    }
  }
  return joined
}

/** For a draft that found its condition as wanted, this holds the change that would make it so. */
const restatements = new WeakMap<Effect, () => Change & { readonly key: string }>()

/** Marks an empty draft as one that must still undo what an earlier draft of its run does to the same condition. */
export function restating(draft: Effect, change: () => Change & { readonly key: string }): Effect {
  restatements.set(draft, change)
  return draft
}

/**
 * Fills in each empty draft whose condition an earlier draft of the run changes. Otherwise two drafts that disagree
 * would win in turns, run after run. `earlier` gathers the changes so far, by object.
 */
function withRestatements(
  effects: readonly Effect[],
  earlier = new Map<string, readonly Change[]>(),
): readonly Effect[] {
  return effects.map((effect) => {
    if (effect.type === 'independently')
      return { ...effect, branches: effect.branches.map((branch) => withRestatements(branch, earlier)) }
    if (effect.type !== 'patchStatus') return effect
    const id = objectId(effect.target)
    const made = earlier.get(id) ?? []
    const change = made.length > 0 ? restatements.get(effect)?.() : undefined
    if (effect.changes.length > 0) earlier.set(id, [...made, ...effect.changes])
    return change && made.some((each) => 'key' in each && each.key === change.key)
      ? { ...effect, changes: [change] }
      : effect
  })
}

/** Drops empty drafts and makes one write of neighbouring drafts of one object. Throws if two drafts overlap. */
export function composeEffects(effects: readonly Effect[]): Effect[] {
  if (effects.length <= 1 && effects[0]?.type !== 'independently') return joinNeighbours(effects)
  refuseOverlaps(effects)
  return joinNeighbours(withRestatements(effects))
}
