/** The server's `Warning` headers, which announce among other things that a version will be removed. */
import { LRUCache } from 'lru-cache'
import { parseJson } from '../../util/json.js'

const MOST_REMEMBERED = 1000

const LONGEST_MESSAGE = 2000

/** A code, an agent and a quoted text. Several are joined by commas. */
const WARNING = /(\d{3}) \S+ "((?:[^"\\]|\\.)*)"/g

/** The texts of the code that Kubernetes uses, 299. Others come from caches on the way, and client-go drops them too. */
export function warningsIn(header: string): string[] {
  // undici reads header text as Latin-1, and the server writes UTF-8.
  const found = Buffer.from(header, 'latin1').toString().matchAll(WARNING)
  return [...found].flatMap(([, code, text]) => (code === '299' && text ? text.replace(/\\(.)/g, '$1') : []))
}

/** The fields that say which object or field is meant, and that logs show in any case. */
const NAMING_FIELDS = new Set(['apiVersion', 'kind', 'name', 'namespace', 'finalizers', 'op', 'path'])

/** A shorter value is hidden only in quotes, since elsewhere it is more likely to be an ordinary word of the warning. */
const SHORTEST_HIDDEN = 6

const spellingsOf = (value: string): string[] =>
  value.length >= SHORTEST_HIDDEN ? [value] : [`"${value}"`, `'${value}'`]

/** Hides the written values that a warning quotes, since the transport cannot tell whether they came from a Secret. */
export function withoutWrittenValues(warning: string, written = 'null'): string {
  const quoted: string[] = []
  const pending: [field: string, value: unknown][] = [['', parseJson(written)]]
  for (const [field, value] of pending) {
    if (NAMING_FIELDS.has(field)) continue
    const spellings = typeof value === 'string' && value ? spellingsOf(value) : []
    quoted.push(...spellings.filter((spelling) => warning.includes(spelling)))
    if (typeof value === 'object' && value !== null) for (const entry of Object.entries(value)) pending.push(entry)
  }
  const longestFirst = quoted.sort((left, right) => right.length - left.length)
  return longestFirst.reduce((text, value) => text.replaceAll(value, '(hidden)'), warning)
}

/** Passes each message on once, as one line that is safe for a terminal. The least recently seen are forgotten. */
export function onceEach(tell: ((message: string) => void) | undefined): (message: string) => void {
  const seen = new LRUCache<string, true>({ max: MOST_REMEMBERED })
  return (given) => {
    const message = given.slice(0, LONGEST_MESSAGE).replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, ' ')
    if (seen.get(message)) return
    seen.set(message, true)
    try {
      tell?.(message)
    } catch {
      // A broken logger must not change the outcome of a request.
    }
  }
}
