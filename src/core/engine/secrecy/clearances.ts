/** What runs have shown about unverified fields, kept until the fields that those runs read are verified too. */

import { LRUCache } from 'lru-cache'
import type { HiddenValue } from './hidden-values.js'

/** One value of one field. It has only what finds its fact again, because a clearance may hold thousands. */
export type Located = Pick<HiddenValue, 'id' | 'value' | 'serial'> & { readonly location: string }

/** A key's `own` unverified fields hold no Secret data, provided that the fields which it `needs` hold none. */
export type Clearance = { readonly own: Located[]; readonly needs: Located[] }

/** In all clearances together. The fields of one that is forgotten stay unverified until its key runs again. */
const MOST_FIELDS = 100_000

export class Clearances {
  private readonly bySerial = new Map<number, Clearance>()
  /**
   * A long-running process keeps only the last clearance of each key. Another replica may write new values for ever,
   * and the clearances of their former values would pile up.
   */
  private readonly byKey?: LRUCache<string, Clearance>

  constructor(forgets: boolean) {
    if (!forgets) return
    this.byKey = new LRUCache<string, Clearance>({
      maxSize: MOST_FIELDS,
      sizeCalculation: ({ own, needs }) => 1 + own.length + needs.length,
      dispose: (clearance) => {
        for (const field of clearance.own) if (this.of(field) === clearance) this.remove(field)
      },
    })
  }

  add(key: string, clearance: Clearance): void {
    // The cache does not take a clearance that is over the limit by itself.
    if (this.byKey?.set(key, clearance).has(key) === false) return
    for (const { serial } of clearance.own) this.bySerial.set(serial, clearance)
  }

  /** The clearance that has this among its own fields. */
  of({ serial }: Located): Clearance | undefined {
    return this.bySerial.get(serial)
  }

  remove({ serial }: Located): void {
    this.bySerial.delete(serial)
  }

  clear(): void {
    this.byKey?.clear()
    this.bySerial.clear()
  }
}
