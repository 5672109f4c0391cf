/** Collects the Pods that a plan restarts, evicts or stops, and the claims and volumes that it deletes. */

import type { Change, Environment } from '../../adapters/simulator/environment.js'
import { controllerOf, isTerminating } from '../../core/recipes/metadata.js'
import { groupOf, isPod, type ObjectRef, objectId, type RawObject, refTo } from '../../effects/reference.js'
import { at, listAt } from '../../simulator/server/index.js'
import { getOrAdd } from '../../util/maps.js'
import { refOfChange } from '../changes.js'
import type { Disruption } from '../types.js'
import { type DisruptedObject, inClusterOf } from './disrupted-object.js'
import { mountedClaims } from './mounted-claims.js'
import { WaitingRollouts } from './waiting-rollouts.js'

/** The kubelet restarts a container in place when its image is changed. Of the init containers, only sidecars still run. */
const changedImages = (before: RawObject, after: RawObject): string[] =>
  ['initContainers', 'containers'].flatMap((list) =>
    listAt(before.spec, list).flatMap((container, index) => {
      const isRunning = list === 'containers' || at(container, 'restartPolicy') === 'Always'
      const isChanged = at(container, 'image') !== at(listAt(after.spec, list)[index], 'image')
      return isRunning && isChanged ? `spec.${list}[${index}].image` : []
    }),
  )

/** A volume that is reclaimed is left out, since its claim is listed. One with the policy `Retain` keeps its data. */
const deletesVolume = ({ before, after, controller }: Change): boolean =>
  before?.kind === 'PersistentVolume' &&
  before.apiVersion === 'v1' &&
  !isTerminating(before) &&
  (after === undefined || isTerminating(after)) &&
  controller?.name !== 'persistentvolume-binder' &&
  at(before.spec, 'persistentVolumeReclaimPolicy') === 'Delete'

/** Whether one of Kubernetes' own controllers replaces the Pods that this workload loses. */
const keepsItsPods = (workload: ObjectRef | undefined): boolean =>
  workload !== undefined && ['apps', 'batch', ''].includes(groupOf(workload))

export class Disruptions {
  private readonly found: DisruptedObject[] = []
  /** By id, how long `found` was when each object was last created, and the entry that created it. */
  private readonly created = new Map<string, { readonly found: number; readonly entry: number }>()
  /** By the id of a controller, how many Pods it has got under names that no disrupted Pod had. */
  private readonly newPods = new Map<string, number>()
  private readonly disrupted = new Set<string>()
  private readonly mounted = new Map<string, DisruptedObject>()
  private readonly waiting = new WaitingRollouts()

  /** `entry` is the position in the timeline of what led to the change. */
  note(change: Change, entry: number): void {
    const { before, after, disruption } = change
    const object = refOfChange(change)
    const id = objectId(object)
    const owner = after && isPod(after) ? controllerOf(after) : undefined
    const controller = owner && inClusterOf(object, refTo(owner, object.namespace, owner.name))
    this.waiting.note(change, entry)
    for (const claim of mountedClaims(change, entry)) getOrAdd(this.mounted, objectId(claim.object), () => claim)

    if (!before) this.created.set(id, { found: this.found.length, entry })
    if (!before && controller && !this.disrupted.has(id))
      this.newPods.set(objectId(controller), (this.newPods.get(objectId(controller)) ?? 0) + 1)
    const images = before && after && isPod(object) ? changedImages(before, after) : []
    if (images.length > 0)
      this.found.push({ object, workload: controller, reason: 'image-changed', fields: images, entry })
    if (deletesVolume(change))
      this.found.push({ object, reason: change.controller ? 'owner-gone' : 'deleted', fields: [], entry })

    // A Pod that has run to its end serves nobody, so its deletion disrupts nothing.
    if (!disruption || disruption.reason === 'pod-ended' || disruption.reason === 'job-ended') return
    // Nor does one that comes and goes in answer to one change, as when a Deployment grows and rolls out at once.
    if (isPod(object) && this.created.get(id)?.entry === entry) return
    const { workload, reason, fields } = disruption
    this.found.push({ object, workload: inClusterOf(object, workload), reason, fields, entry })
    this.disrupted.add(id)
  }

  /** One for each workload, type and cause, in the order in which they begin. `environment` is as the plan leaves it. */
  all(environment: Environment): Disruption[] {
    // A live plan has listed the claims of a deleted namespace, so no others exist.
    const unseen = environment.backing
      ? []
      : [...this.mounted].flatMap(([id, claim]) => (this.disrupted.has(id) ? [] : claim))
    const successors = new Map(this.newPods)
    const groups = new Map<string, Omit<Disruption, 'objects'> & { objects: Map<string, ObjectRef> }>()
    for (const [position, each] of [...this.found, ...unseen, ...this.waiting.disruptedIn(environment)].entries()) {
      const { object, ...about } = each
      const workload = each.workload ?? this.mounted.get(objectId(object))?.workload
      const type = this.typeOf(each, position, successors)
      const id = JSON.stringify([objectId(workload ?? object), type, about.reason, about.fields, about.waiting])
      const group = getOrAdd(groups, id, () => ({ type, ...about, workload, objects: new Map() }))
      group.objects.set(objectId(object), object)
    }
    return [...groups.values()].map((group) => ({ ...group, objects: [...group.objects.values()] }))
  }

  /** Takes one from `successors` for a Pod that the operator replaces under another name. */
  private typeOf(
    { object, workload, reason }: DisruptedObject,
    position: number,
    successors: Map<string, number>,
  ): Disruption['type'] {
    if (!isPod(object)) return 'data-loss'
    if (reason === 'eviction') return 'eviction'
    if (reason === 'rollout' || reason === 'image-changed') return 'restart'
    if (reason !== 'deleted' && reason !== 'node-gone' && reason !== 'owner-gone') return 'stop'
    // An operator may delete a Pod or its workload and create it again, for example to change an immutable field.
    if ([object, workload].some((ref) => ref && (this.created.get(objectId(ref))?.found ?? 0) > position))
      return 'restart'
    if (!workload || reason === 'owner-gone') return 'stop'
    if (keepsItsPods(workload)) return 'restart'
    const left = successors.get(objectId(workload)) ?? 0
    successors.set(objectId(workload), left - 1)
    return left > 0 ? 'restart' : 'stop'
  }
}
