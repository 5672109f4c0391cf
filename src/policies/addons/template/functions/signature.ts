import { refuse } from '../error.js'
import type { Budget } from '../limits.js'
import { type Dict, isDict, isList, type List, typeOf, type Value } from '../values.js'

export type Context = { readonly budget: Budget; readonly resource: (identifier: string) => Dict | undefined }

export type TemplateFunction = (values: readonly Value[], context: Context) => Value
export type Functions = Readonly<Record<string, TemplateFunction>>

/** Checks one argument. */
type Parameter<Type> = (value: Value) => Type
type Signature<Types> = { readonly [At in keyof Types]: Parameter<Types[At]> }

const expected = (type: string, value: Value) => refuse(`expected ${type}, but got ${typeOf(value)}`)

export const anything: Parameter<Value> = (value) => value
export const string: Parameter<string> = (value) => (typeof value === 'string' ? value : expected('a string', value))
export const boolean: Parameter<boolean> = (value) => (typeof value === 'boolean' ? value : expected('a bool', value))
export const list: Parameter<List> = (value) => (isList(value) ? value : expected('a list', value))
export const integer: Parameter<number> = (value) =>
  typeof value === 'bigint' ? Number(value) : expected('an integer', value)

/** Go takes nil for a map, and reads it as an empty one. */
export const dict: Parameter<Dict> = (value) => {
  if (value === null) return new Map()
  return isDict(value) ? value : expected('a map', value)
}

/** A function whose last parameter takes any number of arguments, which its body gets as one list. */
export const variadic =
  <Types extends unknown[], Rest>(
    signature: readonly [...Signature<Types>],
    rest: Parameter<Rest>,
    body: (...values: [...Types, Rest[]]) => Value,
  ): TemplateFunction =>
  (values) => {
    const count = signature.length
    if (values.length < count) refuse(`expected at least ${count} arguments, but got ${values.length}`)
    return body(...checked<Types>(signature, values), values.slice(count).map(rest))
  }

export const fixed =
  <Types extends unknown[]>(
    signature: readonly [...Signature<Types>],
    body: (...values: Types) => Value,
  ): TemplateFunction =>
  (values) => {
    if (values.length !== signature.length) refuse(`expected ${signature.length} arguments, but got ${values.length}`)
    return body(...checked<Types>(signature, values))
  }

const checked = <Types>(signature: readonly Parameter<unknown>[], values: readonly Value[]) =>
  signature.map((parameter, at) => parameter(values[at] ?? null)) as Types

export const withContext =
  (define: (context: Context) => TemplateFunction): TemplateFunction =>
  (values, context) =>
    define(context)(values, context)

/** For a library that throws at bad input. */
export function attempt<Result>(work: () => Result, problem?: string): Result {
  try {
    return work()
  } catch (error) {
    return refuse(problem ?? (error as Error).message)
  }
}
