/** Turns requests into HTTP calls. Whatever a user wrote is escaped, or refused if it could address something else. */

import * as E from 'fp-ts/lib/Either.js'
import {
  type ApiRequest,
  type Patch,
  type PodCommand,
  type Scope,
  type ServedResource,
  subresourceOf,
} from '../../core/ports.js'
import { formatSelector, selectorProblems } from '../../core/selectors.js'
import { isSecret, versionPath } from '../../effects/reference.js'
import { stringifyJson } from '../../util/json-text.js'
import { escapeForYaml } from '../../util/printable.js'
import type { Call } from './exchange.js'
import { badRequest, type Outcome } from './failures.js'

export type ObjectRequest = Exclude<ApiRequest, { readonly verb: 'discover' | 'list' }>

type Query = Readonly<Record<string, string | number | boolean | undefined>>

export function withQuery(path: string, query: Query): string {
  let url = path
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url += `${url.includes('?') ? '&' : '?'}${name}=${encodeURIComponent(value)}`
  }
  return url
}

/** The server decodes a path before it routes it, so escaping cannot make these safe. No valid name matches. */
const UNSAFE_SEGMENT = /^\.{0,2}$|[/%\p{Surrogate}]/u

function below(path: string, what: string, name: string): Outcome<string> {
  if (!UNSAFE_SEGMENT.test(name)) return E.right(`${path}/${encodeURIComponent(name)}`)
  return E.left(
    badRequest(`${JSON.stringify(name)} is no ${what}: it may not be empty, "." or "..", or hold "/" or "%"`),
  )
}

function collectionPath(resource: ServedResource, namespace: string | undefined): Outcome<string> {
  const root = versionPath(resource.apiVersion)
  const parent =
    resource.namespaced && namespace !== undefined ? below(`${root}/namespaces`, 'namespace', namespace) : E.right(root)
  return E.isLeft(parent) ? parent : below(parent.right, 'resource', resource.plural)
}

/** The path and selectors that a scope's list and watch share. */
export function scopePath(resource: ServedResource, { namespace, labels = {}, fields = {} }: Scope): Outcome<string> {
  const [problem] = selectorProblems(labels)
  if (problem !== undefined) return E.left(badRequest(`The label selector is invalid: ${problem}`))
  const terms = Object.entries(fields)
  const odd = terms.find(([field, value]) => !/^[\w.-]+$/.test(field) || /\p{Surrogate}/u.test(value))
  if (odd !== undefined) return E.left(badRequest(`The field selector is invalid at ${JSON.stringify(odd[0])}`))
  const path = collectionPath(resource, namespace)
  if (E.isLeft(path)) return path
  const fieldSelector = terms.map(([field, value]) => `${field}=${value.replace(/[\\,=]/g, '\\$&')}`).join(',')
  const labelSelector = formatSelector(labels)
  return E.right(
    withQuery(path.right, { labelSelector: labelSelector || undefined, fieldSelector: fieldSelector || undefined }),
  )
}

function objectPath(resource: ServedResource, request: ObjectRequest): Outcome<string> {
  const { namespace, name } = request.verb === 'create' ? request.object.metadata : request.target
  if (resource.namespaced && !namespace) {
    return E.left(badRequest(`${resource.kind} ${JSON.stringify(name)} needs a namespace`))
  }
  const collection = collectionPath(resource, namespace)
  if (E.isLeft(collection) || request.verb === 'create') return collection
  const path = below(collection.right, 'name', name)
  const subresource = subresourceOf(request)
  return E.isLeft(path) || subresource === undefined ? path : below(path.right, 'subresource', subresource)
}

const json = (value: unknown, type = 'application/json'): NonNullable<Call['body']> => ({
  type,
  text: stringifyJson(value),
})

function patchBody(patch: Patch): Call['body'] {
  switch (patch.type) {
    case 'json':
      return json(patch.operations, 'application/json-patch+json')
    case 'merge':
      return json(patch.body, 'application/merge-patch+json')
    case 'apply':
      return { type: 'application/apply-patch+yaml', text: escapeForYaml(stringifyJson(patch.body)) }
  }
}

function writeCall(path: string, request: Exclude<ObjectRequest, { readonly verb: 'get' }>): Call {
  if (request.verb === 'delete') {
    const { propagation: propagationPolicy, preconditions } = request
    // With a body, the server ignores options in the query.
    const dryRun = request.dryRun ? ['All'] : undefined
    const body = json({ apiVersion: 'v1', kind: 'DeleteOptions', propagationPolicy, preconditions, dryRun })
    return { method: 'DELETE', path, body }
  }
  if (request.verb === 'evict') {
    const { namespace, name } = request.target
    const deleteOptions = { preconditions: request.preconditions, dryRun: request.dryRun ? ['All'] : undefined }
    const body = json({ apiVersion: 'policy/v1', kind: 'Eviction', metadata: { namespace, name }, deleteOptions })
    return { method: 'POST', path, body }
  }
  const query = {
    fieldManager: request.fieldManager,
    dryRun: request.dryRun ? 'All' : undefined,
    fieldValidation: request.strict ? 'Strict' : undefined,
  }
  switch (request.verb) {
    case 'create':
      return { method: 'POST', path: withQuery(path, query), body: json(request.object) }
    case 'update':
      return { method: 'PUT', path: withQuery(path, query), body: json(request.body) }
    case 'patch': {
      const force = request.patch.type === 'apply' ? request.patch.force : undefined
      return { method: 'PATCH', path: withQuery(path, { ...query, force }), body: patchBody(request.patch) }
    }
  }
}

export function objectCall(resource: ServedResource, request: ObjectRequest, mayWrite?: () => boolean): Outcome<Call> {
  const path = objectPath(resource, request)
  if (E.isLeft(path)) return path
  if (request.verb === 'get') return E.right({ method: 'GET', path: path.right })
  return E.right({ writesSecret: isSecret(resource), mayWrite, ...writeCall(path.right, request) })
}

const PODS: ServedResource = {
  apiVersion: 'v1',
  kind: 'Pod',
  plural: 'pods',
  namespaced: true,
  shortNames: [],
  subresources: [],
}

export function commandPath({ target, command, container, stdin }: PodCommand): Outcome<string> {
  const pod = objectPath(PODS, { verb: 'get', target })
  if (E.isLeft(pod)) return pod
  const streams = withQuery(`${pod.right}/exec`, { container, stdin: stdin !== undefined, stdout: true, stderr: true })
  return E.right(command.reduce((path, word) => withQuery(path, { command: word }), streams))
}
