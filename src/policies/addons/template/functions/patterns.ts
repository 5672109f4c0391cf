import { type Matcher, RE2JS } from 're2js'
import { refuse } from '../error.js'
import { type Budget, checkSize } from '../limits.js'
import { type List, nilIfEmpty, type Value } from '../values.js'
import { attempt, type Functions, fixed, integer, string, withContext } from './signature.js'

const LONGEST_PATTERN = 4096

/** One pattern on one text, paid for from the budget. */
class Search {
  readonly #pattern: RE2JS

  constructor(
    pattern: string,
    private readonly text: string,
    private readonly budget: Budget,
  ) {
    if (pattern.length > LONGEST_PATTERN) refuse(`the pattern is longer than ${LONGEST_PATTERN}, which is the limit`)
    this.#pattern = attempt(() => RE2JS.compile(pattern))
    budget.spend(20 + this.#pattern.programSize() * (4 + text.length / 16))
  }

  /** Unlike the library, Go skips an empty match that touches the one before. A negative limit is none. */
  *matches(limit = -1): Generator<Matcher> {
    const matcher = this.#pattern.matcher(this.text)
    let [count, from, lastEnd] = [0, 0, -1]
    while (count !== limit && from <= this.text.length && matcher.find(from)) {
      // To settle on one match, a search may have read on to the end of the text.
      this.budget.spend(4 + (this.text.length - from) / 128)
      const end = matcher.end()
      if (end > lastEnd) {
        count++
        yield matcher
      }
      lastEnd = end
      from = end > matcher.start() ? end : end + ((this.text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1)
    }
  }

  find(limit: number): string[] {
    return Array.from(this.matches(limit), (match) => match.group() ?? '')
  }

  replace(replacement: (match: Matcher) => string): string {
    let [result, from] = ['', 0]
    for (const match of this.matches()) {
      result += this.text.slice(from, match.start()) + replacement(match)
      checkSize(result.length)
      from = match.end()
    }
    return result + this.text.slice(from)
  }

  /** Fills in `$1`, `${name}` and `$$`. A group that does not exist is empty. */
  expand(template: string, match: Matcher): string {
    this.budget.spend(template.length / 4)
    let size = 0
    return template.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_written, bare?: string, braced?: string) => {
      const name = bare ?? braced
      if (name === undefined) return '$'
      const group = /^(0|[1-9]\d*)$/.test(name) ? Number(name) : this.#pattern.namedGroups()[name]
      const text = (typeof group === 'number' && group <= match.groupCount() && match.group(group)) || ''
      size += text.length
      checkSize(size)
      return text
    })
  }

  split(limit: number): List {
    if (limit === 0) return nilIfEmpty([])
    if (this.text === '' && this.#pattern.pattern() !== '') return ['']
    const parts: string[] = []
    let [from, lastStart] = [0, 0]
    for (const match of this.matches(limit)) {
      if (parts.length === limit - 1) break
      lastStart = match.start()
      if (match.end() > 0) parts.push(this.text.slice(from, lastStart))
      from = match.end()
    }
    return lastStart === this.text.length ? parts : [...parts, this.text.slice(from)]
  }
}

const searching = (use: (search: Search) => string | boolean) =>
  withContext(({ budget }) => fixed([string, string], (pattern, text) => use(new Search(pattern, text, budget))))

const searchingWith = <Extra>(parameter: (value: Value) => Extra, use: (search: Search, extra: Extra) => Value) =>
  withContext(({ budget }) =>
    fixed([string, string, parameter], (pattern, text, extra) => use(new Search(pattern, text, budget), extra)),
  )

export const patterns: Functions = {
  regexMatch: searching((search) => search.find(1).length > 0),
  regexFind: searching((search) => search.find(1)[0] ?? ''),
  regexFindAll: searchingWith(integer, (search, limit) => nilIfEmpty(search.find(limit))),
  regexSplit: searchingWith(integer, (search, limit) => search.split(limit)),
  regexReplaceAll: searchingWith(string, (search, template) =>
    search.replace((match) => search.expand(template, match)),
  ),
  regexReplaceAllLiteral: searchingWith(string, (search, replacement) => search.replace(() => replacement)),
  regexQuoteMeta: fixed([string], (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')),
}
