/** OpenAPI, as far as clients read it: to explain a kind, to merge its lists, and to learn that the server checks fields. */

import { createHash } from 'node:crypto'
import protobuf from 'protobufjs/minimal.js'
import { splitApiVersion, versionPath } from '../../../effects/reference.js'
import type { JsonObject } from '../../../util/json.js'
import { stringifyJson } from '../../../util/json-text.js'
import { getOrAdd } from '../../../util/maps.js'
import { derived, schemaNameOf } from '../derived.js'
import { patchTypesOf } from './bodies.js'
import type { Reply } from './exchange.js'
import type { Resource, ResourceIndex } from './resources.js'

const META = 'io.k8s.apimachinery.pkg.apis.meta.v1'
const V2_PROTOBUF = 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf'

const reference = (name: string): JsonObject => ({ $ref: `#/components/schemas/${name}` })

const typeOf = ({ apiVersion, listed: { group, version, kind } }: Resource) =>
  version === undefined ? { ...splitApiVersion(apiVersion), kind } : { group: group ?? '', version, kind }

function nameOf(resource: Resource): string | undefined {
  const { group, version, kind } = typeOf(resource)
  const builtIn = schemaNameOf({ group, version, kind })
  return builtIn ?? (resource.custom && [...group.split('.').reverse(), version, kind].join('.'))
}

function customSchema(resource: Resource): JsonObject {
  const { properties, ...rest } = resource.custom?.version.schema.openAPIV3Schema ?? {}
  const metadata = { allOf: [reference(`${META}.ObjectMeta`)] }
  return {
    ...rest,
    properties: { ...properties, apiVersion: { type: 'string' }, kind: { type: 'string' }, metadata },
    'x-kubernetes-group-version-kind': [typeOf(resource)],
  }
}

const WRITE_PARAMETERS = ['dryRun', 'fieldManager', 'fieldValidation'].map((name) => ({
  name,
  in: 'query',
  schema: { type: 'string', uniqueItems: true },
}))

const contentOf = (mediaTypes: readonly string[], schema: string): JsonObject => ({
  content: Object.fromEntries(mediaTypes.map((mediaType) => [mediaType, { schema: reference(schema) }])),
})

function pathsOf(resource: Resource, schema: string): [string, JsonObject][] {
  const { name, namespaced, verbs } = resource.listed
  const [plural, subresource] = name.split('/')
  const object = contentOf(['application/json'], schema)
  const operation = (verb: string, action: string, requestBody?: JsonObject): JsonObject | undefined =>
    verbs.includes(verb)
      ? {
          parameters: requestBody && WRITE_PARAMETERS,
          requestBody,
          responses: { 200: { description: 'OK', ...(verb !== 'list' && object) } },
          'x-kubernetes-action': action,
          'x-kubernetes-group-version-kind': typeOf(resource),
        }
      : undefined
  const collection = `${versionPath(resource.apiVersion)}${namespaced ? '/namespaces/{namespace}' : ''}/${plural}`
  const post = operation('create', 'post', object)
  const item = {
    get: operation('get', 'get'),
    put: operation('update', 'put', object),
    patch: operation('patch', 'patch', contentOf(patchTypesOf(resource), `${META}.Patch`)),
    delete: operation('delete', 'delete'),
  }
  if (subresource !== undefined) return [[`${collection}/{name}/${subresource}`, { ...item, post }]]
  return [
    [collection, { get: operation('list', 'list'), post }],
    [`${collection}/{name}`, item],
  ]
}

function documentOf(resources: ReadonlyMap<string, Resource>): string {
  const schemas = new Map<string, JsonObject>()
  function addReferred(from: unknown): void {
    for (const [, name = ''] of stringifyJson(from).matchAll(/"#\/components\/schemas\/([^"]+)"/g)) {
      const schema = derived().schemas[name]
      if (schema === undefined || schemas.has(name)) continue
      schemas.set(name, schema)
      addReferred(schema)
    }
  }
  const paths = [...resources.values()].flatMap((resource) => {
    const name = nameOf(resource)
    if (name && resource.custom && !resource.listed.name.includes('/')) schemas.set(name, customSchema(resource))
    return name ? pathsOf(resource, name) : []
  })
  addReferred([paths, ...schemas.values()])
  return stringifyJson({
    openapi: '3.0.0',
    info: { title: 'Kubernetes', version: derived().version.gitVersion },
    paths: Object.fromEntries(paths),
    components: { schemas: Object.fromEntries(schemas) },
  })
}

type Document = { readonly text: string; readonly hash: string }

const documents = new WeakMap<object, Document>()

const cachedDocument = (resources: ReadonlyMap<string, Resource>): Document =>
  getOrAdd(documents, resources, () => {
    const text = documentOf(resources)
    return { text, hash: createHash('sha256').update(text).digest('hex').toUpperCase() }
  })

/** kubectl asks for version 2 before it applies a `List`. With no schemas in it, kubectl leaves the checks to the server. */
function emptyVersion2(accept: string): Reply {
  if (!accept.includes('protobuf')) {
    const info = { title: 'Kubernetes', version: derived().version.gitVersion }
    return { code: 200, body: { swagger: '2.0', info, paths: {}, definitions: {} } }
  }
  const swaggerField = (1 << 3) | 2
  return {
    code: 200,
    body: protobuf.Writer.create().uint32(swaggerField).string('2.0').finish(),
    contentType: V2_PROTOBUF,
  }
}

/** Gives nothing if the path is not one of OpenAPI's. */
export function describeApi(index: ResourceIndex, path: string, accept: string): Reply | undefined {
  if (path === '/openapi/v2') return emptyVersion2(accept)
  if (path === '/openapi/v3') {
    const paths = Array.from(index, ([apiVersion, resources]) => [
      versionPath(apiVersion).slice(1),
      { serverRelativeURL: `${path}${versionPath(apiVersion)}?hash=${cachedDocument(resources).hash}` },
    ])
    return { code: 200, body: { paths: Object.fromEntries(paths) } }
  }
  const [, resources] = [...index].find(([apiVersion]) => path === `/openapi/v3${versionPath(apiVersion)}`) ?? []
  return resources && { code: 200, body: cachedDocument(resources).text }
}
