import { type Connection, kindId, type ObjectRef, type RawObject } from '../../../effects/reference.js'
import type { Width } from '../../definitions/declarations.js'
import type { Kind } from '../../kinds/kind.js'
import type { Scope } from '../../ports.js'
import { formatSelector } from '../../selectors.js'
import type { Runtime } from '../runtime/runtime.js'
import { type Expectation, Source, type Waiter } from './source.js'

/** Every running watch. Declarations of the same width share one, across controllers. */
export class Cache {
  readonly sources = new Map<number, Source>()
  /** By kind, and by name for the watches of one object, since there may be thousands of those. */
  private readonly families = new Map<string, Map<string, Source>>()

  constructor(private readonly runtime: Runtime) {}

  /** Starts the watch if it is not running. The caller must `hold` it. */
  open(kind: Kind, connection: Connection | undefined, { namespace, name, selector }: Width): Source {
    const familyId = `${kindId(kind, connection)}|${name ?? ''}`
    const labels = selector && formatSelector(selector)
    const id = `${kind.apiVersion}|${kind.metadataOnly}|${namespace ?? ''}|${labels ?? ''}`
    const family = this.families.get(familyId) ?? new Map<string, Source>()
    const running = family.get(id)
    if (running) return running

    const scope: Scope = {
      apiVersion: kind.apiVersion,
      kind: kind.kind,
      ...(namespace ? { namespace } : {}),
      ...(labels ? { labels: selector } : {}),
      ...(name ? { fields: { 'metadata.name': name } } : {}),
      ...(kind.metadataOnly ? { metadataOnly: true } : {}),
    }
    const source = new Source(this.runtime, connection, scope, kind.definition?.optional ?? false, () => {
      this.sources.delete(source.id)
      if (family.delete(id) && family.size === 0) this.families.delete(familyId)
    })
    this.sources.set(source.id, source)
    this.families.set(familyId, family.set(id, source))
    return source
  }

  /** What the watches hold of an object, in its own version, whole objects before bare metadata. */
  copiesOf(ref: ObjectRef): RawObject[] {
    return this.covering(ref)
      .filter(({ scope, state }) => state.type === 'ready' && scope.apiVersion === ref.apiVersion)
      .sort((one, other) => Number(one.scope.metadataOnly ?? false) - Number(other.scope.metadataOnly ?? false))
      .flatMap((source) => source.store.entries.get(source.nameOf(ref))?.raw ?? [])
  }

  /** Keeps the waiter from running until every watch that covers the object shows this. */
  expect(ref: ObjectRef, expectation: Expectation, waiter: Waiter): void {
    for (const source of this.covering(ref)) source.expect(ref, expectation, waiter)
  }

  private covering(ref: ObjectRef): Source[] {
    const kind = kindId(ref, ref.connection)
    return [
      ...(this.families.get(`${kind}|`)?.values() ?? []),
      ...(this.families.get(`${kind}|${ref.name}`)?.values() ?? []),
    ]
  }
}

export const expectationOf = ({ metadata: { resourceVersion = '', labels } }: RawObject): Expectation => ({
  type: 'version',
  resourceVersion,
  labels,
})
