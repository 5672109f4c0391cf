import * as E from 'fp-ts/lib/Either.js'
import { usageReport } from '../../policies/usage/report.js'
import { print } from '../output.js'
import { nowFlag, timeFlag } from '../times.js'
import { FORMATS } from './formats.js'
import { type RecordFlags, readRecords } from './records.js'

type ReportFlags = RecordFlags & {
  readonly from: string
  readonly to: string
  readonly now?: string
  readonly output: keyof typeof FORMATS
}

export async function report(flags: ReportFlags): Promise<void> {
  const window = { from: timeFlag('--from', flags.from), to: timeFlag('--to', flags.to), now: nowFlag(flags.now) }
  const reports = usageReport(await readRecords(flags), window)
  if (E.isLeft(reports)) throw new Error(reports.left)
  await print(FORMATS[flags.output](reports.right))
}
