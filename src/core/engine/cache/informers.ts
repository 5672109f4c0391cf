import { isSameVersion } from '../../../effects/effect.js'
import {
  type Connection,
  connectionId,
  isSameKind,
  type ObjectRef,
  type RawObject,
  type TypeRef,
} from '../../../effects/reference.js'
import { jsonEquals } from '../../../util/json.js'
import { getOrAdd } from '../../../util/maps.js'
import type { Width } from '../../definitions/declarations.js'
import type { Kind } from '../../kinds/kind.js'
import type { Scope } from '../../ports.js'
import { formatSelector, type LabelSelector } from '../../selectors.js'
import type { Runtime } from '../runtime/runtime.js'
import type { Expectation, Waiter } from './expectations.js'
import { Informer } from './informer.js'
import { acceptableFor } from './served-versions.js'
import { matchesQuery } from './store.js'

/**
 * Finds informers by connection, kind, name and namespace. The maps are nested because every read and write looks an
 * informer up, and joining those four into one string each time would be slow.
 */
class InformerTree {
  readonly running: Informer[] = []
  readonly within = new Map<string, InformerTree>()

  at(step: string): InformerTree {
    return getOrAdd(this.within, step, () => new InformerTree())
  }

  /** The nodes by namespace that may cover the object. Namespaces mean nothing unless the kind is known to have them. */
  around(ref: ObjectRef): InformerTree[] {
    const own = ref.namespace ? this.within.get(ref.namespace) : undefined
    const isNamespaced = own?.running.some(({ scope, resource }) => resource?.namespaced && isSameKind(scope, ref))
    return own && isNamespaced ? [this.within.get('') ?? [], own].flat() : [...this.within.values()]
  }

  remove(informer: Informer, [step, ...rest]: readonly string[]): void {
    if (step === undefined) {
      this.running.splice(this.running.indexOf(informer), 1)
      return
    }
    const node = this.at(step)
    node.remove(informer, rest)
    if (node.running.length === 0 && node.within.size === 0) this.within.delete(step)
  }
}

const labelsOf = (selector: LabelSelector | undefined): string => (selector ? formatSelector(selector) : '')

/** All running informers. Declarations of the same width share one informer, even across controllers. */
export class Informers {
  readonly running = new Map<number, Informer>()
  /** There may be thousands of informers, each for one object, so they are looked up and never searched for. */
  private readonly tree = new InformerTree()

  /** `onLeave` is called when an informer with a label selector loses an object. */
  constructor(
    private readonly runtime: Runtime,
    private readonly onLeave: (ref: ObjectRef) => void = () => {},
  ) {}

  /** Starts the informer if it is not running. The caller must `hold` it, or it will never be stopped. */
  open(kind: Kind, connection: Connection | undefined, width: Width): Informer {
    const { namespace = '', name = '', selector } = width
    const node = this.ofKind(kind, connection)?.within.get(name)?.within.get(namespace)
    const found = node?.running.find(
      ({ scope, acceptable }) =>
        scope.apiVersion === kind.apiVersion &&
        jsonEquals(acceptable, acceptableFor(kind)) &&
        Boolean(scope.metadataOnly) === kind.metadataOnly &&
        (scope.labels === selector || labelsOf(scope.labels) === labelsOf(selector)),
    )
    return found ?? this.start(kind, connection, width)
  }

  /** Returns the cached copies in the reference's API version, whole objects before bare metadata. */
  copiesOf(ref: ObjectRef): readonly RawObject[] {
    const whole: RawObject[] = []
    const bare: RawObject[] = []
    for (const informer of this.covering(ref)) {
      const { scope, watched, state, store } = informer
      const isInVersion = scope.apiVersion === ref.apiVersion || watched.apiVersion === ref.apiVersion
      const copy = state.type === 'ready' && isInVersion && store.entries.get(informer.nameOf(ref))
      if (copy && scope.metadataOnly) bare.push(copy.raw)
      else if (copy) whole.push(copy.raw)
    }
    return [...whole, ...bare]
  }

  /** Whether every informer that should hold this copy does. One that is behind may still hold what others have lost. */
  agreeOn(ref: ObjectRef, copy: RawObject): boolean {
    return this.covering(ref).every((informer) => {
      const { scope, state, store } = informer
      const held = store.entries.get(informer.nameOf(ref))?.raw
      if (held) return isSameVersion(held.metadata, copy.metadata)
      return state.type !== 'ready' || !matchesQuery({ namespace: scope.namespace, selector: scope.labels }, copy)
    })
  }

  /** Keeps the waiter from running until every informer that covers the object meets the expectation. */
  expect(ref: ObjectRef, expectation: Expectation, waiter: Waiter): void {
    for (const informer of this.covering(ref)) {
      if (expectation.type === 'version') informer.sawServed()
      informer.expect(ref, expectation, waiter)
    }
  }

  private start(
    kind: Kind,
    connection: Connection | undefined,
    { namespace = '', name = '', selector }: Width,
  ): Informer {
    const scope: Scope = {
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      ...(namespace ? { namespace } : {}),
      ...(labelsOf(selector) ? { labels: selector } : {}),
      ...(name ? { fields: { 'metadata.name': name } } : {}),
      ...(kind.metadataOnly ? { metadataOnly: true } : {}),
    }
    const path = [connectionId(connection), kind.kind, name, namespace]
    const informer = new Informer(this.runtime, {
      connection,
      scope,
      acceptable: acceptableFor(kind),
      isOptional: kind.definition?.optional ?? false,
      onStop: () => {
        if (this.running.delete(informer.id)) this.tree.remove(informer, path)
      },
    })
    if (scope.labels) {
      informer.store.listeners.add((_name, entry, { cause }) => {
        if (!entry && 'ref' in cause) this.onLeave({ ...cause.ref, apiVersion: kind.apiVersion })
      })
    }
    this.running.set(informer.id, informer)
    path.reduce((node, step) => node.at(step), this.tree).running.push(informer)
    return informer
  }

  private ofKind({ kind }: TypeRef, connection: Connection | undefined): InformerTree | undefined {
    return this.tree.within.get(connectionId(connection))?.within.get(kind)
  }

  private covering(ref: ObjectRef): readonly Informer[] {
    const byName = this.ofKind(ref, ref.connection)?.within
    const nodes = (ref.name ? ['', ref.name] : ['']).flatMap((name) => byName?.get(name)?.around(ref) ?? [])
    return nodes.flatMap(({ running }) => running.filter(({ scope }) => isSameKind(scope, ref)))
  }
}

export const expectationOf = (
  { metadata: { resourceVersion = '', labels } }: RawObject,
  written?: ObjectRef,
): Expectation => ({
  type: 'version',
  resourceVersion,
  labels,
  written,
})
