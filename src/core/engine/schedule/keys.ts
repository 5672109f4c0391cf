import { connectionId, type ObjectRef, objectId } from '../../../effects/reference.js'
import type { Controller } from '../../definitions/controller.js'
import type { Cause } from '../step.js'
import { feedKeys } from './feeds.js'
import { Key, type Scheduler } from './key.js'
import { Lane } from './queue.js'

/** Unlike an object's id, it holds the version: a controller may tell two versions of a kind apart. */
export const keyId = (key: ObjectRef): string => `${objectId(key)}|${key.apiVersion}`

/** One controller's keys. */
export class Keys {
  readonly all = new Map<string, Key>()
  readonly lanes = new Map<string, Lane<Key>>()
  readonly workers: number

  constructor(
    private readonly scheduler: Scheduler,
    readonly controller: Controller,
  ) {
    this.workers = controller.workers ?? scheduler.world.runtime.settings.workers
    feedKeys({ world: scheduler.world, controller, tally: (ref, change, cause) => this.tally(ref, change, cause) })
  }

  /** A key runs when it is first yielded, and once more when it no longer is. In between, its reads wake it. */
  private tally(ref: ObjectRef, change: 1 | -1, cause: Cause): void {
    const id = keyId(ref)
    const key = this.all.get(id) ?? this.add(id, ref)
    const before = key.yields
    key.yields += change
    if (before === 0 || key.yields === 0) key.wake(cause)
  }

  private add(id: string, { apiVersion, kind, namespace, name, connection }: ObjectRef): Key {
    const lane = this.lanes.get(connectionId(connection)) ?? new Lane(this.workers)
    this.lanes.set(connectionId(connection), lane)
    const ref = Object.freeze({
      apiVersion,
      kind,
      ...(namespace ? { namespace } : {}),
      name,
      ...(connection ? { connection } : {}),
    })
    const key = new Key(this.scheduler, this.controller, ref, lane, () => {
      if (this.all.get(id) === key) this.all.delete(id)
    })
    this.all.set(id, key)
    return key
  }
}
