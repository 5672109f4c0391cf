import type { ObjectRef } from '../../effects/reference.js'
import type { PlanRef } from '../given.js'
import type { Disruption } from '../types.js'

/** One Pod, claim or volume that is disrupted. */
export type DisruptedObject = Omit<Disruption, 'type' | 'objects'> & { readonly object: PlanRef }

/** The simulator's controllers know one cluster, so their references name none. */
export const inClusterOf = <Ref extends ObjectRef | undefined>({ connection }: PlanRef, ref: Ref): Ref =>
  ref && connection ? { ...ref, connection } : ref

export const claimBeside = ({ namespace, connection }: PlanRef, name: string): PlanRef => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  namespace,
  name,
  ...(connection && { connection }),
})
