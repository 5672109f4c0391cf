import { Command } from 'commander'
import { manifestsCommand } from './commands/manifests.js'
import { planCommand } from './commands/plan.js'
import { replayCommand } from './commands/replay.js'
import { runCommand } from './commands/run.js'
import { usageCommand } from './commands/usage.js'
import { manifest } from './package.js'

/** A command's file holds its flags, and imports what does the work only when it runs, to keep start-up short. */
export function createProgram(): Command {
  const program = new Command('reckon')
    .description('Kubernetes operators as pure functions: plan them from files, or run them on a cluster.')
    .version(manifest.version)
  program.addCommand(planCommand())
  program.addCommand(manifestsCommand())
  program.addCommand(runCommand())
  program.addCommand(replayCommand())
  program.addCommand(usageCommand())
  return program
}
