import { Command } from 'commander'
import { collect, withFileFlags } from '../flags.js'
import { optionOf, SETTINGS } from '../run/flags.js'

const EXAMPLES = `
Examples:
  reckon import -f cert-manager.crds.yaml --kind Certificate --out kinds.ts
  reckon import --live --group gateway.networking.k8s.io --out gateway.ts`

export const importCommand = (): Command =>
  withFileFlags(new Command('import'))
    .description("Turn CRD files, or a cluster's OpenAPI, into a TypeScript module of typed kinds.")
    .option('--live', "read the cluster's OpenAPI, which has its built-in and custom kinds")
    .addOption(optionOf(SETTINGS.kubeconfig))
    .addOption(optionOf(SETTINGS.context))
    .option('--group <name>', 'only this API group, which may be "core" (repeatable)', collect)
    .option('--kind <name>', 'only this kind (repeatable)', collect)
    .option('--out <file>', 'write the module to this file, and not to stdout')
    .addHelpText('after', EXAMPLES)
    .action(async (flags) => (await import('../import/run-import.js')).runImport(flags))
