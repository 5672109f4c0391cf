import * as E from 'fp-ts/lib/Either.js'
import { apply, create, type Effect, Namespace, type RawObject } from '../../../../index.js'
import { NamespaceMetadata } from '../../clusters/health.js'
import type { Claim } from './claims.js'
import { FIELD_MANAGER, withExclusions } from './drift.js'
import { CREATED } from './marks.js'
import { isContainer, isNamespace } from './types.js'
import { unblock } from './unblock.js'

const exists = (): boolean => true

/** If the namespaces cannot be read, the apply will tell whether this one is missing. */
function isNamespaceMissing({ site, ref: { namespace }, live }: Claim): boolean {
  if (namespace === undefined || live || site.confinedTo) return false
  const found = site.view.tryGet(NamespaceMetadata, namespace, exists)
  return E.isRight(found) && !found.right
}

/** The apply is guarded, so one that expects no object does create it. The mark then passes from owner to owner. */
function withOrigin(object: RawObject, { live }: Claim): RawObject {
  if (!isContainer(object) || live?.isCreated === false) return object
  const annotations = { ...object.metadata.annotations, [CREATED]: 'true' }
  return { ...object, metadata: { ...object.metadata, annotations } }
}

/** In order. Each apply is guarded by the version on which its claim was judged. */
export function applyAll(claims: readonly Claim[]): Effect[] {
  const made = new Set<string>()
  return claims.flatMap((claim) => {
    const { site, ref, live, wanted } = claim
    const connection = site.writer()
    const name = isNamespace(ref) ? ref.name : (ref.namespace ?? '')
    const needsNamespace = !made.has(`${site.isLocal} ${name}`) && isNamespaceMissing(claim)
    made.add(`${site.isLocal} ${name}`)
    const object = withOrigin(withExclusions(claim), claim)
    const options = { connection, fieldManager: FIELD_MANAGER }
    return [
      // It has no marks, so it is never removed.
      ...(needsNamespace ? [create(Namespace.make({ metadata: { name } }), { connection })] : []),
      ...unblock({ site, object, live }),
      apply(object, { ...options, mayDropStatus: true, onlyIf: live?.latest ?? 'absent' }),
      ...(wanted.withStatus ? [apply(object, { ...options, subresource: 'status' })] : []),
    ]
  })
}
