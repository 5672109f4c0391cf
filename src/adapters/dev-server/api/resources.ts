/** The resources that the server has now: the built-in ones, and those of its CRDs. */

import { priorityOfVersion } from '../../../core/kinds/crd.js'
import { CRD, isDefinition } from '../../../core/kinds/well-known.js'
import type { RawObject } from '../../../effects/reference.js'
import type { DefinitionSpec, DefinitionVersion } from '../../../simulator/server/custom/spec.js'
import { type ApiServer, specOf } from '../../../simulator/server/index.js'
import { getOrAdd } from '../../../util/maps.js'
import { type ApiResource, derived } from '../derived.js'
import { successOf } from './status.js'

export type Resource = {
  readonly apiVersion: string
  readonly listed: ApiResource
  /** Present for a custom resource. */
  readonly custom?: { readonly spec: DefinitionSpec; readonly version: DefinitionVersion }
}

/** By API version, then by a name such as `pods` or `pods/status`. Each group's preferred version comes first. */
export type ResourceIndex = ReadonlyMap<string, ReadonlyMap<string, Resource>>

const VERBS = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch']
const SUBRESOURCE_VERBS = ['get', 'patch', 'update']

function customResources(spec: DefinitionSpec, version: DefinitionVersion): Resource[] {
  const { kind, plural, singular, shortNames, categories } = spec.names
  const namespaced = spec.scope === 'Namespaced'
  const subresource = { singularName: '', namespaced, verbs: SUBRESOURCE_VERBS }
  const all: ApiResource[] = [
    { name: plural, singularName: singular, namespaced, kind, verbs: VERBS, shortNames, categories },
  ]
  if (version.subresources?.status) all.push({ ...subresource, name: `${plural}/status`, kind })
  if (version.subresources?.scale) {
    all.push({ ...subresource, name: `${plural}/scale`, group: 'autoscaling', version: 'v1', kind: 'Scale' })
  }
  return all.map((listed) => ({ apiVersion: `${spec.group}/${version.name}`, listed, custom: { spec, version } }))
}

function indexOf(server: ApiServer): ResourceIndex {
  const builtIn = Object.entries(derived().resources).flatMap(([apiVersion, all]) =>
    all.map((listed): Resource => ({ apiVersion, listed })),
  )
  const definitions = successOf(server.request({ verb: 'list', scope: CRD })).body.items as RawObject[]
  const custom = definitions
    .map(specOf)
    .flatMap((spec) => spec.versions.filter(({ served }) => served).map((version) => ({ spec, version })))
    .sort((left, right) => priorityOfVersion(right.version.name) - priorityOfVersion(left.version.name))
    .flatMap(({ spec, version }) => customResources(spec, version))
  const index = new Map<string, Map<string, Resource>>()
  for (const resource of [...builtIn, ...custom]) {
    const byName = getOrAdd(index, resource.apiVersion, () => new Map<string, Resource>())
    if (!byName.has(resource.listed.name)) byName.set(resource.listed.name, resource)
  }
  return index
}

/** Gives a function that returns the same index until a CRD changes. */
export function followResources(server: ApiServer): () => ResourceIndex {
  let index: ResourceIndex | undefined
  server.onChange(({ before, after }) => {
    if (isDefinition((after ?? before) as RawObject)) index = undefined
  })
  return () => {
    index ??= indexOf(server)
    return index
  }
}
