import type { Value } from '../values.js'

export type Operand =
  | { readonly type: 'literal'; readonly value: Value }
  | { readonly type: 'dot' }
  | { readonly type: 'variable'; readonly name: string }
  | { readonly type: 'function'; readonly name: string }
  | { readonly type: 'group'; readonly pipeline: Pipeline }
  | { readonly type: 'fields'; readonly of: Operand; readonly fields: readonly string[] }

export type Command = { readonly line: number; readonly head: Operand; readonly operands: readonly Operand[] }

export type Pipeline = {
  readonly variables: readonly string[]
  /** Whether the variables are given with `=`, not `:=`. */
  readonly assigns: boolean
  readonly commands: readonly Command[]
}

export type Branch = { readonly pipeline: Pipeline; readonly body: Body }

export type Statement = { readonly line: number } & (
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'action'; readonly pipeline: Pipeline }
  | { readonly type: 'if' | 'with'; readonly branches: readonly Branch[]; readonly otherwise: Body }
  | ({ readonly type: 'range'; readonly otherwise: Body } & Branch)
  | { readonly type: 'template'; readonly name: string; readonly pipeline?: Pipeline }
  | { readonly type: 'break' | 'continue' }
)

export type Body = readonly Statement[]

export type Template = { readonly body: Body; readonly definitions: ReadonlyMap<string, Body> }
