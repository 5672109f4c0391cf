/** The loaders by which the features that deploy plain objects decide what they may delete. */
import * as E from 'fp-ts/lib/Either.js'
import { type Handler, handle } from '../../core/definitions/handler.js'
import { HandlerError } from '../../core/thrown.js'
import { fieldOf, isJsonArray } from '../../effects/json.js'
import type { TypeRef } from '../../effects/reference.js'
import { isOccupied, MARKED, markedAtHome, takenOverAt } from '../../policies/addons/features/objects/declarations.js'
import { hasOccupants } from './contents.js'
import { get, runForReal, type Script, scripted } from './script.js'

const SUMMARY = { apiVersion: 'config.projectsveltos.io/v1beta1', kind: 'ClusterSummary' }

/** A feature stores that it is at work before it applies anything. Only the repair of drift does not. */
export function* mayHaveAppliesUnderWay({
  namespace,
  name,
}: {
  readonly namespace: string
  readonly name: string
}): Script<boolean> {
  const summary = yield* get({ ...SUMMARY, namespace, name })
  const entries = fieldOf(summary?.status, 'featureSummaries')
  const repairsDrift =
    fieldOf(fieldOf(summary?.spec, 'clusterProfileSpec'), 'syncMode') === 'ContinuousWithDriftDetection'
  return (
    isJsonArray(entries) &&
    entries
      .filter((entry) => fieldOf(entry, 'featureID') !== 'Helm')
      .some((entry) => repairsDrift || fieldOf(entry, 'status') !== 'Provisioned')
  )
}

function* lookAtHome(type: TypeRef): Script<'some' | 'none' | 'forbidden'> {
  const reply = yield [undefined, { verb: 'list', scope: { ...type, labels: MARKED, metadataOnly: true } }]
  if (E.isRight(reply)) return (reply.right.body.items as readonly unknown[]).length > 0 ? 'some' : 'none'
  const { reason, message } = reply.left
  if (reason === 'Forbidden') return 'forbidden'
  if (reason === 'NotServed') return 'none'
  // The watch that this leads to follows a version that is served.
  if (reason === 'VersionNotServed') return 'some'
  throw new HandlerError(reason, message)
}

export const objectHandlers = (): Handler[] => [
  handle(isOccupied, scripted(hasOccupants)),
  handle(markedAtHome, scripted(lookAtHome)),
  handle(takenOverAt, {
    real: async (summary, context) =>
      (await runForReal(mayHaveAppliesUnderWay(summary), context)) ? Date.now() : null,
    // A simulated request never outlives the process that sent it.
    simulated: () => null,
  }),
]
