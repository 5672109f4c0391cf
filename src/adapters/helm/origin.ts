/**
 * Helm does not record whether it created an object or adopted it. So the Namespaces and CRDs are listed before an
 * operation, and those of the release that are new afterwards get the mark without which none is ever deleted.
 */
import { CRD } from '../../core/kinds/well-known.js'
import { refOf } from '../../effects/origin.js'
import type { RawObject } from '../../effects/reference.js'
import { type Deployment, isOfRelease, type Place } from '../../policies/addons/features/helm/declarations.js'
import { CREATED, FIELD_MANAGER, isContainer } from '../../policies/addons/features/objects/declarations.js'
import { listMetadata } from '../addons/contents.js'
import { get, type Script, sendIfThere, unlessForbidden } from '../addons/script.js'
import { objectsOf, readRevision } from './storage.js'

/** The names of the objects of each kind. A kind that may not be listed is left out. */
type Existing = ReadonlyMap<string, ReadonlySet<string>>

export function* existingContainers({ connection }: Place): Script<Existing> {
  const existing = new Map<string, ReadonlySet<string>>()
  for (const { apiVersion, kind } of [{ apiVersion: 'v1', kind: 'Namespace' }, CRD]) {
    const objects = yield* unlessForbidden(listMetadata(connection, { apiVersion, kind }))
    if (objects) existing.set(kind, new Set(objects.map(({ metadata }) => metadata.name)))
  }
  return existing
}

/** An operation that failed may have created some too. */
export function* markCreated({ release, seen }: Deployment, existing: Existing): Script<void> {
  const containers = objectsOf(yield* readRevision(release, (seen?.revision ?? 0) + 1)).filter(isContainer)
  for (const container of containers) {
    if (existing.get(container.kind)?.has(container.metadata.name) !== false) continue
    const target = { ...refOf(container, release.connection), namespace: undefined }
    const live = yield* get(target)
    if (live === undefined || !isOfRelease(release, live)) continue
    const patch = { type: 'merge', body: { metadata: { annotations: { [CREATED]: 'true' } } } } as const
    // Under Helm's own name as field manager, its next apply could remove the mark.
    yield* sendIfThere({ verb: 'patch', target, patch, fieldManager: FIELD_MANAGER })
  }
}

export const isCreated = ({ metadata }: RawObject): boolean => metadata.annotations?.[CREATED] !== undefined
