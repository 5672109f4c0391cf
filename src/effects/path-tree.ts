import { getOrAdd } from '../util/maps.js'
import type { Path } from './change.js'

/** Items under paths. Comparing each of thousands of changed paths with every other would take seconds. */
export class PathTree<Item> {
  private readonly items: Item[] = []
  private readonly children = new Map<string | number, PathTree<Item>>()

  add(path: Path, item: Item): void {
    const node = path.reduce<PathTree<Item>>((at, step) => getOrAdd(at.children, step, () => new PathTree()), this)
    node.items.push(item)
  }

  /** The items at this path, above it and below it. */
  *overlapping(path: Path, depth = 0): Generator<Item> {
    yield* this.items
    const step = path[depth]
    if (step !== undefined) yield* this.children.get(step)?.overlapping(path, depth + 1) ?? []
    else for (const child of this.children.values()) yield* child.overlapping(path, depth)
  }
}
