import { deepFreeze, type Json } from '../../../effects/json.js'
import type { Memory } from '../../definitions/controller.js'

/** What one run is given of its key's memory. The key takes over `next`, unless the run is discarded. */
export class RunMemory implements Memory {
  next: Json | undefined

  constructor(readonly previous: Json | undefined) {
    this.next = previous
  }

  keep(value: Json | undefined): void {
    this.next = deepFreeze(value)
  }
}
