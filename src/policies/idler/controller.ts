import {
  addFinalizer,
  anyKind,
  apiGroup,
  confirmReads,
  defineController,
  type Effect,
  EndpointSlice,
  Endpoints,
  hasFinalizer,
  independently,
  isTerminating,
  patchStatus,
  removeFinalizer,
  requeueAt,
  scale,
  scaleOf,
} from '../../entry/index.js'
import { copySizes } from './backup.js'
import { type Decision, decideTargets } from './decide.js'
import { Idler, type SizeRecord } from './kind.js'
import { type Run, report, reportFailures } from './report.js'
import { checkTrigger } from './services.js'

const FINALIZER = 'kube-reckon/idler'

/** Scales workloads to 0 and back. At any crash, each size is on its workload or stored in the Idler's status. */
export const idleWorkloads = defineController({
  name: 'idler',
  for: Idler,
  reads: [Endpoints, EndpointSlice, anyKind, apiGroup, scaleOf],
  writes: [
    [Idler, 'status', 'patch', 'finalizer'],
    [anyKind, 'scale'],
  ],
  reconcile({ object: idler, view, now, failures }) {
    const decisions = decideTargets(view, idler, now)
    const records = decisions.flatMap(recordAfter)
    const wasIdled = idler.status?.idled === true && !isTerminating(idler)
    const names = wasIdled ? (idler.spec.triggerServiceNames ?? []) : []
    const triggers = names.map((name) => checkTrigger(view, idler.metadata.namespace, name))
    const inactive = triggers.filter(({ readyIn }) => !readyIn).map(({ name }) => name)
    const idled = records.length > 0 || (wasIdled && (idler.spec.wantIdle === true || inactive.length > 0))
    const run: Run = { idler, now, failures, decisions, records, triggers, inactive, idled }

    const needsFinalizer = records.length > 0 && !isTerminating(idler) && !hasFinalizer(idler, FINALIZER)
    const scalings = decisions.flatMap(({ action }) =>
      action.type === 'scale' ? [[scale(action.object, action.size)]] : [],
    )
    return [
      ...reportFailures(run),
      ...decisions.flatMap(({ action }) => (action.type === 'wait' && action.until ? requeueAt(action.until) : [])),
      // The finalizer is stored before any size, or deleting the Idler could lose that size.
      ...(needsFinalizer ? [addFinalizer(idler, FINALIZER)] : []),
      // A scale checks only the workload's resourceVersion, so the Idler's stored sizes are confirmed here.
      ...(scalings.length > 0 ? [confirmReads(idler)] : []),
      independently([...scalings, save(run)]),
    ]
  },
})

function recordAfter({ record, action }: Decision): SizeRecord[] {
  if (action.type === 'record') return [action.record]
  return record && action.type !== 'forget' ? [record] : []
}

function save(run: Run): Effect[] {
  const { idler, decisions, records, triggers, inactive, idled } = run
  // A stale cache could overwrite a stored size, or end the wake because of a Pod that no longer exists.
  const evidence = [
    ...decisions.flatMap(({ action }) => ('ref' in action && action.ref) || []),
    ...(idled ? [] : triggers.flatMap(({ readyIn }) => readyIn ?? [])),
  ]
  return [
    ...(evidence.length > 0 ? [confirmReads(...evidence)] : []),
    patchStatus(idler, (status) => {
      status.idled = idled
      status.unidledScales = records.length > 0 ? [...records] : undefined
      status.inactiveServiceNames = inactive.length > 0 ? [...inactive] : undefined
    }),
    ...report(run),
    copySizes(idler, records),
    ...(records.length === 0 && hasFinalizer(idler, FINALIZER) ? [removeFinalizer(idler, FINALIZER)] : []),
  ]
}
