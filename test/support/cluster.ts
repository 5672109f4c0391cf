import { afterAll, beforeAll } from 'vitest'
import { missingPrograms } from './binaries.js'
import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from './control-plane.js'
import { describeUnless } from './requirements.js'

export const describeWithCluster = (name: string, suite: () => void) => describeUnless(missingPrograms(), name, suite)

/** Boots a control plane for the enclosing suite. The result is filled in before the first test. */
export function useControlPlane(options?: ControlPlaneOptions) {
  const cluster = {} as ControlPlane
  beforeAll(async () => {
    Object.assign(cluster, await startControlPlane(options))
  })
  afterAll(() => cluster.stop?.())
  return cluster
}
