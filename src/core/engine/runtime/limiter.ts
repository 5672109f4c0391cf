import { Fifo } from './fifo.js'
import { suspend, type Task } from './task.js'

/** How many of the fresh may overtake in a row, in a queue or for a request, before one of the others goes. */
export const FRESH_IN_A_ROW = 3

class Line {
  isMoving = false
  readonly fresh = new Fifo<() => void>()
  readonly bulk = new Fifo<() => void>()
  private freshInARow = 0

  get size(): number {
    return this.fresh.size + this.bulk.size
  }

  shift(): (() => void) | undefined {
    const isBulk = this.fresh.size === 0 || (this.bulk.size > 0 && this.freshInARow >= FRESH_IN_A_ROW)
    this.freshInARow = isBulk || this.bulk.size === 0 ? 0 : this.freshInARow + 1
    return (isBulk ? this.bulk : this.fresh).shift()
  }
}

/** Most never fill up, and so need no line. */
type Room = { running: number; line: Line | undefined }

/** Empty rooms are kept up to this many, since the same few names come again and again. */
const MOST_ROOMS = 16

/** Lets `limit` tasks of each name run at once. The others wait their turn, and bulk work gives way to the rest. */
export class Limiter {
  private readonly rooms = new Map<string, Room>()

  constructor(private readonly limit: number) {}

  /** Calls `start` when it is its turn. What it starts must end with `leave`. */
  enter(name: string, start: () => void, isBulk = false): void {
    let room = this.rooms.get(name)
    if (room === undefined) {
      room = { running: 0, line: undefined }
      this.rooms.set(name, room)
    }
    if (room.running < this.limit && !room.line?.size) {
      room.running++
      start()
      return
    }
    room.line ??= new Line()
    ;(isBulk ? room.line.bulk : room.line.fresh).push(start)
  }

  leave(name: string): void {
    const room = this.rooms.get(name)
    if (room === undefined) return
    room.running--
    const { line } = room
    if (line?.isMoving) return
    if (line) this.move(room, line)
    if (room.running === 0 && this.rooms.size > MOST_ROOMS) this.rooms.delete(name)
  }

  *run<Result>(name: string, task: Task<Result>): Task<Result> {
    let resume: (() => void) | undefined
    let hasEntered = false
    this.enter(name, () => {
      hasEntered = true
      resume?.()
    })
    if (!hasEntered)
      yield* suspend<void>((later) => {
        resume = later
      })
    const result = yield* task
    this.leave(name)
    return result
  }

  /** In one loop: if each task started the next, a long line of those that end at once would overflow the stack. */
  private move(room: Room, line: Line): void {
    line.isMoving = true
    while (room.running < this.limit && line.size > 0) {
      room.running++
      line.shift()?.()
    }
    line.isMoving = false
  }
}
