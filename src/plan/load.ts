import * as E from 'fp-ts/lib/Either.js'
import type { Simulation } from '../adapters/simulator/simulation.js'
import { CRD, isDefinition, isInKubernetesGroup, isNamespace, NAMESPACE } from '../core/kinds/well-known.js'
import type { ApiFailure } from '../core/ports.js'
import { childOf, formatPath, type Path } from '../effects/change.js'
import { describeRef, isSecret, type ObjectMeta, type RawObject } from '../effects/reference.js'
import type { ApiServer } from '../simulator/server/index.js'
import { copyWithoutUndefined } from '../util/fields.js'
import { isJsonArray, isJsonObject, type Json, type JsonObject } from '../util/json.js'
import { getOrAdd } from '../util/maps.js'
import { asApplied, isEditedWorkload, refusalOfEdit } from './edits.js'
import { errorIn, type Given, refIn, withoutRepeats } from './given.js'
import { whyOutdated } from './outdated-definition.js'

export type Loading = {
  readonly simulation: Simulation
  readonly showSecrets: boolean
  warn(message: string): void
}

function unknownKind(server: ApiServer, given: Given): Error {
  const { apiVersion, kind } = given.object
  const alike = server.resources().filter((resource) => resource.kind.toLowerCase() === kind.toLowerCase())
  const hint = alike.map((resource) => `${resource.kind} in ${resource.apiVersion}`).join(' or ')
  // A CRD cannot bring back a version that Kubernetes has dropped, nor add a kind to one of its groups.
  const isBuiltIn = isInKubernetesGroup(given.object)
  const fix =
    hint && isBuiltIn ? `Use ${hint}.` : `Add its CustomResourceDefinition to the files${hint && `, or use ${hint}`}.`
  return errorIn(given, `unknown kind ${kind} in ${apiVersion}. ${fix}`)
}

/** As with kubectl, a namespaced object is in `default` unless it says otherwise, and any other is in none. */
export function scoped({ simulation }: Loading, given: Given): Given {
  const { server } = simulation.on(given.ref.connection)
  const resource = server.resourceOf(given.object)
  if (!resource) throw unknownKind(server, given)
  const { namespace: written, ...metadata } = given.object.metadata
  const namespace = resource.namespaced ? written || 'default' : undefined
  if (namespace === written) return given
  const object = { ...given.object, metadata: { ...metadata, ...(namespace && { namespace }) } }
  return { ...given, object, ref: refIn(given.ref.connection, object) }
}

/** The server's messages can quote a value, so for a Secret only the reason of each cause is given. */
function explain({ message, causes = [] }: ApiFailure, hideValues: boolean): string {
  if (causes.length === 0) return message
  return causes.map((cause) => `${cause.field}: ${hideValues ? cause.reason : cause.message}`).join('; ')
}

/** The fields that the server did not keep. It also leaves out those that are empty, which loses nothing. */
function droppedFields(given: Json | undefined, stored: Json | undefined, path: Path): Path[] {
  if (!given || given === stored) return []
  const children = isJsonArray(given) ? [...given.entries()] : isJsonObject(given) ? Object.entries(given) : undefined
  if (children?.length === 0) return []
  if (stored === undefined) return [path]
  return (children ?? []).flatMap(([step, child]) => droppedFields(child, childOf(stored, step), [...path, step]))
}

export const refusalOf = ({ showSecrets }: Loading, given: Given, failure: ApiFailure, context = ''): Error =>
  errorIn(given, context + explain(failure, isSecret(given.object) && !showSecrets))

export function warnOfDropped({ warn }: Loading, { ref, place }: Given, sent: JsonObject, stored: RawObject): void {
  const dropped = droppedFields(isSecret(ref) ? { ...sent, stringData: null } : sent, stored, [])
  if (dropped.length > 0) {
    warn(`${place}: ${describeRef(ref)}: unknown fields are left out: ${dropped.map(formatPath).join(', ')}.`)
  }
}

function store(loading: Loading, given: Given): Given {
  const { object, ref } = given
  const cluster = loading.simulation.on(ref.connection)
  const load = (loaded: RawObject, context?: string): RawObject => {
    const reply = cluster.server.load(loaded)
    if (E.isLeft(reply)) throw refusalOf(loading, given, reply.left, context)
    return reply.right.body as RawObject
  }
  const name = ref.namespace
  if (name !== undefined && !cluster.has({ ...NAMESPACE, name }))
    load({ ...NAMESPACE, metadata: { name } }, 'its namespace cannot exist: ')
  const stored = load(object)
  warnOfDropped(loading, given, object, stored)
  return { ...given, ref: refIn(ref.connection, stored) }
}

/** CRDs first, since they say what the other kinds are; then Namespaces, which the rest may lie in. */
export const batchesOf = (all: readonly Given[]): Given[][] => [
  all.filter(({ ref }) => isDefinition(ref)),
  all.filter(({ ref }) => isNamespace(ref)),
  all.filter(({ ref }) => !isDefinition(ref) && !isNamespace(ref)),
]

/** A dump or an old installation may hold an earlier CRD of one of the operator's kinds, which installing it replaces. */
function isOutdatedDefinition({ simulation, warn }: Loading, { object, ref, place }: Given): boolean {
  if (!isDefinition(ref)) return false
  const own = simulation.on(ref.connection).server.find({ ...CRD, name: ref.name })
  const reason = own && whyOutdated(object, own)
  if (reason) warn(`${place}: ${describeRef(ref)}: ${reason}, so the operator's own CRD is used.`)
  return reason !== undefined
}

/**
 * Loads a later version of a workload that is stored already. Its Pods are implied first, from the earlier version, so
 * that the plan shows what the edit does to them.
 */
function edit(loading: Loading, given: Given): Given {
  const { server } = loading.simulation.on(given.ref.connection)
  server.controllers.complete(given.ref.namespace)
  const { uid, generation = 1 } = server.find(given.ref)?.metadata ?? {}
  const metadata = { uid, generation: generation + 1, ...copyWithoutUndefined(given.object.metadata) } as ObjectMeta
  const stored = store(loading, { ...given, object: { ...given.object, metadata } })
  server.controllers.resync(server.find(given.ref) as RawObject)
  return stored
}

/** The edits are tried on forks, which do not call the operator's webhooks. No other file meets those either. */
function checkEdits(loading: Loading, edits: readonly Given[]): void {
  const { simulation } = loading
  const forks = new Map<string | undefined, ApiServer>()
  for (const given of edits) {
    const { connection } = given.ref
    const fork = getOrAdd(forks, connection, () => simulation.on(connection).server.fork(() => simulation.now))
    const refusal = refusalOfEdit(fork, given)
    if (refusal) throw refusalOf(loading, given, refusal, 'a cluster refuses this edit: ')
  }
}

export function loadGiven(loading: Loading, all: readonly Given[]): Given[] {
  return batchesOf(all.filter((given) => !isOutdatedDefinition(loading, given))).flatMap((batch) => {
    const distinct = withoutRepeats(
      batch.map((given) => scoped(loading, given)),
      loading.warn,
    ).map((given) => (isEditedWorkload(given) ? { ...given, object: asApplied(given) } : given))
    const stored = distinct.map((given) =>
      store(loading, isEditedWorkload(given) ? { ...given, object: given.original as RawObject } : given),
    )
    checkEdits(loading, distinct.filter(isEditedWorkload))
    return distinct.map((given, at) => (isEditedWorkload(given) ? edit(loading, given) : (stored[at] as Given)))
  })
}
