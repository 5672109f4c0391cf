import * as E from 'fp-ts/lib/Either.js'
import { formatTime } from '../../core/codecs/time.js'
import { isCompleted, type ResourceUsage } from '../../policies/usage/kinds.js'
import { usageReport } from '../../policies/usage/report.js'
import { lastChangeOf } from '../../policies/usage/spans.js'
import { printAll, warn } from '../output.js'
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

/** A plan's records can lie in the future, where their open spans would count for nothing. */
function warnOfLaterRecords(records: readonly ResourceUsage[], now: number): void {
  if (!records.some((record) => !isCompleted(record) && lastChangeOf(record.spec) > now)) return
  warn(`some records are newer than the present, ${formatTime(now)}, so their open spans are not counted. Give --now.`)
}

export async function report(flags: ReportFlags): Promise<void> {
  const window = { from: timeFlag('--from', flags.from), to: timeFlag('--to', flags.to), now: nowFlag(flags.now) }
  const records = await readRecords(flags)
  const reports = usageReport(records, window)
  if (E.isLeft(reports)) throw new Error(reports.left)
  if (flags.now === undefined) warnOfLaterRecords(records, window.now)
  const { output } = flags
  await printAll(output === 'html' ? usageAsHtml(reports.right, records, window) : [FORMATS[output](reports.right)])
}
