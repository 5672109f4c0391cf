import { refuse, TemplateError } from './error.js'
import { callFunction } from './functions/index.js'
import type { Context } from './functions/signature.js'
import { BYTES_PER_ITEM, checkDepth, checkSize } from './limits.js'
import { printAction } from './printing/format.js'
import { Scopes } from './scopes.js'
import type { Body, Branch, Command, Operand, Pipeline, Statement, Template } from './syntax/tree.js'
import { isDict, isList, isTrue, sortedEntries, typeOf, type Value, weigh } from './values.js'

type Jump = 'break' | 'continue' | undefined
type Frame = { readonly dot: Value; readonly scopes: Scopes }

function fieldOf(value: Value, field: string): Value {
  if (!isDict(value)) return refuse(`cannot read the field "${field}" of ${typeOf(value)}`)
  const found = value.get(field)
  return found === undefined ? refuse(`map has no entry for key "${field}"`) : found
}

function* turnsOver(value: Value): Generator<readonly [key: Value, item: Value]> {
  if (isDict(value)) yield* sortedEntries(value)
  else if (isList(value)) for (const [at, item] of value.entries()) yield [BigInt(at), item]
  else if (typeof value === 'bigint') for (let at = 0n; at < value; at++) yield [at, at]
  else if (value !== null) refuse(`cannot range over ${typeOf(value)}`)
}

class Execution {
  output = ''
  line = 1
  #depth = 0

  constructor(
    private readonly definitions: Template['definitions'],
    private readonly context: Context,
  ) {}

  run(body: Body, frame: Frame): Jump {
    checkDepth(this.#depth++, 'blocks and template calls are')
    this.context.budget.spend(1)
    let jump: Jump
    for (const statement of body) {
      this.line = statement.line
      this.context.budget.spend(1)
      jump = this.#statement(statement, frame)
      if (jump) break
    }
    this.#depth--
    return jump
  }

  #statement(statement: Statement, frame: Frame): Jump {
    switch (statement.type) {
      case 'text':
        return this.#write(statement.text)
      case 'action': {
        const value = this.#pipeline(statement.pipeline, frame)
        if (statement.pipeline.variables.length > 0) return undefined
        this.context.budget.spendOnBytes(weigh(value))
        return this.#write(printAction(value))
      }
      case 'if':
      case 'with':
        return frame.scopes.within(() => {
          for (const { pipeline, body } of statement.branches) {
            const value = this.#pipeline(pipeline, frame)
            if (isTrue(value)) return this.run(body, statement.type === 'with' ? { ...frame, dot: value } : frame)
          }
          return this.run(statement.otherwise, frame)
        })
      case 'range':
        return frame.scopes.within(() => this.#range(statement, statement.otherwise, frame))
      case 'template': {
        const body = this.definitions.get(statement.name) ?? refuse(`template "${statement.name}" is not defined`)
        const dot = statement.pipeline ? this.#pipeline(statement.pipeline, frame) : null
        return this.run(body, { dot, scopes: new Scopes(dot) })
      }
      default:
        return statement.type
    }
  }

  #write(text: string): undefined {
    checkSize(this.output.length + text.length, 'the output')
    this.output += text
  }

  #range({ pipeline, body }: Branch, otherwise: Body, frame: Frame): Jump {
    const { scopes } = frame
    const value = this.#pipeline(pipeline, frame)
    const [itemName, keyName] = pipeline.variables.toReversed()
    if (keyName && typeof value === 'bigint') refuse('a range over an integer takes one variable')
    if (isDict(value)) this.context.budget.spend(value.size)
    let isEmpty = true
    for (const [key, dot] of turnsOver(value)) {
      isEmpty = false
      if (keyName) scopes.assign(keyName, key)
      if (itemName) scopes.assign(itemName, dot)
      if (scopes.within(() => this.run(body, { dot, scopes })) === 'break') break
    }
    // As in Go, a break in the else branch ends this range, though it can only be written inside another.
    return isEmpty && this.run(otherwise, frame) === 'continue' ? 'continue' : undefined
  }

  #pipeline({ commands, variables, assigns }: Pipeline, frame: Frame): Value {
    let piped: Value[] = []
    for (const command of commands) piped = [this.#command(command, piped, frame)]
    const [value = null] = piped
    for (const name of variables) frame.scopes[assigns ? 'assign' : 'declare'](name, value)
    return value
  }

  #command({ line, head, operands }: Command, piped: readonly Value[], frame: Frame): Value {
    this.line = line
    if (head.type !== 'function') return this.#operand(head, frame)
    const values: Value[] = []
    for (const operand of operands) {
      const value = this.#operand(operand, frame)
      if (head.name === (isTrue(value) ? 'or' : 'and')) return value
      values.push(value)
    }
    this.line = line
    return callFunction(head.name, [...values, ...piped], this.context)
  }

  #operand(operand: Operand, frame: Frame): Value {
    this.context.budget.spend(1)
    switch (operand.type) {
      case 'literal':
        return operand.value
      case 'dot':
        return frame.dot
      case 'variable':
        return frame.scopes.get(operand.name)
      case 'function':
        return callFunction(operand.name, [], this.context)
      case 'group':
        return this.#pipeline(operand.pipeline, frame)
      case 'fields':
        this.context.budget.spendOnBytes(operand.fields.length * BYTES_PER_ITEM)
        return operand.fields.reduce(fieldOf, this.#operand(operand.of, frame))
    }
  }
}

export function execute({ body, definitions }: Template, dot: Value, context: Context): string {
  const execution = new Execution(definitions, context)
  try {
    execution.run(body, { dot, scopes: new Scopes(dot) })
    return execution.output
  } catch (error) {
    if (error instanceof TemplateError) error.line = execution.line
    throw error
  }
}
