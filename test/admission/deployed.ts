/** Runs an operator's webhooks on a control plane as the printed manifests would, but with no Service between. */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { install, startReplica } from '../manager/replicas.js'
import { keyPair, mountPair } from '../support/certificates.js'

export async function deployWithWebhooks(cluster, flags) {
  const [pair, certDir, caFile] = [keyPair('first'), join(cluster.folder, 'serving'), join(cluster.folder, 'ca.crt')]
  writeFileSync(caFile, pair.cert)
  mountPair(certDir, pair)
  const deployment = await install(cluster, [...flags, '--webhook-ca', caFile])
  const kinds = 'mutatingwebhookconfigurations,validatingwebhookconfigurations'
  const printed = JSON.parse(await cluster.kubectl(['get', kinds, '-o', 'json'])).items

  return {
    certDir,
    start: (more = []) =>
      startReplica(cluster, deployment, [
        '--webhook-port=0',
        '--webhook-host=127.0.0.1',
        `--webhook-cert-dir=${certDir}`,
        ...more,
      ]),
    /** Has the API server call this replica, and trust only this certificate. */
    async route(replica, { cert } = pair) {
      const { webhook: port } = replica.log().find(({ msg }) => msg === 'Started').ports
      const items = printed.map(({ metadata: { name }, webhooks, ...type }) => ({
        ...type,
        metadata: { name },
        webhooks: webhooks.map((webhook) => ({
          ...webhook,
          clientConfig: { url: `https://127.0.0.1:${port}${webhook.clientConfig.service.path}`, caBundle: btoa(cert) },
        })),
      }))
      await cluster.kubectl(['replace', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))
    },
  }
}
