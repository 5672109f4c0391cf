// Runs once for each change to a Job, and keeps an index of the Jobs up to date.
import { defineController, defineIndex, defineOperator, Job, Namespace } from 'kube-reckon'
import { createManager } from 'kube-reckon/manager'
import { reportCpu } from './report.mjs'

const [kubeconfig, jobs] = process.argv.slice(2)
let runs = 0

const idle = defineController({
  name: 'idle',
  for: Job,
  reconcile: () => {
    if (++runs % Number(jobs) === 0) setImmediate(reportCpu)
    return []
  },
})

const byTask = defineIndex(Job, { name: 'task', keys: ({ metadata }) => [metadata.labels['app.kubernetes.io/name']] })

const indexReader = defineController({
  name: 'index-reader',
  for: { kind: Namespace, name: 'default' },
  reads: [Job],
  reconcile: ({ view }) => {
    view.list(Job, { index: [byTask, 'none'] })
    return []
  },
})

// The stand-in for the server serves one stream and never ends it.
const timing = { shortWatchTimeout: 60_000 }

await (
  await createManager({
    kubeconfig,
    timing,
    operator: defineOperator({ name: 'idle', controllers: [idle, indexReader] }),
  })
).run()
