/** Deleting finished Jobs whose time to live has passed. */
import { inParallel, TTL_CONTROLLER, withArena } from './support/arena.js'
import { scaled } from './support/compare.js'
import { createJobs, finish, JOBS, pathOf } from './support/jobs.js'
import { race } from './support/race.js'

const deletionOf = (job) => ({
  method: 'DELETE',
  path: pathOf(job),
  body: { propagationPolicy: 'Foreground', preconditions: { uid: job.metadata.uid } },
})

export const run = () =>
  withArena(async (arena) => {
    const jobs = await createJobs(arena, scaled(5000), 30)
    await inParallel(jobs, (job) => finish(arena, job))
    await race(arena, {
      collection: JOBS,
      controller: 'expire-jobs',
      goFlags: TTL_CONTROLLER,
      writes: jobs.map(deletionOf),
      // With no garbage collector, a Job that is deleted in the foreground stays.
      isDone: ({ metadata }) => metadata.deletionTimestamp !== undefined,
    })
  })
