import { relative, sep } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { CONFIG_FOLDER, MANIFEST_PARTS, type ManifestPart } from '../../adapters/manifests/parts.js'
import { collect } from '../flags.js'
import { print, printable, warn } from '../output.js'
import { manifest } from '../package.js'
import { loadOperator, type PolicyFlags, withPolicyFlags } from '../policies.js'

type Flags = PolicyFlags & {
  readonly only?: readonly ManifestPart[]
  readonly name?: string
  readonly namespace?: string
  readonly image: string
  readonly replicas?: number
  readonly shards?: number
  readonly watchNamespace?: readonly string[]
  readonly cluster?: readonly string[]
  readonly forCluster?: string
  readonly webhookCa?: string
}

const PROTECTION_FILE = 'protection.json'

function collectParts(list: string, earlier: readonly ManifestPart[] = []): ManifestPart[] {
  const parts = list.split(',').map((name) => {
    const part = MANIFEST_PARTS.find((known) => known === name.trim())
    if (part === undefined) throw new InvalidArgumentError(`The parts are: ${MANIFEST_PARTS.join(', ')}.`)
    return part
  })
  return [...earlier, ...parts]
}

function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number.')
  return Number(text)
}

/** An image holds the project's files, not this machine's folders. */
const pathInImage = (file: string): string => relative('.', file).replaceAll(sep, '/')

/** The policy flags that this command was given, to hand on to `reckon run`. */
function policyFlagsOf(command: Command): string[] {
  const values = {
    ...command.opts(),
    operator: command.opts<Flags>().operator?.map(pathInImage),
    protectionConfig: `${CONFIG_FOLDER}/${PROTECTION_FILE}`,
  }
  return withPolicyFlags(new Command()).options.flatMap((option) => {
    const name = option.attributeName()
    if (command.getOptionValueSource(name) !== 'cli') return []
    return option.required
      ? [Reflect.get(values, name)].flat().map((value) => `${option.long}=${value}`)
      : `${option.long}`
  })
}

async function configFilesOf({ protectionConfig }: Flags): Promise<Record<string, string>> {
  if (protectionConfig === undefined) return {}
  const { readProtectionConfig } = await import('../protection/config.js')
  return { [PROTECTION_FILE]: JSON.stringify(await readProtectionConfig(protectionConfig), undefined, 2) }
}

/** Only the certificates, since a private key in the same file must not be printed. */
async function readCa(file: string): Promise<string> {
  const { readSource } = await import('../input/files.js')
  const { text } = await readSource(file, warn)
  const certificates = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g)
  if (certificates === null) throw new Error(`${file}: there is no certificate in PEM form.`)
  return `${certificates.join('\n').replaceAll('\r', '')}\n`
}

async function printManifests(flags: Flags, command: Command): Promise<void> {
  const { manifestNotes, manifestsOf } = await import('../../adapters/manifests/manifests.js')
  const { toYamlStream } = await import('../../core/yaml/print.js')
  const clusters = [flags.cluster ?? [], flags.forCluster ?? []].flat()
  const operator = await loadOperator(flags, { clusters })
  const options = {
    ...flags,
    clusters,
    watchNamespaces: flags.watchNamespace,
    policyFlags: policyFlagsOf(command),
    configFiles: await configFilesOf(flags),
    webhookCa: flags.webhookCa && (await readCa(flags.webhookCa)),
  }

  const objects = manifestsOf(operator, options)
  if (objects.length === 0) warn(`Operator ${operator.name} has no such manifests.`)
  const outside = flags.operator?.find((file) => pathInImage(file).startsWith('../'))
  if (outside && objects.some(({ kind }) => kind === 'Deployment')) {
    warn(`${outside} is outside this folder. The Deployment looks for it at ${pathInImage(outside)} in the image.`)
  }
  const comments = manifestNotes(operator, options).map((note) => `# ${printable(note)}\n`)
  await print(comments.join('') + toYamlStream(objects))
}

export const manifestsCommand = (): Command =>
  withPolicyFlags(new Command('manifests'))
    .description('Print what installs an operator: its namespace, CRDs, least-privilege RBAC, Deployment and webhooks.')
    .option('--only <parts>', `print only these of ${MANIFEST_PARTS.join(', ')} (comma-separated)`, collectParts)
    .option('--name <name>', "of the ServiceAccount and the Deployment (default: the operator's)")
    .option('-n, --namespace <name>', 'where the operator runs (default: NAME-system)')
    .option('--image <image>', 'an image whose entry point is reckon', `${manifest.name}:${manifest.version}`)
    .option('--replicas <count>', 'how many replicas run (default: 1)', parseCount)
    .option('--shards <count>', 'split the keys between the replicas (default: one replica leads)', parseCount)
    .option('--watch-namespace <name>', 'confine the operator and its RBAC to a namespace (repeatable)', collect)
    .option('--cluster <name>', 'another cluster, reached through Secret NAME-kubeconfig (repeatable)', collect)
    .option('--webhook-ca <file>', "the CA of the webhooks' certificate (default: cert-manager issues one)")
    .option('--for-cluster <name>', 'print what that other cluster needs instead')
    .action(printManifests)
