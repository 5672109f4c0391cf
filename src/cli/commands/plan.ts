import { Command, Option } from 'commander'
import { collect, outputOption, withFileFlags } from '../flags.js'
import { withPolicyFlags } from '../policies.js'

const EXIT_CODES = `
Exit codes: 0 done, 1 an error or a plan that did not settle, 2 changes (with --detailed-exitcode).

Example:
  reckon plan --policy usage -f manifests/ --now 2027-03-01 --advance 30d`

export const planCommand = (): Command =>
  withFileFlags(withPolicyFlags(new Command('plan')))
    .description('Show what an operator would do to the objects in some files, with no cluster.')
    .option('--now <time>', 'when the plan starts, such as 2027-03-01T09:00:00Z (default: the present)')
    .option('--advance <duration>', 'how far the clock then moves, such as 90m, 720h or 30d')
    .option('--delete <kind/name>', 'delete an object once the operator has settled (repeatable)', collect)
    .option('-n, --namespace <name>', 'the namespace of the objects to delete (default: "default")')
    .option('--delete-in <cluster>', 'their cluster, when several have such an object')
    .addOption(
      new Option('--cascade <mode>', 'what becomes of their dependents').choices([
        'background',
        'foreground',
        'orphan',
      ]),
    )
    .addOption(outputOption('text', 'json', 'yaml'))
    .option('--detailed-exitcode', 'exit with 2 when there are changes')
    .option('--show-secrets', 'print Secret data, and what was made from it')
    .addHelpText('after', EXIT_CODES)
    .action(async (flags) => (await import('../plan/run-plan.js')).runPlan(flags))
