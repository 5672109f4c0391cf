import { Command } from 'commander'

export const initCommand = (): Command =>
  new Command('init')
    .description(
      'Write a small working operator, with tests, a sample to plan and a Dockerfile. It overwrites nothing.',
    )
    .argument('<folder>', 'where the project goes; it is made if need be')
    .action(async (folder) => (await import('../init/init.js')).init(folder))
