import { BatchV1Api, KubeConfig, makeInformer } from '@kubernetes/client-node'
import { reportHolding } from './report.mjs'

await reportHolding(async () => {
  const kubeConfig = new KubeConfig()
  kubeConfig.loadFromFile(process.env.KUBECONFIG)
  const api = kubeConfig.makeApiClient(BatchV1Api)
  const informer = makeInformer(kubeConfig, '/apis/batch/v1/jobs', () => api.listJobForAllNamespaces())
  await informer.start()
  return () => informer.list().length
})
