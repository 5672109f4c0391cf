import { refuse } from '../error.js'
import { checkDepth } from '../limits.js'
import { Scopes } from '../scopes.js'
import { characterOf, numberOf, stringOf } from './literals.js'
import { type Token, tokensOf } from './tokens.js'
import type { Body, Branch, Command, Operand, Pipeline, Statement, Template } from './tree.js'

const CONSTANTS = new Map(Object.entries({ true: true, false: false, nil: null }))

const isBlank = (body: Body) => body.every((statement) => statement.type === 'text' && statement.text.trim() === '')

function unexpected({ type, text, line }: Token): never {
  return refuse(`unexpected ${type === 'string' ? 'string' : text.trim()}`, line)
}

class Parser {
  readonly #definitions = new Map<string, Body>()
  #next = 0
  #depth = 0
  #inRange = false
  #scopes = new Scopes()

  constructor(
    private readonly tokens: readonly Token[],
    private readonly isFunction: (name: string) => boolean,
  ) {}

  template(): Template {
    const body = this.#body()
    if (this.#peek().type !== 'end') unexpected(this.#peek())
    return { body, definitions: this.#definitions }
  }

  #peek(ahead = 0): Token {
    return this.tokens[Math.min(this.#next + ahead, this.tokens.length - 1)] as Token
  }

  #take(type?: Token['type']): Token {
    const token = this.#peek()
    this.#next++
    return type === undefined || token.type === type ? token : unexpected(token)
  }

  #accept(text: string): boolean {
    const found = this.#peek().text === text
    if (found) this.#next++
    return found
  }

  #nested<Result>(parse: () => Result): Result {
    checkDepth(++this.#depth, 'blocks and brackets are', this.#peek().line)
    const result = parse()
    this.#depth--
    return result
  }

  /** Stops at the end of the text, or before the word `else` or `end`. */
  #body(): Body {
    const body: Statement[] = []
    while (this.#peek().type !== 'end') {
      const { type, text, line } = this.#take()
      if (type === 'text') body.push({ type, text, line })
      else if (['else', 'end'].includes(this.#peek().text)) break
      else if (this.#accept('define')) this.#define(line)
      else body.push(this.#statement(line))
    }
    return body
  }

  #end(keyword: string, line: number): void {
    if (this.#peek().type === 'end') refuse(`${keyword} has no {{ end }}`, line)
    if (!this.#accept('end')) unexpected(this.#peek())
    this.#take('close')
  }

  #statement(line: number): Statement {
    const { text: type } = this.#peek()
    switch (type) {
      case 'if':
      case 'with':
        return this.#scopes.within(() => this.#nested(() => this.#conditional(type, line)))
      case 'range':
        return this.#scopes.within(() => this.#nested(() => this.#range(line)))
      case 'template':
      case 'block':
        return this.#call(line)
      case 'break':
      case 'continue':
        if (!this.#inRange) refuse(`${type} is outside a range`, line)
        this.#take()
        this.#take('close')
        return { type, line }
      default:
        return { type: 'action', line, pipeline: this.#lastPipeline() }
    }
  }

  #conditional(type: 'if' | 'with', line: number): Statement {
    const branches: Branch[] = []
    do {
      this.#take()
      branches.push({ pipeline: this.#lastPipeline(), body: this.#body() })
    } while (this.#peek(1).text === type && this.#accept('else'))
    return { type, line, branches, otherwise: this.#otherwise(type, line) }
  }

  #range(line: number): Statement {
    this.#take()
    const pipeline = this.#lastPipeline(2)
    const wasInRange = this.#inRange
    this.#inRange = true
    const body = this.#body()
    this.#inRange = wasInRange
    return { type: 'range', line, pipeline, body, otherwise: this.#otherwise('range', line) }
  }

  #otherwise(keyword: string, line: number): Body {
    const body = this.#accept('else') && this.#take('close') ? this.#body() : []
    this.#end(keyword, line)
    return body
  }

  #call(line: number): Statement {
    const isBlock = this.#take().text === 'block'
    const name = stringOf(this.#take('string'))
    const pipeline = isBlock || this.#peek().type !== 'close' ? this.#pipeline() : undefined
    this.#take('close')
    if (isBlock) this.#definition('block', name, line)
    return { type: 'template', line, name, pipeline }
  }

  #define(line: number): void {
    if (this.#depth > 0) refuse('define is inside another block', line)
    const name = stringOf(this.#take('string'))
    this.#take('close')
    this.#definition('define', name, line)
  }

  #definition(keyword: string, name: string, line: number): void {
    const [scopes, inRange] = [this.#scopes, this.#inRange]
    this.#scopes = new Scopes()
    this.#inRange = false
    const body = this.#nested(() => this.#body())
    this.#end(keyword, line)
    this.#scopes = scopes
    this.#inRange = inRange
    if (isBlank(this.#definitions.get(name) ?? [])) this.#definitions.set(name, body)
    else if (!isBlank(body)) refuse(`template "${name}" is defined twice`, line)
  }

  #lastPipeline(maxVariables = 1): Pipeline {
    const pipeline = this.#pipeline(maxVariables)
    this.#take('close')
    return pipeline
  }

  #pipeline(maxVariables = 1): Pipeline {
    const variables: string[] = []
    let assigns = false
    if (this.#peek().type === 'variable' && [':=', '=', ','].includes(this.#peek(1).text)) {
      do variables.push(this.#take('variable').text)
      while (variables.length < maxVariables && this.#accept(','))
      assigns = this.#accept('=')
      if (!assigns && !this.#accept(':=')) unexpected(this.#peek())
    }
    for (const name of variables) this.#scopes.declare(name)
    const commands = [this.#command()]
    while (this.#accept('|') && !this.#endsCommand()) commands.push(this.#command())
    for (const [at, { line, head, operands }] of commands.entries()) {
      if (head.type !== 'function' && (at > 0 || operands.length > 0)) refuse('only a function takes arguments', line)
    }
    return { variables, assigns, commands }
  }

  #endsCommand(): boolean {
    const { type, text } = this.#peek()
    return type === 'close' || text === '|' || text === ')'
  }

  #command(): Command {
    const { line, text } = this.#peek()
    if (this.#endsCommand()) refuse('a value is missing', line)
    if (text === 'nil') refuse('nil is not a command', line)
    const head = this.#operand()
    const operands: Operand[] = []
    while (!this.#endsCommand()) operands.push(this.#peek().afterSpace ? this.#operand() : unexpected(this.#peek()))
    return { line, head, operands }
  }

  #operand(): Operand {
    const fields = this.#peek().type === 'field' ? [this.#take().text.slice(1)] : []
    const of: Operand = fields.length > 0 ? { type: 'dot' } : this.#term()
    if (of.type === 'literal' || (of.type === 'dot' && fields.length === 0)) return of
    while (this.#peek().type === 'field' && !this.#peek().afterSpace) fields.push(this.#take().text.slice(1))
    return fields.length > 0 ? { type: 'fields', of, fields } : of
  }

  #term(): Operand {
    const token = this.#take()
    const { type, text, line } = token
    if (type === 'string') return { type: 'literal', value: stringOf(token) }
    if (type === 'number') return { type: 'literal', value: numberOf(token) }
    if (type === 'character') return { type: 'literal', value: characterOf(token) }
    if (type === 'word') return this.#word(token)
    if (type === 'variable') {
      this.#scopes.get(text, line)
      return { type, name: text }
    }
    if (text === '.') return { type: 'dot' }
    if (text !== '(') unexpected(token)
    const pipeline = this.#nested(() => this.#pipeline())
    return this.#accept(')') ? { type: 'group', pipeline } : refuse('( is not closed', line)
  }

  #word({ text, line }: Token): Operand {
    const value = CONSTANTS.get(text)
    if (value !== undefined) return { type: 'literal', value }
    return this.isFunction(text) ? { type: 'function', name: text } : refuse(`function "${text}" is not defined`, line)
  }
}

export const parse = (text: string, isFunction: (name: string) => boolean): Template =>
  new Parser(tokensOf(text), isFunction).template()
