/** A parsed path is plain data, so two of them can be compared by structure. */
export type JsonPath = readonly Step[]

export type Step =
  | { readonly type: 'field'; readonly name: string }
  | { readonly type: 'wildcard' }
  | { readonly type: 'descent' }
  | { readonly type: 'index'; readonly at: number }
  | Slice
  | { readonly type: 'union'; readonly branches: readonly JsonPath[] }
  | { readonly type: 'having'; readonly operand: Operand }
  | Comparison

export type Slice = { readonly type: 'slice'; readonly from: number; readonly to?: number; readonly stride: number }

export const OPERATORS = ['==', '!=', '<', '<=', '>', '>='] as const

export type Comparison = {
  readonly type: 'comparison'
  readonly left: Operand
  readonly operator: (typeof OPERATORS)[number]
  readonly right: Operand
}

/** A constant, or a path from the item that a filter is looking at. */
export type Operand = { readonly literal: string | number | bigint | boolean } | { readonly path: JsonPath }
