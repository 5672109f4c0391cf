import { Command } from 'commander'
import { collect } from '../flags.js'
import { withPolicyFlags } from '../policies.js'

export const runCommand = (): Command =>
  withPolicyFlags(new Command('run'))
    .description('Run an operator on a cluster until SIGTERM.')
    .option('--kubeconfig <file>', 'the kubeconfig of the home cluster')
    .option('--context <name>', 'a context of the kubeconfig')
    .option('--cluster <name=kubeconfig>', 'another cluster (repeatable)', collect)
    .action(async (flags) => (await import('../run/run.js')).run(flags))
