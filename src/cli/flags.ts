import { type Command, Option } from 'commander'

/** The parser of a flag that may be repeated. */
export const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value]

/** Adds the flags that `readObjects` reads. */
export const withFileFlags = (command: Command): Command =>
  command
    .option('-f, --filename <path...>', 'YAML or JSON files, folders of them, or - for stdin (repeatable)')
    .option('-R, --recursive', 'also read the subfolders of a folder')

/** The first format is the default. */
export const outputOption = (...formats: string[]): Option =>
  new Option('-o, --output <format>', 'what to print').choices(formats).default(formats[0])
