import * as E from 'fp-ts/lib/Either.js'
import { definitionNameOf, isDefinition, isEvent, isNamespace, NAMESPACE } from '../../core/kinds/well-known.js'
import type { ApiFailure, ApiRequest, Scope, ServedResource } from '../../core/ports.js'
import { describeScope, type WriteRequest } from '../../core/ports.js'
import { groupOf, inCluster, type ObjectRef, objectId, type RawObject, type TypeRef } from '../../effects/reference.js'
import { getOrAdd } from '../../util/maps.js'
import { refIn } from '../given.js'
import { Coverage, NAME } from './coverage.js'
import { defineKind, isBuiltIn, presumeUpgraded } from './definitions.js'
import { contentsOf, inBatches } from './discovery.js'
import type { Extent } from './fetched.js'
import type { LiveCluster } from './live-cluster.js'
import { type Dependents, descendantsOf, ownersOfDisruptable } from './owners.js'
import type { Read } from './reader.js'
import { isWorkloadKind, wakesControllers, workloadScopes } from './workloads.js'

/** What a request needs before it can be simulated: a fetch to make, the failure of that fetch, or nothing. */
export type Prerequisite = (() => Promise<void>) | ApiFailure | undefined

/** What has been fetched of one version of a kind. It has no `resource` if the real cluster does not serve it. */
type FetchedKind = {
  readonly resource: ServedResource | undefined
  readonly coverage: Coverage
  /** How often the name of a new object had to be looked up. */
  lookups: number
}

/** Beyond this, one list of a kind's names is cheaper than a request for each. */
const MOST_LOOKUPS = 32

export const targetOf = (request: WriteRequest): ObjectRef =>
  request.verb === 'create' ? refIn(undefined, request.object) : request.target

const typeId = ({ apiVersion, kind }: TypeRef): string => `${apiVersion}|${kind}`

/** Copies from a real cluster into a simulated one just what each request needs to get the real answer. */
export class Mirror {
  private readonly kinds = new Map<string, Read<FetchedKind>>()
  private readonly groups = new Map<string, Read<readonly ServedResource[]>>()
  private readonly listedNamespaces = new Set<string>()
  private readonly workloadNamespaces = new Set<string>()
  private readonly dependents = new Map<string | undefined, Promise<Dependents>>()
  /** The namespaces in which something is deleted, and the ids of the cluster-scoped objects that are. */
  private readonly followedDeletions = new Set<string>()
  /** Scopes with dependents that were fetched as metadata alone. The garbage collector needs them whole to edit them. */
  private readonly partialDependents = new Set<Scope>()

  constructor(readonly live: LiveCluster) {}

  prerequisiteOf(request: ApiRequest): Prerequisite {
    switch (request.verb) {
      case 'discover':
        return this.needGroup(request.group)
      case 'list':
        return this.needScope(request.scope)
      case 'get':
        return isEvent(request.target) ? undefined : this.needObject(request.target, 'whole')
      default:
        return this.needForWrite(request)
    }
  }

  /** Fetches until nothing is left to fetch, and gives the failure if there is one. */
  async meet(prerequisite: () => Prerequisite): Promise<ApiFailure | undefined> {
    for (;;) {
      const next = prerequisite()
      if (typeof next !== 'function') return next
      await next()
    }
  }

  /** The real cluster's kinds of a group, then those that only the plan has. */
  resourcesOf(group: string): ServedResource[] {
    const known = this.groups.get(group)
    const real = known && E.isRight(known) ? known.right : []
    const isAdded = (resource: ServedResource) =>
      groupOf(resource) === group && !isBuiltIn(resource) && !real.some((each) => typeId(each) === typeId(resource))
    return [...real, ...this.live.fetched.server.resources().filter(isAdded)]
  }

  /** How the real cluster serves a kind, once `needKind` has been met for it. */
  realResource(type: TypeRef): ServedResource | undefined {
    return this.fetchedKind(type)?.resource
  }

  hasListed(namespace: string): boolean {
    return this.listedNamespaces.has(namespace)
  }

  needKind(type: TypeRef): Prerequisite {
    const known = this.kinds.get(typeId(type))
    if (known === undefined) return () => this.fetchKind(type)
    return E.isLeft(known) ? known.left : undefined
  }

  needObject(ref: ObjectRef, extent: Extent): Prerequisite {
    const { apiVersion, kind, name } = ref
    const known = this.fetchedKind(ref)
    if (!known?.resource) return this.needKind(ref)
    const { resource, coverage } = known
    const namespace = resource.namespaced ? ref.namespace : undefined
    const target = { apiVersion: resource.apiVersion, kind, namespace, name }
    const held = this.live.fetched.extentOf(target)
    // The simulated server refuses a request with no namespace as the real one would.
    if (held === 'whole' || held === extent || (resource.namespaced && !namespace)) return undefined
    const scope = { apiVersion, kind, namespace, fields: { [NAME]: name } }
    // An object that a list of metadata did not find does not exist, so there is nothing to fetch.
    if (held === undefined && coverage.holds({ metadataOnly: true, ...scope })) return undefined
    return this.need(scope, () => this.live.reader.get(this.live.connection, target))
  }

  /** Everything in a namespace, if only its metadata. */
  private needContents(namespace: string): Prerequisite {
    if (this.listedNamespaces.has(namespace)) return undefined
    return async () => {
      const contents = await contentsOf(this.live, namespace)
      await inBatches(contents, (scope) => this.meet(() => this.needScope(scope)))
      // Whatever is deleted here may own a workload, and the controllers need those whole.
      if (contents.some(isWorkloadKind)) await this.meet(() => this.needWorkloads(namespace))
      this.listedNamespaces.add(namespace)
    }
  }

  /** What Kubernetes' own controllers read in a namespace. If some of it cannot be read, the plan goes on without. */
  private needWorkloads(namespace: string): Prerequisite {
    if (this.workloadNamespaces.has(namespace)) return undefined
    return async () => {
      const scopes = await workloadScopes(this.live, namespace)
      await inBatches(scopes, (scope) => this.meet(() => this.needScope(scope)))
      this.workloadNamespaces.add(namespace)
    }
  }

  private needGroup(group: string): Prerequisite {
    const known = this.groups.get(group)
    if (known) return E.isLeft(known) ? known.left : undefined
    return async () => {
      const { reader, connection, operator } = this.live
      const resources = await reader.discover(connection, group)
      const own = operator.kinds.filter((kind) => groupOf(kind) === group)
      await Promise.all(own.map((kind) => this.meet(() => this.needKind(kind))))
      if (E.isLeft(resources)) this.noteFailure(`The API group "${group}"`, resources.left)
      this.groups.set(group, resources)
    }
  }

  private needScope(asked: Scope): Prerequisite {
    const resource = this.realResource(asked)
    if (!resource) return this.needKind(asked)
    // A CRD defines its kind as soon as it is loaded, so it must be whole.
    const metadataOnly = asked.metadataOnly && !isDefinition(asked)
    const scope = { ...asked, namespace: resource.namespaced ? asked.namespace : undefined, metadataOnly }
    return this.need(scope, () =>
      this.live.reader.list(this.live.connection, { ...scope, apiVersion: resource.apiVersion }),
    )
  }

  private needForWrite(request: WriteRequest): Prerequisite {
    const target = targetOf(request)
    const mayCreate = request.verb === 'create' || (request.verb === 'patch' && request.patch.type === 'apply')
    const unknownKind = this.needKind(target)
    if (unknownKind) return unknownKind
    if (target.namespace && this.live.fetched.server.resourceOf(target)?.namespaced) {
      const namespace = this.needName({ ...NAMESPACE, name: target.namespace }, 'metadata')
      if (typeof namespace === 'function') return namespace
      if (namespace) this.live.fetched.presumeNamespace(target.namespace)
    }
    const workloads = target.namespace && wakesControllers(target) && this.needWorkloads(target.namespace)
    if (workloads) return workloads
    if (isEvent(target) || target.name === '') return undefined
    if (!mayCreate)
      return this.needObject(target, 'whole') ?? (request.verb === 'delete' ? this.needDependents(target) : undefined)
    // An operator may create what it cannot read. The failure is reported, and the name is taken to be free.
    const existing = this.needName(target, 'whole')
    return typeof existing === 'function' ? existing : undefined
  }

  private needName(ref: ObjectRef, extent: Extent): Prerequisite {
    const prerequisite = this.needObject(ref, extent)
    const known = typeof prerequisite === 'function' ? this.fetchedKind(ref) : undefined
    if (typeof prerequisite !== 'function' || !known?.resource) return prerequisite
    return async () => {
      if (++known.lookups !== MOST_LOOKUPS) return prerequisite()
      const scope = { apiVersion: ref.apiVersion, kind: ref.kind, metadataOnly: true }
      // Nobody asked for this list, so its failure is nothing to report.
      if (E.isRight(await this.live.reader.list(this.live.connection, scope)))
        await this.meet(() => this.needScope(scope))
    }
  }

  /** A dependent can be of any kind, but lies in its owner's namespace. */
  private needDependents(target: ObjectRef): Prerequisite {
    const namespace = isNamespace(target) ? target.name : this.realResource(target)?.namespaced && target.namespace
    const contents = namespace ? this.needContents(namespace) : undefined
    const disruptable = contents ?? this.needDisruptable(target, namespace || undefined)
    if (disruptable) return disruptable
    const instances = isDefinition(target) ? this.needInstances(target.name) : undefined
    if (instances || this.partialDependents.size === 0) return instances
    return async () => {
      const scopes = [...this.partialDependents]
      this.partialDependents.clear()
      await inBatches(scopes, (scope) => this.meet(() => this.needScope({ ...scope, metadataOnly: false })))
    }
  }

  /** A namespace is read whole, so there this only finds what could not be. A cluster-scoped object may own things anywhere. */
  private needDisruptable(target: ObjectRef, namespace: string | undefined): Prerequisite {
    const id = namespace ?? objectId(target)
    if (this.followedDeletions.has(id)) return undefined
    return async () => {
      const mayBeOwned = async (type: TypeRef): Promise<boolean> => {
        await this.meet(() => this.needKind(type))
        return namespace === undefined || this.realResource(type)?.namespaced !== false
      }
      const dependents = await getOrAdd(this.dependents, namespace, () =>
        ownersOfDisruptable(this.live, namespace, mayBeOwned),
      )
      const owner = namespace === undefined ? this.live.fetched.server.find(target) : undefined
      await inBatches(owner ? descendantsOf(dependents, owner.metadata.uid) : [], (object) => {
        const ref = refIn(undefined, object)
        return this.meet(() => (ref.namespace ? this.needContents(ref.namespace) : this.needObject(ref, 'whole')))
      })
      this.followedDeletions.add(id)
    }
  }

  private needInstances(definition: string): Prerequisite {
    const resources = this.live.fetched.server.resources()
    const resource = resources.find((each) => definitionNameOf(each) === definition)
    return resource && this.needScope({ apiVersion: resource.apiVersion, kind: resource.kind })
  }

  private need(scope: Scope, read: () => Promise<Read<readonly RawObject[]>>): Prerequisite {
    const coverage = this.fetchedKind(scope)?.coverage
    if (!coverage || coverage.holds(scope)) return undefined
    return (
      coverage.failureOf(scope) ??
      (async () => {
        const found = await read()
        if (E.isLeft(found)) this.noteFailure(describeScope(scope), found.left)
        else await this.take(scope, found.right)
        coverage.add(scope, E.isLeft(found) ? found.left : undefined)
      })
    )
  }

  private async take(scope: Scope, objects: readonly RawObject[]): Promise<void> {
    this.live.fetched.take(objects, scope.metadataOnly ? 'metadata' : 'whole')
    if (isDefinition(scope)) presumeUpgraded(this.live)
    this.live.onFetched()
    if (scope.metadataOnly && objects.some(({ metadata }) => metadata.ownerReferences))
      this.partialDependents.add(scope)
    if (scope.metadataOnly || !isNamespace(scope)) return
    // A terminating namespace would look empty, and so vanish from the plan while it is in fact held.
    for (const { metadata } of objects)
      if (metadata.deletionTimestamp) await this.meet(() => this.needContents(metadata.name))
  }

  private fetchedKind(type: TypeRef): FetchedKind | undefined {
    const known = this.kinds.get(typeId(type))
    return known && E.isRight(known) ? known.right : undefined
  }

  private async fetchKind(type: TypeRef): Promise<void> {
    const resource = await defineKind(this.live, type)
    if (this.kinds.has(typeId(type))) return
    const isUnknown = E.isLeft(resource) && !['NotServed', 'VersionNotServed'].includes(resource.left.reason)
    if (isUnknown) this.noteFailure(type.kind, resource.left)
    this.kinds.set(
      typeId(type),
      E.isLeft(resource) ? resource : E.right({ resource: resource.right, coverage: new Coverage(), lookups: 0 }),
    )
  }

  private noteFailure(what: string, { message }: ApiFailure): void {
    this.live.note(
      'unreadable',
      `${what}${inCluster(this.live.connection)} cannot be read: ${message.replace(/\.$/, '')}.`,
    )
  }
}
