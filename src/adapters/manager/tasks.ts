/** It should end soon after its signal is aborted. If it fails before then, the manager stops. */
export type Task = (signal: AbortSignal) => void | Promise<void>

/** Gives a function that stops the tasks, and resolves when all have ended. */
export function startTasks(tasks: readonly Task[], onError: (error: unknown) => void): () => Promise<unknown> {
  const stopping = new AbortController()
  const running = tasks.map(async (task) => {
    try {
      await task(stopping.signal)
    } catch (error) {
      if (!stopping.signal.aborted) onError(error)
    }
  })
  return () => {
    stopping.abort()
    return Promise.all(running)
  }
}
