/**
 * Coroutines that are resumed synchronously. They let effect sequencing read like async code, while the engine
 * stays a deterministic state machine with no promises in it.
 */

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
  tasks.forEach((task, at) => {
    spawn(task, (result) => {
      results[at] = result
      if (--unfinished === 0) allDone()
    })
  })
  if (unfinished > 0)
    yield* suspend<void>((resume) => {
      allDone = resume
    })
  return results
}
