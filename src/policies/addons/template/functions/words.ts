/** Sprig's functions that take a text apart into words. */
import { checkSize } from '../limits.js'
import { type Functions, fixed, integer, string } from './signature.js'
import { lower, upper } from './strings.js'

const CONNECTOR = String.raw`[-_\p{White_Space}]`
/** Chinese and Japanese characters have no case, and count as a word apart. */
const SMALL = String.raw`(?:(?![\p{Lu}\p{Script=Han}])\p{L})`
const NUMBER_WORD = String.raw`\p{N}(?:\p{N}|${SMALL})*`
const CAPITALISED = String.raw`\p{Lu}?${SMALL}+|\p{Lu}+(?!${SMALL})`
const SYMBOLS = String.raw`(?:(?!${SMALL})[^\p{Lu}\p{N}\p{P}\p{White_Space}])+`
/** Digits end the word before them, as in `Bld4Floor`, unless small letters follow, as in `HTTP2xx`. */
const WORD = String.raw`${NUMBER_WORD}|(?:${CAPITALISED}|${SYMBOLS})(?:\p{N}+(?!\p{N}|${SMALL}))?`
const PIECES = new RegExp(String.raw`(${WORD})|(${CONNECTOR}+)|\p{P}+`, 'gu')

function joinWords(connector: string, text: string): string {
  let followsWord = false
  return text.replace(PIECES, (piece, word?: string, connectors?: string) => {
    const lead = word && followsWord ? connector : ''
    followsWord = word !== undefined
    return connectors ? connector.repeat(connectors.length) : lead + lower(piece)
  })
}

const RUNS = new RegExp(`(${CONNECTOR}*)((?:(?!${CONNECTOR}).)*)`, 'gsu')

/** Of the connectors between two words, only the last goes. */
const camelCase = (text: string): string =>
  text.replace(RUNS, (_whole, connectors: string, word: string, at: number) => {
    const [first = '', ...rest] = word
    const tail = /\p{Lu}/u.test(first) ? rest.join('').replace(/^\p{Lu}+/u, lower) : rest.join('')
    return (at === 0 || word === '' ? connectors : connectors.slice(0, -1)) + upper(first) + tail
  })

/** Lines end at the last space that fits. */
function wrap(width: number, lineBreak: string, cutsWords: boolean, text: string): string {
  const [room, lines] = [Math.max(1, width), [] as string[]]
  let start = 0
  while (text.length - start > room) {
    if (text[start] === ' ') {
      start++
      continue
    }
    const fitting = text.slice(start, start + room + 1).lastIndexOf(' ')
    const end = fitting >= 0 ? start + fitting : cutsWords ? start + room : text.indexOf(' ', start + room)
    if (end < 0) break
    lines.push(text.slice(start, end))
    start = text[end] === ' ' ? end + 1 : end
  }
  checkSize(lines.length * lineBreak.length)
  return [...lines, text.slice(start)].join(lineBreak || '\n')
}

export const words: Functions = {
  snakecase: fixed([string], (text) => joinWords('_', text)),
  kebabcase: fixed([string], (text) => joinWords('-', text)),
  camelcase: fixed([string], camelCase),
  swapcase: fixed([string], (text) =>
    text.replace(/(\p{Ll}+)|\p{Lu}+/gu, (run, small?: string) => (small ? upper(run) : lower(run))),
  ),
  initials: fixed([string], (text) => text.match(/(?<=^|\p{White_Space})\P{White_Space}/gu)?.join('') ?? ''),
  wrap: fixed([integer, string], (width, text) => wrap(width, '\n', false, text)),
  wrapWith: fixed([integer, string, string], (width, lineBreak, text) => wrap(width, lineBreak, true, text)),
}
