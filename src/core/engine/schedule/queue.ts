import { Fifo } from '../runtime/fifo.js'

/** The due keys of one controller in one cluster, and how many of its workers are busy. */
export class Lane<Item> {
  readonly waiting = new Fifo<Item>()
  busy = 0
  added = 0
  isListed = false

  constructor(readonly workers: number) {}
}

/**
 * The lanes take turns. A turn lasts for the keys that were waiting when it began, or until the lane's workers are all
 * busy. So a key that many others wake runs once after them all, and a hot key starves nobody.
 */
export class Queue<Item> {
  private readonly ready = new Fifo<Lane<Item>>()
  private turn?: { readonly lane: Lane<Item>; left: number }

  get hasReady(): boolean {
    return this.turn !== undefined || this.ready.size > 0
  }

  add(lane: Lane<Item>, item: Item): void {
    lane.waiting.push(item)
    lane.added++
    this.list(lane)
  }

  /** The item occupies a worker until `free`. */
  take(): Item | undefined {
    const lane = this.turn?.lane ?? this.ready.shift()
    if (lane === undefined) return undefined
    this.turn ??= { lane, left: lane.waiting.size }
    const item = lane.waiting.shift()
    lane.busy++
    if (--this.turn.left === 0 || lane.busy >= lane.workers) {
      this.turn = undefined
      lane.isListed = false
      this.list(lane)
    }
    return item
  }

  free(lane: Lane<Item>): void {
    lane.busy--
    this.list(lane)
  }

  private list(lane: Lane<Item>): void {
    if (lane.isListed || lane.waiting.size === 0 || lane.busy >= lane.workers) return
    lane.isListed = true
    this.ready.push(lane)
  }
}
