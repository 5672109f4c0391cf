/** Inputs for fuzzing: text built from a grammar, and the same text damaged. */
import fc from 'fast-check'

export const oneOf = (...texts) => fc.constantFrom(...texts)

/** Each part is text, or gives text. */
export const joined = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((texts) => texts.join(''))

export const several = (part, separator = '', maxLength = 4) =>
  fc.array(part, { minLength: 1, maxLength }).map((texts) => texts.join(separator))

const ODD = [
  ...'\0\t\r\n "\'`\\{}[]()<>,.:;=!?*&|$@%#-+/~_09eé😀\u00a0\u2028\ufeff',
  '\ud800',
  '__proto__',
  'constructor',
  'toString',
  '9'.repeat(30),
]

const edits = fc.record({
  at: fc.nat(),
  length: fc.nat(8),
  insert: fc.oneof(fc.constant(''), oneOf(...ODD)),
  copies: oneOf(0, 0, 0, 1, 2, 300),
})

/** Parts are dropped, replaced and repeated. */
export const mutated = (texts) =>
  fc.tuple(texts, fc.array(edits, { minLength: 1, maxLength: 3 })).map(([original, changes]) =>
    changes.reduce((text, { at, length, insert, copies }) => {
      const start = at % (text.length + 1)
      return (
        text.slice(0, start) +
        (text.slice(start, start + length) + insert).repeat(copies) +
        insert +
        text.slice(start + length)
      )
    }, original),
  )

/** Well-formed, damaged, or noise. */
export const anyOf = (texts) =>
  fc.oneof(texts, { arbitrary: mutated(texts), weight: 3 }, several(oneOf(...ODD), '', 12))

const KEYS = oneOf('a', 'b', 'items', 'kind', 'metadata', 'name', '__proto__', 'constructor', 'toString', 'valueOf', '')

/** With keys that recur, so that paths find something, and keys that mean something to JavaScript. */
export const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(oneOf(null, true, 0, -1, 1.5, 1e300, '', 'a'), fc.string({ maxLength: 4 })),
    fc.array(tie('json'), { maxLength: 3 }),
    fc.array(fc.tuple(KEYS, tie('json')), { maxLength: 4 }).map(Object.fromEntries),
  ),
}))

function placesIn(value, path = []) {
  const inner = typeof value === 'object' && value !== null ? Object.entries(value) : []
  return [path, ...inner.flatMap(([key, child]) => placesIn(child, [...path, key]))]
}

function replaced(value, [key, ...rest], replacement) {
  if (key === undefined) return replacement
  const child = replaced(value[key], rest, replacement)
  return Array.isArray(value) ? value.with(Number(key), child) : { ...value, [key]: child }
}

/** Still JSON, but with any value, or none, in one place. */
export const misshapen = (values) =>
  fc.tuple(values, fc.nat(), fc.option(json, { nil: undefined })).map(([value, at, replacement]) => {
    const places = placesIn(value)
    return JSON.parse(JSON.stringify(replaced(value, places[at % places.length], replacement) ?? null))
  })
