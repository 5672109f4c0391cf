import { Command, Option } from 'commander'
import { outputOption, withFileFlags } from '../flags.js'

export function usageCommand(): Command {
  const report = withFileFlags(new Command('report'))
    .description('Time used per resource and trait value, from ResourceUsage records in files or else on the cluster.')
    .requiredOption('--from <time>', 'where the window starts, such as 2027-03-01 or 2027-03-01T09:00:00Z')
    .requiredOption('--to <time>', 'where the window ends; this instant is not part of it')
    .option('--now <time>', 'how far the spans that are still open run (default: the present)')
    .addOption(outputOption('table', 'csv', 'json', 'html'))
    .addOption(
      new Option('--kubeconfig <file>', 'the kubeconfig of the cluster with the records').conflicts('filename'),
    )
    .addOption(new Option('--context <name>', 'a context of the kubeconfig').conflicts('filename'))
    .action(async (flags) => (await import('../usage/report.js')).report(flags))
  return new Command('usage').description('Work with the records of the usage policy.').addCommand(report)
}
