/** Holds back the deletion of a claim while a Pod uses it, and of a volume while a claim does. */
import { CLAIM_PROTECTION, textAt, VOLUME_PROTECTION } from '../../server/index.js'
import { isHeldBy, removeFinalizer } from '../framework/actions.js'
import type { Controller, Watch } from '../framework/controller.js'
import { CLAIMS, PODS, type Pod, VOLUMES } from '../framework/kinds.js'
import { claimNamesOf, isClaimInUse } from '../pods/references.js'

const ifHeldBy =
  (finalizer: string): Watch =>
  (_cluster, { after }) =>
    after && isHeldBy(after, finalizer) ? [after] : []

const heldClaimsOf: Watch<Pod> = (cluster, { object: { metadata, spec } }) =>
  claimNamesOf(spec)
    .map((name) => cluster.get(CLAIMS, metadata.namespace, name))
    .filter((claim) => claim && isHeldBy(claim, CLAIM_PROTECTION))

export const claimProtection: Controller = {
  name: 'pvc-protection',
  watches: { [CLAIMS]: ifHeldBy(CLAIM_PROTECTION), [PODS]: heldClaimsOf },
  sync: (cluster, claim) =>
    isHeldBy(claim, CLAIM_PROTECTION) && !isClaimInUse(cluster, claim.metadata.namespace, claim.metadata.name)
      ? [removeFinalizer(claim, CLAIM_PROTECTION)]
      : [],
}

export const volumeProtection: Controller = {
  name: 'pv-protection',
  watches: { [VOLUMES]: ifHeldBy(VOLUME_PROTECTION) },
  sync: (_cluster, volume) =>
    isHeldBy(volume, VOLUME_PROTECTION) && textAt(volume, 'status', 'phase') !== 'Bound'
      ? [removeFinalizer(volume, VOLUME_PROTECTION)]
      : [],
}
