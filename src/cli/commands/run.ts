import { Command } from 'commander'
import { withPolicyFlags } from '../policies.js'
import { optionOf, SETTINGS } from '../run/flags.js'

export function runCommand(): Command {
  const command = withPolicyFlags(new Command('run'))
    .description('Run an operator on a cluster until SIGTERM.')
    .action(async (flags) => (await import('../run/run.js')).run(flags))
  for (const setting of Object.values(SETTINGS)) command.addOption(optionOf(setting))
  return command
}
