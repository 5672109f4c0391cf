/** Discovery, both as one document for each group and version, and in its aggregated form. */

import { splitApiVersion, versionPath } from '../../../effects/reference.js'
import type { JsonObject } from '../../../util/json.js'
import { getOrAdd } from '../../../util/maps.js'
import type { Reply } from './exchange.js'
import type { Resource, ResourceIndex } from './resources.js'

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList'

/** The API versions of each group. */
function groupsOf(index: ResourceIndex): Map<string, string[]> {
  const groups = new Map<string, string[]>()
  for (const apiVersion of index.keys()) {
    getOrAdd(groups, splitApiVersion(apiVersion).group, (): string[] => []).push(apiVersion)
  }
  return groups
}

function apiGroup(name: string, apiVersions: readonly string[]): JsonObject {
  const versions = apiVersions.map((groupVersion) => ({ groupVersion, version: splitApiVersion(groupVersion).version }))
  return { name, versions, preferredVersion: versions[0] }
}

function responseKindOf({ apiVersion, listed: { group, version, kind } }: Resource): JsonObject {
  return version === undefined ? { ...splitApiVersion(apiVersion), kind } : { group: group ?? '', version, kind }
}

function aggregatedResource(resource: Resource, all: readonly Resource[]): JsonObject {
  const { name, singularName, namespaced, verbs, shortNames, categories } = resource.listed
  const subresources = all
    .filter(({ listed }) => listed.name.startsWith(`${name}/`))
    .map((each) => ({
      subresource: each.listed.name.slice(name.length + 1),
      responseKind: responseKindOf(each),
      verbs: each.listed.verbs,
    }))
  return {
    resource: name,
    responseKind: responseKindOf(resource),
    scope: namespaced ? 'Namespaced' : 'Cluster',
    singularResource: singularName,
    verbs,
    shortNames,
    categories,
    subresources,
  }
}

function aggregated(index: ResourceIndex, groups: readonly [string, string[]][]): Reply {
  const items = groups.map(([name, apiVersions]) => ({
    metadata: name === '' ? {} : { name },
    versions: apiVersions.map((apiVersion) => {
      const all = [...(index.get(apiVersion)?.values() ?? [])]
      const resources = all
        .filter(({ listed }) => !listed.name.includes('/'))
        .map((each) => aggregatedResource(each, all))
      return { version: splitApiVersion(apiVersion).version, resources, freshness: 'Current' }
    }),
  }))
  const body = { kind: 'APIGroupDiscoveryList', apiVersion: 'apidiscovery.k8s.io/v2', metadata: {}, items }
  return { code: 200, body, contentType: AGGREGATED }
}

/** Gives nothing if the path is not one of discovery's. */
export function discover(index: ResourceIndex, path: string, accept: string, host: string): Reply | undefined {
  const found = (kind: string, fields: JsonObject): Reply => ({
    code: 200,
    body: { kind, apiVersion: 'v1', ...fields },
  })
  const groups = [...groupsOf(index)]
  if (path === '/api' || path === '/apis') {
    const own = groups.filter(([name]) => (name === '') === (path === '/api'))
    if (accept.includes('v=v2;as=APIGroupDiscoveryList')) return aggregated(index, own)
    if (path === '/apis') return found('APIGroupList', { groups: own.map((group) => apiGroup(...group)) })
    return found('APIVersions', {
      versions: ['v1'],
      serverAddressByClientCIDRs: [{ clientCIDR: '0.0.0.0/0', serverAddress: host }],
    })
  }
  const group = groups.find(([name]) => path === `/apis/${name}`)
  if (group) return found('APIGroup', apiGroup(...group))
  const [groupVersion, byName] = [...index].find(([apiVersion]) => path === versionPath(apiVersion)) ?? []
  return (
    byName && found('APIResourceList', { groupVersion, resources: Array.from(byName.values(), ({ listed }) => listed) })
  )
}
