import { connectionId, type ObjectRef, objectId } from '../../../effects/reference.js'
import type { Controller } from '../../definitions/controller.js'
import type { Cause } from '../step.js'
import { feedKeys } from './feeds.js'
import { HandlerSlots } from './handler-slots.js'
import { Key } from './key.js'
import { Freshness, type Priority } from './priority.js'
import { Lane } from './queue.js'
import type { Home, Scheduler } from './scheduler.js'
import { StampFinder } from './stamps.js'

/** Unlike an object's id, it holds the version: a controller may tell two versions of a kind apart. */
export const keyId = (key: ObjectRef): string => `${objectId(key)}|${key.apiVersion}`

export type ControllerStatus = {
  readonly name: string
  readonly keys: number
  /** The clusters that it has keys in. */
  readonly lanes: number
  readonly queued: Readonly<Record<Priority, number>>
  /** How many times a key has joined the queue. */
  readonly added: number
  readonly running: number
  readonly workers: number
}

/** One controller's keys. */
export class Keys {
  readonly all = new Map<string, Key>()
  /** By connection, for as long as it has keys. */
  private readonly homes = new Map<string, Home & { keys: number }>()
  private readonly counts = { added: 0 }
  private readonly workers: number
  private readonly stamps?: StampFinder

  constructor(
    private readonly scheduler: Scheduler,
    readonly controller: Controller,
  ) {
    this.workers = controller.workers ?? scheduler.world.runtime.settings.workers
    if (scheduler.world.runtime.settings.findStamps) this.stamps = new StampFinder(scheduler.world, controller)
    feedKeys({ world: scheduler.world, controller, tally: (ref, change, cause) => this.tally(ref, change, cause) })
  }

  get status(): ControllerStatus {
    const sum = (count: (lane: Lane<Key>) => number): number =>
      [...this.homes.values()].reduce((total, { lane }) => total + count(lane), 0)
    const waiting = (priority: Priority): number => sum(({ lines }) => lines[priority].size)
    return {
      name: this.controller.name,
      keys: this.all.size,
      lanes: this.homes.size,
      queued: { fresh: waiting('fresh'), retry: waiting('retry'), backlog: waiting('backlog') },
      added: this.counts.added,
      running: sum(({ busy }) => busy),
      workers: this.workers,
    }
  }

  /** A key runs when it is first yielded, and once more when it no longer is. In between, its reads wake it. */
  private tally(ref: ObjectRef, change: 1 | 0 | -1, cause: Cause): void {
    // Most changes come when there is no backlog to get ahead of.
    if (change === 0 && !this.homes.get(connectionId(ref.connection))?.lane.lines.backlog.size) return
    const id = keyId(ref)
    const key = this.all.get(id) ?? this.add(id, ref)
    const before = key.yields
    key.yields += change
    if (before === 0 || key.yields === 0) key.wake(cause)
    else key.hasten(cause)
  }

  private add(id: string, { apiVersion, kind, namespace, name, connection }: ObjectRef): Key {
    const home = this.homes.get(connectionId(connection)) ?? this.addHome(connectionId(connection))
    const local = namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name }
    const key = new Key(this.scheduler, home, Object.freeze(connection ? Object.assign(local, { connection }) : local))
    home.keys++
    this.all.set(id, key)
    return key
  }

  private addHome(cluster: string): Home & { keys: number } {
    const forget = (key: Key): void => {
      const id = keyId(key.ref)
      if (this.all.get(id) !== key) return
      this.all.delete(id)
      if (--home.keys === 0) this.homes.delete(cluster)
    }
    const home = {
      controller: this.controller,
      lane: new Lane<Key>(this.workers),
      slots: new HandlerSlots(this.workers),
      stamps: this.stamps,
      freshness: new Freshness(this.scheduler.world.runtime),
      counts: this.counts,
      keys: 0,
      forget,
    }
    this.homes.set(cluster, home)
    return home
  }
}
