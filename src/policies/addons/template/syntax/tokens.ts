import { refuse } from '../error.js'

const NAME = String.raw`[\p{L}\p{Nd}_]`

/** In the order in which they are tried. */
const PATTERNS = [
  ['close', /(?:[ \t\r\n]+-)?\}\}/y],
  ['space', /[ \t\r\n]+/y],
  ['string', /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|`[^`]*`/y],
  ['character', /'(?:[^'\\\n]|\\.){1,10}'/y],
  ['number', /(?:[-+]\.?|\.)?\d(?:[eEpP][-+]|[\w.])*/y],
  ['field', new RegExp(`\\.${NAME}+`, 'uy')],
  ['variable', new RegExp(`\\$${NAME}*`, 'uy')],
  ['word', new RegExp(`${NAME}+`, 'uy')],
  ['mark', /:=|[=|(),.]/y],
] as const

export type Token = {
  readonly type: (typeof PATTERNS)[number][0] | 'text' | 'open' | 'end'
  readonly text: string
  readonly line: number
  readonly afterSpace: boolean
}

const isSpace = (character: string | undefined) => character !== undefined && ' \t\r\n'.includes(character)

class Scanner {
  readonly tokens: Token[] = []
  #at = 0
  #line = 1

  constructor(private readonly source: string) {
    while (this.#text()) this.#action()
    this.#take('end', 0)
  }

  #skip(length: number): void {
    for (const end = this.#at + length; this.#at < end; this.#at++) if (this.source[this.#at] === '\n') this.#line++
  }

  #take(type: Token['type'], length: number): void {
    const text = this.source.slice(this.#at, this.#at + length)
    this.tokens.push({ type, text, line: this.#line, afterSpace: isSpace(this.source[this.#at - 1]) })
    this.#skip(length)
  }

  #trimsAt(open: number): boolean {
    return this.source[open + 2] === '-' && isSpace(this.source[open + 3])
  }

  /** Says whether an action follows. */
  #text(): boolean {
    const open = this.source.indexOf('{{', this.#at)
    let end = open < 0 ? this.source.length : open
    if (open >= 0 && this.#trimsAt(open)) while (end > this.#at && isSpace(this.source[end - 1])) end--
    if (end > this.#at) this.#take('text', end - this.#at)
    this.#skip(open - this.#at)
    return open >= 0
  }

  #action(): void {
    const opening = this.#trimsAt(this.#at) ? 4 : 2
    if (this.source.startsWith('/*', this.#at + opening)) this.#comment(opening)
    else {
      this.#take('open', opening)
      const line = this.#line
      while (this.tokens.at(-1)?.type !== 'close') this.#token(line)
    }
    if (this.source[this.#at - 3] === '-') while (isSpace(this.source[this.#at])) this.#skip(1)
  }

  #comment(opening: number): void {
    const end = this.source.indexOf('*/', this.#at + opening + 2)
    if (end < 0) refuse('a comment is not closed', this.#line)
    const [closing] = /^\*\/([ \t\r\n]-)?\}\}/.exec(this.source.slice(end, end + 6)) ?? []
    if (!closing) refuse('a comment must end with */}} or */ -}}', this.#line)
    this.#skip(end + closing.length - this.#at)
  }

  #token(openedOn: number): void {
    for (const [type, pattern] of PATTERNS) {
      pattern.lastIndex = this.#at
      if (!pattern.test(this.source)) continue
      const length = pattern.lastIndex - this.#at
      if (type === 'space') this.#skip(length)
      else this.#take(type, length)
      return
    }
    const found = this.source[this.#at] ?? refuse('{{ is not closed', openedOn)
    if ('"`\''.includes(found)) refuse(`the quote ${found} is not closed`, this.#line)
    const hint = found === '-' ? '. A key with a dash is read with index, and a trim mark needs a space' : ''
    refuse(`unexpected ${JSON.stringify(found)} in an action${hint}`, this.#line)
  }
}

/** Comments, and the space that trim marks remove, are left out. The last token is `end`. */
export const tokensOf = (source: string): readonly Token[] => new Scanner(source).tokens
