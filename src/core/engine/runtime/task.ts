/**
 * Coroutines that are resumed synchronously. They let effect sequencing read like async code, while the engine
 * stays a deterministic state machine with no promises in it.
 */
import { Fifo } from './fifo.js'

type Suspension = (resume: (value: unknown) => void) => void

export type Task<Result> = Generator<Suspension, Result, unknown>

export function* suspend<Value>(start: (resume: (value: Value) => void) => void): Task<Value> {
  return (yield start) as Value
}

export function spawn<Result>(task: Task<Result>, done: (result: Result) => void = () => {}): void {
  const resume = (value: unknown): void => {
    const next = task.next(value)
    if (next.done) done(next.value)
    else next.value(resume)
  }
  resume(undefined)
}

/** Runs the tasks side by side. */
export function* all<Result>(tasks: readonly Task<Result>[]): Task<Result[]> {
  const results: Result[] = []
  let unfinished = tasks.length
  let allDone = (): void => {}
  for (const [at, task] of tasks.entries()) {
    spawn(task, (result) => {
      results[at] = result
      if (--unfinished === 0) allDone()
    })
  }
  if (unfinished > 0)
    yield* suspend<void>((resume) => {
      allDone = resume
    })
  return results
}

/** How many of the fresh may overtake in a row, in a queue or for a request, before one of the others goes. */
export const FRESH_IN_A_ROW = 3

class Line {
  running = 0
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

/** Lets `limit` tasks of each name run at once. The others wait their turn, and bulk work gives way to the rest. */
export class Limiter {
  private readonly lines = new Map<string, Line>()

  constructor(private readonly limit: number) {}

  *run<Result>(name: string, task: Task<Result>, isBulk = false): Task<Result> {
    const line = this.lines.get(name) ?? new Line()
    this.lines.set(name, line)
    if (line.running < this.limit && line.size === 0) line.running++
    else yield* suspend<void>((resume) => (isBulk ? line.bulk : line.fresh).push(resume))
    const result = yield* task
    line.running--
    if (!line.isMoving) this.move(name, line)
    return result
  }

  /** In one loop: if each task started the next, a long line of those that end at once would overflow the stack. */
  private move(name: string, line: Line): void {
    line.isMoving = true
    while (line.running < this.limit && line.size > 0) {
      line.running++
      line.shift()?.()
    }
    line.isMoving = false
    if (line.running === 0) this.lines.delete(name)
  }
}
