import { refuse } from './error.js'
import type { Value } from './values.js'

/** The variables of one template. The parser keeps them too, to refuse an undefined one in a branch not taken. */
export class Scopes {
  readonly #scopes: Map<string, Value>[]

  constructor(root: Value = null) {
    this.#scopes = [new Map([['$', root]])]
  }

  within<Result>(work: () => Result): Result {
    this.#scopes.push(new Map())
    const result = work()
    this.#scopes.pop()
    return result
  }

  declare(name: string, value: Value = null): void {
    this.#scopes.at(-1)?.set(name, value)
  }

  assign(name: string, value: Value): void {
    this.#holding(name).set(name, value)
  }

  get(name: string, line?: number): Value {
    return this.#holding(name, line).get(name) ?? null
  }

  #holding(name: string, line?: number): Map<string, Value> {
    return this.#scopes.findLast((scope) => scope.has(name)) ?? refuse(`undefined variable "${name}"`, line)
  }
}
