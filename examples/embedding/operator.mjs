// An operator written on @kubernetes/client-node, which labels each Namespace, adopts Reckon's idler policy.
import { createServer } from 'node:http'
import { CoreV1Api, KubeConfig, makeInformer } from '@kubernetes/client-node'
import { idlerPolicy } from 'kube-reckon/idler'
import { createManager } from 'kube-reckon/manager'
import { pino } from 'pino'
import { Counter, Registry } from 'prom-client'

// What the operator had already.
const kubeConfig = new KubeConfig()
kubeConfig.loadFromDefault()
const logger = pino()
const registry = new Registry()
const stopping = new AbortController()
process.once('SIGTERM', () => stopping.abort())

const core = kubeConfig.makeApiClient(CoreV1Api)
const labelled = new Counter({ name: 'namespaces_labelled_total', help: 'Labels added.', registers: [registry] })
const informer = makeInformer(kubeConfig, '/api/v1/namespaces', () => core.listNamespace())
informer.on('add', ({ metadata: { name } }) =>
  core.patchNamespace({ name, body: [{ op: 'add', path: '/metadata/labels/seen', value: 'true' }] }).then(
    () => labelled.inc(),
    (error) => logger.error(error),
  ),
)
await informer.start()

// What it takes to adopt a policy.
const manager = await createManager({
  operator: idlerPolicy(),
  kubeConfig,
  logger: logger.child({ part: 'idler' }),
  registry,
})

const server = createServer((request, response) =>
  manager.handlers.all(request, response, () => response.end('The host answers every other path.\n')),
).listen(Number(process.env.PORT ?? 8080), process.env.HOST)

try {
  await manager.run(stopping.signal)
} finally {
  server.close()
  await informer.stop()
}
