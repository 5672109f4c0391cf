import { compareText } from '../../../effects/json.js'
import { qualifiedName, type RawObject } from '../../../effects/reference.js'
import { getOrAdd } from './values.js'

type Shelf = Map<string, Map<string, RawObject>>

const inKeyOrder = (objects: RawObject[]): RawObject[] =>
  objects
    .map((object) => ({ object, key: qualifiedName(object.metadata) }))
    .sort((left, right) => compareText(left.key, right.key))
    .map(({ object }) => object)

/** Objects by kind, namespace and name. A cluster-scoped object is in the namespace `''`. */
export class Store {
  constructor(private readonly shelves = new Map<string, Shelf>()) {}

  get(kind: string, namespace: string, name: string): RawObject | undefined {
    return this.shelves.get(kind)?.get(namespace)?.get(name)
  }

  set(kind: string, object: RawObject): void {
    const { namespace = '', name } = object.metadata
    const shelf = getOrAdd(this.shelves, kind, (): Shelf => new Map())
    getOrAdd(shelf, namespace, () => new Map()).set(name, object)
  }

  delete(kind: string, { metadata: { namespace = '', name } }: RawObject): void {
    const shelf = this.shelves.get(kind)
    shelf?.get(namespace)?.delete(name)
    if (shelf?.get(namespace)?.size === 0) shelf.delete(namespace)
    if (shelf?.size === 0) this.shelves.delete(kind)
  }

  has(kind: string, namespace?: string): boolean {
    return namespace === undefined ? this.shelves.has(kind) : this.shelves.get(kind)?.has(namespace) === true
  }

  /** In the order of the server's keys. */
  list(kind: string, namespace?: string, keep: (object: RawObject) => boolean = () => true): RawObject[] {
    const shelf = this.shelves.get(kind)
    const namespaces = namespace === undefined ? [...(shelf?.values() ?? [])] : [shelf?.get(namespace)]
    return inKeyOrder(namespaces.flatMap((objects) => [...(objects?.values() ?? [])].filter(keep)))
  }

  /** The kinds that have objects. */
  kinds(): string[] {
    return [...this.shelves.keys()].sort()
  }

  copy(): Store {
    const copyShelf = (shelf: Shelf): Shelf => new Map([...shelf].map(([namespace, all]) => [namespace, new Map(all)]))
    return new Store(new Map([...this.shelves].map(([kind, shelf]) => [kind, copyShelf(shelf)])))
  }
}
