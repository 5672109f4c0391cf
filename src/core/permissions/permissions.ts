import { type Connection, connectionId, groupOf, isSameKind } from '../../effects/reference.js'
import {
  anyConnection,
  anyKind,
  type Verb,
  type WatchDeclaration,
  type Writes,
  withDerivedReads,
} from '../definitions/declarations.js'
import { scaleOf } from '../definitions/loader.js'
import { type Agent, agentsOf, type Operator } from '../definitions/operator.js'
import { Event, Lease, Secret } from '../kinds/builtin/core.js'
import { pluralOf } from '../kinds/crd.js'
import type { ApiVerb, Permission } from './access.js'

export type PermissionOptions = {
  /** The cluster that the permissions are for. By default the home cluster. */
  readonly connection?: Connection
  /** Confines the operator to these namespaces, and any that a declaration names. */
  readonly watchNamespaces?: readonly string[]
  /** Where it holds its Leases, if it elects a leader. */
  readonly leaseNamespace?: string
}

/** Some objects of one kind. */
type Reach = Pick<WatchDeclaration, 'kind' | 'namespace' | 'name'>

type Written = Writes['kinds'][number]

/** A `get` confirms a read. */
const READ: readonly ApiVerb[] = ['get', 'list', 'watch']

const SENT: Readonly<Record<Verb, { readonly verbs: readonly ApiVerb[]; readonly subresource?: string }>> = {
  // If the reply is lost, only a list can find an object whose name was generated.
  create: { verbs: ['create', 'list'] },
  apply: { verbs: ['create', 'patch'] },
  patch: { verbs: ['patch'] },
  finalizer: { verbs: ['patch'] },
  status: { verbs: ['patch'], subresource: 'status' },
  scale: { verbs: ['patch'], subresource: 'scale' },
  delete: { verbs: ['delete'] },
}

function grant({ kind, namespace, name }: Reach, verbs: readonly ApiVerb[], subresource?: string): Permission[] {
  const group = kind === anyKind ? '*' : groupOf(kind)
  const resource = kind === anyKind ? '*' : pluralOf(kind)
  return verbs.map((verb) => ({ verb, group, resource, subresource, namespace, name }))
}

const isClusterScoped = ({ kind }: Reach): boolean => kind !== anyKind && kind.definition?.scope === 'Cluster'

const mayBeSameKind = ({ kind: left }: Reach, { kind: right }: Reach): boolean =>
  left === anyKind || right === anyKind || isSameKind(left, right)

const makesObjects = ({ verbs }: Written): boolean => verbs.includes('create') || verbs.includes('apply')

function confined(reach: Reach, { watchNamespaces = [] }: PermissionOptions): Reach[] {
  if (isClusterScoped(reach)) return [{ ...reach, namespace: undefined }]
  if (reach.namespace !== undefined || watchNamespaces.length === 0) return [reach]
  return watchNamespaces.map((namespace) => ({ ...reach, namespace }))
}

/** A controller can change only what it has read, unless it makes such objects itself or never reads their kind. */
function reachOfWrite(write: Written, reads: readonly Reach[], options: PermissionOptions): Reach[] {
  const observed = reads
    .filter((read) => mayBeSameKind(read, write))
    .flatMap((read) => confined(write.kind === anyKind ? read : { ...read, kind: write.kind }, options))
  if (observed.some(({ kind }) => kind === write.kind) && !makesObjects(write)) return observed
  // RBAC cannot limit a create by name.
  return [...confined(write, options), ...observed.map((reach) => ({ ...reach, name: undefined }))]
}

const toWrite = (reach: Reach, verbs: readonly Verb[]): Permission[] => [
  // After a conflict or a lost reply, the object is read again.
  ...grant(reach, ['get']),
  ...verbs.flatMap((verb) => grant(reach, SENT[verb].verbs, SENT[verb].subresource)),
]

const toReportOn = (reach: Reach): Permission[] =>
  grant({ kind: Event, namespace: isClusterScoped(reach) ? 'default' : reach.namespace }, ['create', 'get', 'patch'])

const mayScale = ({ kind }: Reach): boolean => kind === anyKind || !kind.definition || Boolean(kind.definition.scale)

/** Scaling any kind does not mean scaling the other kinds that are read and have no such subresource. */
const verbsOn = (reach: Reach, { kind, verbs }: Written): readonly Verb[] =>
  kind === anyKind && !mayScale(reach) ? verbs.filter((verb) => verb !== 'scale') : verbs

const watchesOf = ({ reads }: Agent): WatchDeclaration[] => withDerivedReads(reads).flatMap(({ watches }) => watches)

const keyWatchesOf = (agent: Agent): WatchDeclaration[] =>
  ('keys' in agent ? agent.keys : []).map((source) =>
    'watch' in source ? source.watch : { kind: anyKind, connection: source.connection },
  )

const readsScale = ({ reads }: Agent): boolean =>
  withDerivedReads(reads).some(({ loaders }) => loaders.some(({ name }) => name === scaleOf.name))

/** Everything that a controller or webhook declares about kinds, on any cluster. */
export const declarationsOf = (agent: Agent): WatchDeclaration[] => [...watchesOf(agent), ...agent.writes.kinds]

function neededBy(agent: Agent, options: PermissionOptions): Permission[] {
  const isHere = ({ connection }: Pick<WatchDeclaration, 'connection'>) =>
    connection === anyConnection || connectionId(connection) === connectionId(options.connection)
  const reachOf = (watches: readonly WatchDeclaration[]) =>
    watches.filter(isHere).flatMap((watch) => confined(watch, options))

  const reads = reachOf(watchesOf(agent))
  const declared = agent.writes.kinds.filter(isHere)
  const writes = declared.flatMap((write) =>
    reachOfWrite(write, reads, options).map((reach) => ({ ...reach, verbs: verbsOn(reach, write) })),
  )
  const scalable = [...reads.filter(mayScale), ...writes.filter(({ verbs }) => verbs.includes('scale'))]
  // Some clusters, OpenShift among them, ask for this before a child may block its owner's deletion.
  const owners = declared.some(makesObjects) ? reachOf(keyWatchesOf(agent)) : []
  return [
    ...reads.flatMap((reach) => grant(reach, READ)),
    ...writes.flatMap((write) => toWrite(write, write.verbs)),
    ...(readsScale(agent) ? scalable : []).flatMap((reach) => grant(reach, ['get'], 'scale')),
    ...owners.flatMap((reach) => grant(reach, ['update'], 'finalizers')),
    ...[...reads, ...writes].flatMap(toReportOn),
  ]
}

const toReadKubeconfig = ({ connection }: WatchDeclaration): Permission[] =>
  typeof connection === 'object' && connection.secret ? grant({ ...connection.secret, kind: Secret }, READ) : []

/** Standbys watch the Leases, and each change of holder is announced. */
const toElect = (namespace: string): Permission[] => [
  ...grant({ kind: Lease, namespace }, [...READ, 'create', 'update']),
  ...grant({ kind: Event, namespace }, ['create']),
]

/** What the engine may send to one cluster on behalf of the operator's declarations. Entries may overlap. */
export function permissionsOf(operator: Operator, options: PermissionOptions = {}): readonly Permission[] {
  const { connection, leaseNamespace } = options
  return [
    ...agentsOf(operator).flatMap((agent) => neededBy(agent, options)),
    ...(connection === undefined ? agentsOf(operator).flatMap(declarationsOf).flatMap(toReadKubeconfig) : []),
    ...(leaseNamespace ? toElect(leaseNamespace) : []),
  ]
}
