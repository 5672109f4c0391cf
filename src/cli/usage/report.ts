import * as E from 'fp-ts/lib/Either.js'
import { usageReport } from '../../policies/usage/report.js'
import { printAll } from '../output.js'
import { nowFlag, timeFlag } from '../times.js'
import { FORMATS } from './formats.js'
import { usageAsHtml } from './html.js'
import { type RecordFlags, readRecords } from './records.js'

type ReportFlags = RecordFlags & {
  readonly from: string
  readonly to: string
  readonly now?: string
  readonly output: keyof typeof FORMATS | 'html'
}

export async function report(flags: ReportFlags): Promise<void> {
  const window = { from: timeFlag('--from', flags.from), to: timeFlag('--to', flags.to), now: nowFlag(flags.now) }
  const records = await readRecords(flags)
  const reports = usageReport(records, window)
  if (E.isLeft(reports)) throw new Error(reports.left)
  const { output } = flags
  await printAll(output === 'html' ? usageAsHtml(reports.right, records, window) : [FORMATS[output](reports.right)])
}
