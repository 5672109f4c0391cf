import type { LabelSelector } from '../../selectors.js'
import { defineKind } from '../kind.js'
import type { PodTemplate } from './pod.js'
import {
  namespaced,
  type ObjectReference,
  type Open,
  type TemplateMeta,
  trusted,
  type WithConditions,
} from './shared.js'

type JobSpec = Open<{
  template: PodTemplate
  selector?: LabelSelector
  parallelism?: number
  completions?: number
  backoffLimit?: number
  activeDeadlineSeconds?: number
  ttlSecondsAfterFinished?: number
  suspend?: boolean
}>

type JobStatus = Open<
  WithConditions & {
    active?: number
    ready?: number
    succeeded?: number
    failed?: number
    startTime?: string
    completionTime?: string
  }
>

export const Job = defineKind({
  ...namespaced,
  group: 'batch',
  kind: 'Job',
  spec: trusted<JobSpec>(),
  status: trusted<JobStatus>(),
})

type CronJobSpec = Open<{
  schedule: string
  timeZone?: string
  jobTemplate: Open<{ metadata?: TemplateMeta; spec: JobSpec }>
  suspend?: boolean
  concurrencyPolicy?: 'Allow' | 'Forbid' | 'Replace'
  startingDeadlineSeconds?: number
  successfulJobsHistoryLimit?: number
  failedJobsHistoryLimit?: number
}>

export const CronJob = defineKind({
  ...namespaced,
  group: 'batch',
  kind: 'CronJob',
  spec: trusted<CronJobSpec>(),
  status: trusted<Open<{ active?: ObjectReference[]; lastScheduleTime?: string; lastSuccessfulTime?: string }>>(),
})
