/** One value under one verb, as Go's fmt prints it. */
import { refuse } from '../error.js'
import { checkSize } from '../limits.js'
import { isCodePoint } from '../syntax/literals.js'
import { bytesOf, isDict, isList, sortedEntries, typeOf, type Value } from '../values.js'
import { formatFloat } from './floats.js'
import { quote } from './quote.js'

export type Directive = {
  readonly verb: string
  readonly flags: string
  readonly width?: number
  readonly precision?: number
}

const padsWithZeros = ({ flags }: Directive) => flags.includes('0') && !flags.includes('-')

function pad(text: string, { flags, width }: Directive, zeros: boolean): string {
  if (width === undefined) return text
  const padding = (zeros ? '0' : ' ').repeat(Math.max(0, width - [...text].length))
  return flags.includes('-') ? text + padding : padding + text
}

const padText = (text: string, directive: Directive) => pad(text, directive, padsWithZeros(directive))

function signOf(negative: boolean, { verb, flags }: Directive): string {
  if (negative) return '-'
  if (flags.includes('+') && verb !== 'v') return '+'
  return flags.includes(' ') ? ' ' : ''
}

const BASES: Readonly<Record<string, number>> = { v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 }

function formatCharacter(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, precision = 0 } = directive
  const character = isCodePoint(Number(value)) ? String.fromCodePoint(Number(value)) : '\uFFFD'
  if (verb === 'c') return padText(character, directive)
  if (verb === 'q') return padText(quote(character, "'", flags.includes('+')), directive)
  if (verb !== 'U') return undefined
  const digits = BigInt.asUintN(64, value).toString(16).toUpperCase()
  return pad(`U+${digits.padStart(Math.max(4, precision), '0')}`, directive, false)
}

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, width = 0, precision } = directive
  const base = BASES[verb]
  if (base === undefined) return formatCharacter(value, directive)
  if (precision === 0 && value === 0n) return pad('', directive, false)
  const sign = signOf(value < 0n, directive)
  const length = precision ?? (padsWithZeros(directive) ? width - sign.length : 0)
  const digits = (value < 0n ? -value : value).toString(base).padStart(length, '0')
  const marked = base === 8 ? digits.replace(/^0?/, '0') : base === 10 ? digits : `0${verb}${digits}`
  const text = sign + (verb === 'O' ? '0o' : '') + (flags.includes('#') ? marked : digits)
  return pad(verb === 'X' ? text.toUpperCase() : text, directive, false)
}

function formatNumber(value: number, directive: Directive): string | undefined {
  const { verb, width = 0, precision } = directive
  if ('bxX'.includes(verb)) refuse(`%${verb} of a float is not supported`)
  if (!'veEfFgG'.includes(verb)) return undefined
  const sign = signOf(value < 0 || Object.is(value, -0), directive)
  if (!Number.isFinite(value)) return pad(Number.isNaN(value) ? `${sign}NaN` : `${sign || '+'}Inf`, directive, false)
  const digits = formatFloat(Math.abs(value), verb.toLowerCase(), precision)
  const text = sign + digits.padStart(padsWithZeros(directive) ? width - sign.length : 0, '0')
  return pad(verb === verb.toUpperCase() ? text.toUpperCase() : text, directive, false)
}

function formatBytes(text: string, { verb, flags, precision }: Directive): string {
  const prefix = flags.includes('#') && text !== '' && precision !== 0 ? '0x' : ''
  const pairs = Array.from(bytesOf(text).subarray(0, precision), (byte) => byte.toString(16).padStart(2, '0'))
  const hex = prefix + pairs.join(flags.includes(' ') ? ` ${prefix}` : '')
  return verb === 'X' ? hex.toUpperCase() : hex
}

function formatString(whole: string, directive: Directive): string | undefined {
  const { verb, flags, precision } = directive
  if (verb === 'x' || verb === 'X') return padText(formatBytes(whole, directive), directive)
  const text = precision === undefined ? whole : [...whole].slice(0, precision).join('')
  if (verb === 's' || verb === 'v') return padText(text, directive)
  if (verb !== 'q') return undefined
  const isRaw = flags.includes('#') && !/[`\uFEFF]|[^\t -~\x80-\uFFFF]/.test(text)
  return padText(isRaw ? `\`${text}\`` : quote(text, '"', flags.includes('+')), directive)
}

function formatItems(items: readonly Value[], directive: Directive): string[] {
  let size = 0
  return items.map((item) => {
    const text = item === null ? '<nil>' : format(item, directive)
    size += text.length
    checkSize(size)
    return text
  })
}

function formatIfFitting(value: Value, directive: Directive): string | undefined {
  const { verb } = directive
  if (verb === 'T')
    return value === null ? padText('<nil>', directive) : format(typeOf(value), { ...directive, verb: 's' })
  if (value === null) return verb === 'v' ? padText('<nil>', directive) : `%!${verb}(<nil>)`
  if (typeof value === 'string') return formatString(value, directive)
  if (typeof value === 'bigint') return formatInteger(value, directive)
  if (typeof value === 'number') return formatNumber(value, directive)
  if (isList(value)) return `[${formatItems(value, directive).join(' ')}]`
  if (!isDict(value)) return 'vt'.includes(verb) ? padText(String(value), directive) : undefined
  const parts = formatItems(sortedEntries(value).flat(), directive)
  return `map[${parts.map((part, at) => (at === 0 ? part : at % 2 === 1 ? `:${part}` : ` ${part}`)).join('')}]`
}

export function format(value: Value, directive: Directive): string {
  const { verb, flags } = directive
  if (flags.includes('#') && /[vefgu]/i.test(verb)) refuse(`%#${verb} is not supported`)
  const text = formatIfFitting(value, directive)
  if (text !== undefined) return text
  // Where a verb does not fit, Go keeps the flags and prints the value in its type's usual way.
  const usual = typeof value === 'bigint' ? 'd' : typeof value === 'number' ? 'g' : 'v'
  return `%!${verb}(${typeOf(value)}=${format(value, { ...directive, verb: usual, flags: flags.replaceAll('#', '') })})`
}

export const print = (value: Value): string =>
  typeof value === 'string' ? value : format(value, { verb: 'v', flags: '' })

export const printAction = (value: Value): string => (value === null ? '<no value>' : print(value))

/** Go's `Sprint`: a space goes between two values when neither is a string. */
export const printAll = (values: readonly Value[]): string =>
  values
    .map(
      (value, at) =>
        (at > 0 && typeof value !== 'string' && typeof values[at - 1] !== 'string' ? ' ' : '') + print(value),
    )
    .join('')
