import { createManager } from 'kube-reckon/manager'
import operator from './expire-jobs.mjs'
import { reportHolding } from './report.mjs'

await reportHolding(async () => {
  let synced
  // Tasks start once the caches have synced.
  const manager = await createManager({ operator, addToManager: (_, { addTask }) => addTask(async () => synced()) })
  await new Promise((resolve, reject) => {
    synced = resolve
    manager.run().catch(reject)
  })
  return async () => {
    const runs = await manager.context.registry.getSingleMetric('controller_runtime_reconcile_total').get()
    return runs.values.reduce((sum, { value }) => sum + value, 0)
  }
})
