import { Command } from 'commander'
import { outputOption } from '../flags.js'
import { withPolicyFlags } from '../policies.js'

const EXIT_CODES = `
Exit codes: 0 done, 1 an error, 2 differences (with --detailed-exitcode).

Examples:
  reckon replay runs.jsonl --operator operator.ts
  reckon replay runs.jsonl --operator operator.ts --line 12 --write-test expiry.test.ts`

export const replayCommand = (): Command =>
  withPolicyFlags(new Command('replay'))
    .description("Run recorded reconciles against today's code, with no cluster, and show where the effects differ.")
    .argument('<file>', 'written by reckon run --record')
    .option('--line <number>', 'only the reconcile on this line of the file')
    .option('--write-test <file>', 'write that reconcile out as a vitest test')
    .addOption(outputOption('text', 'json'))
    .option('--detailed-exitcode', 'exit with 2 when a reconcile differs')
    .option('--require-all', 'fail when a reconcile is not replayable, or there is none')
    .addHelpText('after', EXIT_CODES)
    .action(async (file, flags) => (await import('../replay/run-replay.js')).runReplay(file, flags))
