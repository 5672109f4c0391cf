import * as E from 'fp-ts/lib/Either.js'
import { apply, create, type Effect, independently, Namespace, type RawObject } from '../../../../entry/index.js'
import { NamespaceMetadata } from '../../clusters/health.js'
import type { Claim } from './claims.js'
import { FIELD_MANAGER, withExclusions } from './drift.js'
import { CREATED, identityOf, MARKED_AS } from './marks.js'
import { isNamespace, isNamespaceOrCrd } from './types.js'
import { unblock } from './unblock.js'

/** If the namespaces cannot be read, the apply will tell whether this one is missing. */
function isNamespaceMissing({ site, ref: { namespace }, live, wanted }: Claim): boolean {
  if (namespace === undefined || live || site.confinedTo || wanted.skipNamespaceCreation) return false
  const found = site.view.tryGet(NamespaceMetadata, namespace, () => true)
  return E.isRight(found) && !found.right
}

/** Names the object in its marks. A Namespace or CRD is also marked if this apply creates it, which `onlyIf` guarantees. */
function withOrigin(object: RawObject, { ref, live }: Claim): RawObject {
  const isCreated = isNamespaceOrCrd(object) && live?.isCreated !== false
  const annotations = {
    ...object.metadata.annotations,
    [MARKED_AS]: identityOf(ref),
    ...(isCreated && { [CREATED]: 'true' }),
  }
  return { ...object, metadata: { ...object.metadata, annotations } }
}

/** The apply is guarded by the version on which its claim was judged. */
function applyOne(claim: Claim): Effect[] {
  const { site, live, wanted } = claim
  const object = withOrigin(withExclusions(claim), claim)
  const options = { connection: site.writer(), fieldManager: FIELD_MANAGER }
  return [
    ...unblock({ site, object, live }),
    apply(object, { ...options, mayDropStatus: true, onlyIf: live?.latest ?? 'absent' }),
    ...(wanted.withStatus ? [apply(object, { ...options, subresource: 'status' })] : []),
  ]
}

/** The namespace that an object is in, or that it is. */
const namespaceOf = ({ ref }: Claim): string => (isNamespace(ref) ? ref.name : (ref.namespace ?? ''))
const namespaceKey = (claim: Claim): string => `${claim.site.isLocal} ${namespaceOf(claim)}`

/** A Namespace that is created implicitly gets no marks, so it is never pruned. */
const createNamespace = (claim: Claim): Effect =>
  create(Namespace.make({ metadata: { name: namespaceOf(claim) } }), { connection: claim.site.writer() })

function applyInOrder(claims: readonly Claim[]): Effect[] {
  const made = new Set<string>()
  return claims.flatMap((claim) => {
    const creates = !made.has(namespaceKey(claim)) && isNamespaceMissing(claim)
    if (creates || isNamespace(claim.ref)) made.add(namespaceKey(claim))
    return [...(creates ? [createNamespace(claim)] : []), ...applyOne(claim)]
  })
}

/** An object that fails stops no other, unless it is that one's Namespace. */
function applyEach(claims: readonly Claim[]): Effect[] {
  const groups = new Map(claims.map((claim) => [namespaceKey(claim), [] as Claim[]]))
  for (const claim of claims) groups.get(namespaceKey(claim))?.push(claim)
  const branches = [...groups.values()].map((group) => {
    const listed = group.find(({ ref }) => isNamespace(ref))
    const missing = listed ? undefined : group.find(isNamespaceMissing)
    const first = listed ? applyOne(listed) : missing ? [createNamespace(missing)] : []
    return [...first, independently(group.filter((claim) => claim !== listed).map(applyOne))]
  })
  return [independently(branches)]
}

export const applyAll = (claims: readonly Claim[]): Effect[] =>
  claims[0]?.site.pass.spec.continueOnError ? applyEach(claims) : applyInOrder(claims)
