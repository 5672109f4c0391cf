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

type Line = { running: number; isMoving: boolean; readonly waiting: Fifo<() => void> }

/** Lets `limit` tasks of each name run at once. The others wait their turn. */
export class Limiter {
  private readonly lines = new Map<string, Line>()

  constructor(private readonly limit: number) {}

  *run<Result>(name: string, task: Task<Result>): Task<Result> {
    const line = this.lines.get(name) ?? { running: 0, isMoving: false, waiting: new Fifo() }
    this.lines.set(name, line)
    if (line.running < this.limit && line.waiting.size === 0) line.running++
    else yield* suspend<void>((resume) => line.waiting.push(resume))
    const result = yield* task
    line.running--
    if (!line.isMoving) this.move(name, line)
    return result
  }

  /** In one loop: if each task started the next, a long line of those that end at once would overflow the stack. */
  private move(name: string, line: Line): void {
    line.isMoving = true
    while (line.running < this.limit && line.waiting.size > 0) {
      line.running++
      line.waiting.shift()?.()
    }
    line.isMoving = false
    if (line.running === 0) this.lines.delete(name)
  }
}
