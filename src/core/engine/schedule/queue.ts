import { Fifo } from '../runtime/fifo.js'
import { FRESH_IN_A_ROW } from '../runtime/limiter.js'
import type { Priority } from './priority.js'

/** An item's place in a lane, and then its claim on a worker. */
export type Ticket<Item> = {
  readonly item: Item
  readonly order: number
  priority: Priority
  ahead: Ticket<Item> | undefined
  behind: Ticket<Item> | undefined
}

/** A linked list, so that a ticket can leave from the middle. */
class Line<Item> {
  first: Ticket<Item> | undefined
  size = 0
  private last: Ticket<Item> | undefined

  push(ticket: Ticket<Item>): void {
    ticket.ahead = this.last
    if (this.last) this.last.behind = ticket
    else this.first = ticket
    this.last = ticket
    this.size++
  }

  remove(ticket: Ticket<Item>): void {
    const { ahead, behind } = ticket
    if (ahead) ahead.behind = behind
    else this.first = behind
    if (behind) behind.ahead = ahead
    else this.last = ahead
    ticket.ahead = undefined
    ticket.behind = undefined
    this.size--
  }
}

/** The due keys of one controller in one cluster, and how many of its workers are busy. */
export class Lane<Item> {
  readonly lines = { fresh: new Line<Item>(), retry: new Line<Item>(), backlog: new Line<Item>() }
  busy = 0
  isListed = false
  /** A failing key may fail slowly, by a timeout, so retries leave a quarter of the workers to the others. */
  private retriesLeft: number
  private freshInARow = 0
  private retryIsNext = true

  constructor(private readonly workers: number) {
    this.retriesLeft = Math.max(1, Math.floor(workers * 0.75))
  }

  get size(): number {
    const { fresh, retry, backlog } = this.lines
    return fresh.size + retry.size + backlog.size
  }

  /** Who gets a worker next, if anyone can. Fresh keys overtake older ones, but only a few in a row. */
  get next(): Ticket<Item> | undefined {
    if (this.busy >= this.workers) return undefined
    const fresh = this.lines.fresh.first
    const backlog = this.lines.backlog.first
    const retry = this.retriesLeft > 0 ? this.lines.retry.first : undefined
    const other = this.retryIsNext ? (retry ?? backlog) : (backlog ?? retry)
    if (fresh === undefined || other === undefined) return fresh ?? other
    return this.freshInARow < FRESH_IN_A_ROW || fresh.order < other.order ? fresh : other
  }

  occupy(ticket: Ticket<Item>): void {
    const { priority } = ticket
    this.lines[priority].remove(ticket)
    this.busy++
    if (priority === 'retry') this.retriesLeft--
    if (priority !== 'fresh') this.retryIsNext = priority === 'backlog'
    // Only overtaking counts, so that the first change after a quiet time is not the one that gives way.
    this.freshInARow = priority === 'fresh' && this.size > this.lines.fresh.size ? this.freshInARow + 1 : 0
  }

  vacate({ priority }: Ticket<Item>): void {
    this.busy--
    if (priority === 'retry') this.retriesLeft++
  }
}

/**
 * The lanes take turns. A turn lasts for as many keys as were waiting when it began, until the lane's workers are all
 * busy, or until the clock moves. So on a real clock no lane keeps another waiting, and on a simulated one a key that
 * many others wake runs once after them all.
 */
export class Queue<Item> {
  private readonly ready = new Fifo<Lane<Item>>()
  private turn: Lane<Item> | undefined
  private turnBegan = 0
  private turnLeft = 0
  private tickets = 0

  constructor(private readonly clock: { readonly now: number }) {}

  get hasReady(): boolean {
    return this.turn !== undefined || this.ready.size > 0
  }

  add(lane: Lane<Item>, item: Item, priority: Priority): Ticket<Item> {
    const ticket = { item, order: this.tickets++, priority, ahead: undefined, behind: undefined }
    lane.lines[priority].push(ticket)
    this.list(lane)
    return ticket
  }

  /** Moves a waiting ticket to the end of the fresh line. */
  promote(lane: Lane<Item>, ticket: Ticket<Item>): void {
    lane.lines[ticket.priority].remove(ticket)
    ticket.priority = 'fresh'
    lane.lines.fresh.push(ticket)
    this.list(lane)
  }

  /** The item occupies a worker until `free`. */
  take(): Item | undefined {
    if (this.turn && this.turnBegan !== this.clock.now) this.endTurn(this.turn)
    const lane = this.turn ?? this.beginTurn()
    const ticket = lane?.next
    if (lane === undefined || ticket === undefined) return undefined
    lane.occupy(ticket)
    if (--this.turnLeft === 0 || lane.next === undefined) this.endTurn(lane)
    return ticket.item
  }

  free(lane: Lane<Item>, ticket: Ticket<Item>): void {
    lane.vacate(ticket)
    this.list(lane)
  }

  private beginTurn(): Lane<Item> | undefined {
    this.turn = this.ready.shift()
    this.turnBegan = this.clock.now
    this.turnLeft = this.turn?.size ?? 0
    return this.turn
  }

  private endTurn(lane: Lane<Item>): void {
    this.turn = undefined
    lane.isListed = false
    this.list(lane)
  }

  private list(lane: Lane<Item>): void {
    if (lane.isListed || lane.next === undefined) return
    lane.isListed = true
    this.ready.push(lane)
  }
}
