import { once } from 'node:events'
import { openConnections } from '../../adapters/kubernetes/connections.js'
import { Driver } from '../../adapters/kubernetes/driver.js'
import { defaultLogger } from '../../adapters/manager/logger.js'
import { stepLogger } from '../../adapters/manager/step-log.js'
import { loadOperator, type PolicyFlags } from '../policies.js'

type Flags = PolicyFlags & { kubeconfig?: string; context?: string; cluster?: string[] }

function parseCluster(text: string): [string, { kubeconfig: string }] {
  const [, name, kubeconfig] = /^([^=]+)=(.+)$/.exec(text) ?? []
  if (!name || !kubeconfig) throw new Error(`--cluster "${text}" is not NAME=KUBECONFIG.`)
  return [name, { kubeconfig }]
}

export async function run(flags: Flags): Promise<void> {
  const clusters = Object.fromEntries((flags.cluster ?? []).map(parseCluster))
  const operator = await loadOperator(flags, { clusters: Object.keys(clusters) })
  const logger = defaultLogger(operator.name, 'info')
  const connections = await openConnections({ home: flags, clusters })
  try {
    const reply = await connections.request(undefined, { verb: 'discover', group: '' })
    if (reply._tag === 'Left') throw new Error(`The cluster cannot be used: ${reply.left.message}`)
    const driver = new Driver(operator, connections, {
      onStep: stepLogger(logger),
      onNotice: ({ level, message }) => logger[level]({}, message),
    })
    logger.info({}, 'Started')
    await Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')])
    await driver.drain()
    driver.stop()
  } finally {
    await connections.close()
  }
}
