import { ESCAPES } from '../syntax/literals.js'

const LETTERS = new Map([...ESCAPES].map(([letter, character]) => [character, letter]))

export const UNPRINTABLE = String.raw`[^\p{L}\p{M}\p{N}\p{P}\p{S} ]`
const ESCAPED = new RegExp(String.raw`["'\\]|${UNPRINTABLE}`, 'gu')
const ESCAPED_FOR_ASCII = /["'\\]|[^ -~]/gu

export const hexOf = (character: string, width: number): string =>
  (character.codePointAt(0) ?? 0).toString(16).padStart(width, '0')

/** Go's `strconv.Quote`. */
export function quote(text: string, mark = '"', asciiOnly = false): string {
  const escaped = text.replace(asciiOnly ? ESCAPED_FOR_ASCII : ESCAPED, (character) => {
    if (character === '"' || character === "'") return character === mark ? `\\${mark}` : character
    if (LETTERS.has(character)) return `\\${LETTERS.get(character)}`
    if (character < '\x80') return `\\x${hexOf(character, 2)}`
    return character.length === 1 ? `\\u${hexOf(character, 4)}` : `\\U${hexOf(character, 8)}`
  })
  return mark + escaped + mark
}
