import type { Step } from '../../core/engine/index.js'
import { objectId } from '../../effects/reference.js'

/** Names the controller too, since several controllers may reconcile one object. */
export const keyIdOf = ({ controller, key }: Step): string => `${controller} ${objectId(key)}`
