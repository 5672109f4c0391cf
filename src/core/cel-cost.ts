/** Counts what a CEL expression costs as it runs, in the units of the API server, and stops it at the server's limit. */
import type { ASTNode, ParseResult } from '@marcbachmann/cel-js'

/** For one run of one rule or message expression. */
export const RULE_LIMIT = 1_000_000

/** For all the rules of one object. */
export const OBJECT_BUDGET = 10_000_000

/** What `parse` of `@marcbachmann/cel-js` gives. It is spelt out, since a CommonJS project cannot import that library's types. */
export type ParsedCel = { readonly ast: object }

export type Meter = { cost: number }

/** Once the meter is past `RULE_LIMIT`, what this gives or throws means nothing. */
export type Metered<Variables> = (variables: Variables, meter: Meter) => unknown

/** A macro may catch this once for each item that it has left, so it is made only once. */
const OVER_LIMIT = new Error('actual cost limit exceeded')

/** What the server's expansion of each macro spends on one item, beside the macro's own expression. */
const PER_ITEM = new Map([
  ['all', 3],
  ['exists', 4],
  ['exists_one', 0],
  ['filter', 0],
  ['map', 12],
])

/** Any other node costs 1. */
const FIXED: Readonly<Record<string, number>> = { '&&': 0, '||': 0, '?:': 0, list: 10, map: 30 }

function sizeOf(value: unknown): number {
  if (value instanceof Map) return value.size
  return typeof value === 'string' || Array.isArray(value) || value instanceof Uint8Array ? value.length : 1
}

const scan = (size: number): number => Math.ceil(size / 10)

/** The cost of a function or operator, whose receiver comes first among the operands. */
function callCost(name: string, operands: readonly unknown[]): number {
  const [first, second, third] = [sizeOf(operands[0]), sizeOf(operands[1]), sizeOf(operands[2])]
  const isText = typeof operands[0] === 'string'
  switch (name) {
    case '==':
    case '!=':
    case '<':
    case '<=':
    case '>':
    case '>=':
      return scan(Math.min(first, second))
    case '+':
      // The server joins lists for 1, without copying them. Here they are copied, so long ones have to count.
      return isText ? scan(first + second) : Math.ceil((first + second) / 100)
    case 'in':
      return Array.isArray(operands[1]) ? second : 1
    case 'matches':
    case 'matchesRe2':
    case 'find':
    case 'findAll':
      return scan(first + 1) * Math.ceil(second / 4)
    case 'contains':
    case 'intersects':
      // Unless it is called on a text, the receiver is `sets`.
      return isText ? scan(first) * scan(second) : 1 + second * third
    case 'equivalent':
      return 1 + 2 * second * third
    case 'replace':
    case 'split':
      return scan(2 * first)
    case 'size':
    case 'charAt':
      // The server charges 1. Here a text's characters are counted each time, so a very long one has to cost more.
      return isText ? 1 + Math.floor(first / 1000) : 1
    case 'dyn':
      return 0
    default:
      // The rest go through their text or list once.
      return isText ? scan(first) : first
  }
}

const isNode = (value: unknown): value is ASTNode => typeof value === 'object' && value !== null && 'op' in value

const childrenOf = (node: ASTNode): ASTNode[] => [node.args as unknown].flat(2).filter(isNode)

const isConstant = (node: ASTNode): boolean =>
  node.op === 'value' || ((node.op === 'list' || node.op === 'map') && childrenOf(node).every(isConstant))

/** The server builds a constant once, and looks an item up in a constant list without going through it. */
const isFree = (node: ASTNode): boolean => isConstant(node) || (node.op === 'in' && isConstant(node.args[1]))

const OPERATORS = new Set(['==', '!=', '<', '<=', '>', '>=', '+', 'in'])

/** The name of what a node calls, if its cost may depend on the size of its operands. */
function calledBy(node: ASTNode): string | undefined {
  if (node.op === 'call' || node.op === 'rcall') return node.args[0]
  return OPERATORS.has(node.op) && !isFree(node) ? node.op : undefined
}

/** What a node costs whatever its operands are. */
function fixedCost(node: ASTNode): number {
  const name = calledBy(node)
  if (name !== undefined) return name === 'has' ? 1 : 0
  return isFree(node) ? 0 : (FIXED[node.op] ?? 1)
}

type Evaluate = (...context: unknown[]) => unknown

/** The evaluator has no hook for this, but it runs every node through the node's own `evaluate`. */
function intercept(node: ASTNode, around: (evaluate: () => unknown) => unknown): void {
  const target = node as unknown as { evaluate: Evaluate }
  let inner = target.evaluate
  const outer: Evaluate = (...context) => {
    try {
      return around(() => inner.apply(node, context))
    } finally {
      // On its first run, a node replaces its `evaluate` with a quicker one.
      if (target.evaluate !== outer) [inner, target.evaluate] = [target.evaluate, outer]
    }
  }
  target.evaluate = outer
}

export function metered<Variables extends object>(expression: ParsedCel): Metered<Variables> {
  const parsed = expression as ParseResult
  let meter: Meter = { cost: 0 }

  function charge(cost: number): void {
    meter.cost += cost
    if (meter.cost > RULE_LIMIT) throw OVER_LIMIT
  }

  /** `loopCost` is for a node that a macro runs for each item. `onValue` is given each result. */
  function instrument(node: ASTNode, loopCost?: number, onValue?: (value: unknown) => void): void {
    const [name, children] = [calledBy(node), childrenOf(node)]
    const perItem = node.op === 'rcall' ? PER_ITEM.get(node.args[0]) : undefined
    const own = fixedCost(node)
    const operands: unknown[] = []
    let awaited = 0
    intercept(node, (evaluate) => {
      const before = meter.cost
      charge(own + (loopCost ?? 0))
      awaited = children.length
      const value = evaluate()
      // No turn of a loop may be free, or nested loops would have no bound.
      if (loopCost !== undefined && meter.cost === before) charge(1)
      onValue?.(value)
      return value
    })
    // A call is charged once its last operand is known, so that one which is too costly never starts.
    const onOperand = (called: string, at: number) => (value: unknown) => {
      operands[at] = value
      if (--awaited === 0) charge(callCost(called, operands.splice(0)))
    }
    for (const [at, child] of children.entries()) {
      // A macro's last argument is what it runs for each item.
      if (perItem !== undefined) instrument(child, at === children.length - 1 ? perItem : undefined)
      else instrument(child, undefined, name === undefined || name === 'has' ? undefined : onOperand(name, at))
    }
  }

  instrument(parsed.ast)
  return (variables, given) => {
    meter = given
    return parsed(variables)
  }
}
