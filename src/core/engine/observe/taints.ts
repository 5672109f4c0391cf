import { refOf } from '../../../effects/origin.js'
import { objectId, type RawObject } from '../../../effects/reference.js'
import type { Runtime } from '../runtime/runtime.js'
import { newTimer, type Timer } from '../runtime/timers.js'
import type { Cache } from './cache.js'
import type { Source } from './source.js'

/** Ids of the objects that hold copies of Secret data. In doubt, an id stays. */
export class Taints extends Set<string> {
  private readonly expiries = new Map<string, Timer>()

  constructor(
    private readonly runtime: Runtime,
    private readonly cache: Cache,
  ) {
    super()
  }

  override add(id: string): this {
    this.keep(id)
    return super.add(id)
  }

  /** Forgets the id only a while later, since what was deleted may be a namesake that made way for the copy. */
  sawDeletion(source: Source, object: RawObject): void {
    // To a watch with a selector, an object that leaves it looks deleted too.
    if (this.size === 0 || source.scope.labels) return
    const ref = refOf(object, source.connection)
    const id = objectId(ref)
    if (!this.has(id)) return
    const { runtime, cache } = this
    const expiry = newTimer(() => {
      this.expiries.delete(id)
      const isCurrent = source.state.type === 'ready' && cache.sources.has(source.id)
      if (isCurrent && !source.store.entries.has(source.nameOf(ref))) this.delete(id)
    })
    this.keep(id)
    this.expiries.set(id, expiry)
    runtime.timers.set(expiry, runtime.now + runtime.settings.linger)
  }

  private keep(id: string): void {
    const expiry = this.expiries.get(id)
    if (expiry) this.runtime.timers.set(expiry, undefined)
    this.expiries.delete(id)
  }
}
