/**
 * A rollout or a scale-down waits for Pods that are not ready, such as a loaded one that is unhealthy or a new one whose
 * Secret the files lack. A plan then ends before it, but a cluster goes on as soon as those Pods recover.
 */

import * as E from 'fp-ts/lib/Either.js'
import type { Change, Environment } from '../../adapters/simulator/environment.js'
import { rollsOut } from '../../core/kinds/well-known.js'
import { isTerminating } from '../../core/recipes/metadata.js'
import { objectId, type RawObject } from '../../effects/reference.js'
import { at, listAt, numberAt, textAt } from '../../simulator/server/index.js'
import { getOrAdd } from '../../util/maps.js'
import { refOfChange } from '../changes.js'
import { type PlanRef, refIn } from '../given.js'
import { claimBeside, type DisruptedObject, inClusterOf } from './disrupted-object.js'

/** `outdated` are the fields in which the workload's template is no longer the Pod's. */
type Member = { readonly ref: PlanRef; readonly outdated: readonly string[] }

const ordinalOf = ({ name }: PlanRef): number => Number(name.slice(name.lastIndexOf('-') + 1))

function isFinished({ kind, spec, status }: RawObject): boolean {
  const [wanted, ...counts] =
    kind === 'DaemonSet'
      ? [numberAt(status, 'desiredNumberScheduled'), 'updatedNumberScheduled']
      : [numberAt(spec, 'replicas'), 'replicas', 'updatedReplicas']
  return counts.every((count) => numberAt(status, count) === wanted)
}

/** The Pods of a namespace, by the id of their workload. */
function membersIn(environment: Environment, { connection, namespace }: PlanRef): Map<string, Member[]> {
  const server = environment.server(connection)
  const reply = server.request({ verb: 'list', scope: { apiVersion: 'v1', kind: 'Pod', namespace } })
  const members = new Map<string, Member[]>()
  for (const pod of (E.isRight(reply) ? listAt(reply.right.body, 'items') : []) as readonly RawObject[]) {
    const { disruption } = server.controllers.explain({ before: pod, after: undefined, actor: '', resourceVersion: '' })
    if (!disruption?.workload || disruption.reason === 'pod-ended') continue
    const ref = refIn(connection, pod)
    getOrAdd(members, objectId(inClusterOf(ref, disruption.workload)), (): Member[] => []).push({
      ref,
      outdated: disruption.fields,
    })
  }
  return members
}

function whatAwaits(
  { ref, outdated }: Member,
  { kind, spec }: RawObject,
): Pick<DisruptedObject, 'object' | 'reason' | 'fields'>[] {
  const position = kind === 'StatefulSet' ? ordinalOf(ref) - numberAt(spec, 'ordinals', 'start') : undefined
  if (position !== undefined && (position < 0 || position >= numberAt(spec, 'replicas'))) {
    const deletesClaims = textAt(spec, 'persistentVolumeClaimRetentionPolicy', 'whenScaled') === 'Delete'
    return [
      { object: ref, reason: 'scale-down', fields: ['spec.replicas'] },
      ...(deletesClaims ? listAt(spec, 'volumeClaimTemplates') : []).map((template) => ({
        object: claimBeside(ref, `${textAt(template, 'metadata', 'name')}-${ref.name}`),
        reason: 'scale-down' as const,
        fields: ['spec.replicas', 'spec.persistentVolumeClaimRetentionPolicy.whenScaled'],
      })),
    ]
  }
  const isSpared =
    at(spec, 'paused') === true ||
    textAt(spec, 'updateStrategy', 'type') === 'OnDelete' ||
    (position !== undefined && position < numberAt(spec, 'updateStrategy', 'rollingUpdate', 'partition'))
  return isSpared || outdated.length === 0 ? [] : [{ object: ref, reason: 'rollout', fields: outdated }]
}

export class WaitingRollouts {
  /** By id, each workload whose controller has taken up a new spec, with the entry in which it last did. */
  private readonly begun = new Map<string, { readonly workload: PlanRef; readonly entry: number }>()

  note(change: Change, entry: number): void {
    const { controller, before, after } = change
    if (!controller || !after || !rollsOut(after)) return
    if (at(before?.status, 'observedGeneration') === at(after.status, 'observedGeneration')) return
    const workload = refOfChange(change)
    this.begun.set(objectId(workload), { workload, entry })
  }

  /** What those workloads have still to do when the plan ends. */
  disruptedIn(environment: Environment): DisruptedObject[] {
    const byNamespace = new Map<string, Map<string, Member[]>>()
    return [...this.begun].flatMap(([id, { workload, entry }]) => {
      const stored = environment.server(workload.connection).find(workload)
      if (!stored || isTerminating(stored) || isFinished(stored)) return []
      const members = getOrAdd(byNamespace, `${workload.connection}/${workload.namespace}`, () =>
        membersIn(environment, workload),
      )
      return (members.get(id) ?? [])
        .flatMap((member) => whatAwaits(member, stored))
        .map((each) => ({ ...each, workload, entry, waiting: true }))
    })
  }
}
