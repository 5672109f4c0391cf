import { refuse } from '../error.js'
import { textOf } from '../values.js'
import type { Token } from './tokens.js'

const INTEGER = /^([-+]?)(0x(?:_?[\da-f])+|0b(?:_?[01])+|0o?(?:_?[0-7])+|0|[1-9](?:_?\d)*)$/i
const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i
const HEX_FLOAT = /^([-+]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([-+]?\d+)$/i
const LONGEST_NUMBER = 400

/** Undefined unless the text is an integer of 64 bits in Go's syntax. */
export function readInteger(text: string): bigint | undefined {
  const [, sign, digits] = (text.length <= LONGEST_NUMBER && INTEGER.exec(text)) || []
  if (digits === undefined) return undefined
  const value = BigInt(digits.replaceAll('_', '').replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n)
  return BigInt.asIntN(64, value) === value ? value : undefined
}

export function readFloat(text: string): number | undefined {
  const bare = text.replace(/(?<=\d)_(?=\d)/g, '')
  const [, sign, whole, fraction = '', power] = HEX_FLOAT.exec(bare) ?? []
  if (power === undefined && !DECIMAL.test(bare)) return undefined
  const value =
    power === undefined
      ? Number(bare)
      : Number.parseInt(`${sign}${whole}${fraction}`, 16) * 2 ** (Number(power) - 4 * fraction.length)
  return Number.isFinite(value) ? value : undefined
}

export function numberOf({ text, line }: Token): bigint | number {
  if (text.endsWith('i')) refuse('complex numbers are not supported', line)
  const value = readInteger(text) ?? (/[.ep]/i.test(text) ? readFloat(text) : undefined)
  return value ?? refuse(`${text} is not a number of 64 bits`, line)
}

/** The letter after a backslash, and what the two stand for. */
export const ESCAPES = new Map(
  Object.entries({ a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '\\': '\\' }),
)

const BYTE = String.raw`\\(?:x[\da-fA-F]{2}|[0-3][0-7]{2})`
const ESCAPE = new RegExp(String.raw`((?:${BYTE})+)|\\(u[\da-fA-F]{4}|U[\da-fA-F]{8})|\\(.)`, 'g')

const byteOf = (digits: string) => (digits[0] === 'x' ? Number(`0${digits}`) : Number.parseInt(digits, 8))

export function stringOf({ text, line }: Token): string {
  const inner = text.slice(1, -1)
  if (text[0] === '`') return inner.replaceAll('\r', '')
  return inner.replace(ESCAPE, (written, bytes?: string, unicode?: string, letter = '') => {
    if (bytes) return textOf(Uint8Array.from(bytes.split('\\').slice(1), byteOf))
    const code = Number.parseInt(unicode?.slice(1) ?? '', 16)
    if (isCodePoint(code)) return String.fromCodePoint(code)
    if (letter === text[0]) return letter
    return ESCAPES.get(letter) ?? refuse(`${written} is not an escape. Double the backslash, or use back quotes`, line)
  })
}

export const isCodePoint = (code: number): boolean =>
  (code >= 0 && code < 0xd800) || (code > 0xdfff && code <= 0x10ffff)

export function characterOf(token: Token): bigint {
  if (new RegExp(`^'${BYTE}'$`).test(token.text)) return BigInt(byteOf(token.text.slice(2, -1)))
  const [character, ...more] = stringOf(token)
  if (more.length > 0) refuse('single quotes hold one character. Put text in double quotes', token.line)
  return BigInt(character?.codePointAt(0) ?? 0)
}
