export { type Identity, ResourceUsage, UsageServiceConfig } from './kinds.js'
export { type UsageOptions, usagePolicy } from './policy.js'
export {
  dominantValue,
  type ReportWindow,
  type ResourceReport,
  traitValueTotals,
  type UsageBreakdown,
  type UsageTotals,
  usageBreakdown,
  usageReport,
  usageTotals,
  type ValueMinutes,
} from './report.js'
