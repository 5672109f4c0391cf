import { checkSize } from '../limits.js'
import { typeOf, type Value } from '../values.js'
import { format, print } from './format.js'

const DIRECTIVE = /%([-+# 0]*)(?:\[(\d+)\](?=\*))?(\*|\d*)(?:(\.)(?:\[(\d+)\](?=\*))?(\*|\d*))?(?:\[(\d+)\])?(.?)/gsu

const typed = (value: Value) => (value === null ? '<nil>' : `${typeOf(value)}=${print(value)}`)

/** Go's `Sprintf`, which writes its complaints into the text. */
export function printf(pattern: string, values: readonly Value[]): string {
  let [next, isReordered, size] = [0, false, 0]

  /** Says whether the index is good. */
  function seek(index: string | undefined): boolean {
    if (index === undefined) return true
    isReordered = true
    const exists = Number(index) >= 1 && Number(index) <= values.length
    if (exists) next = Number(index) - 1
    return exists
  }

  /** NaN when a star finds no integer. */
  function amount(written: string, index: string | undefined): number {
    if (written !== '*') return Number(written)
    const value = seek(index) && next < values.length ? values[next++] : null
    return typeof value === 'bigint' ? Number(value) : Number.NaN
  }

  function expand([, flags = '', widthAt, widthText = '', dot, precisionAt, precisionText = '', index, verb]: readonly (
    | string
    | undefined
  )[]) {
    const width = amount(widthText, widthAt)
    const precision = dot ? amount(precisionText, precisionAt) : undefined
    checkSize(Math.abs(width || 0) + (precision || 0))
    const isBadPrecision = precision !== undefined && !(precision >= 0)
    const complaints = (Number.isNaN(width) ? '%!(BADWIDTH)' : '') + (isBadPrecision ? '%!(BADPREC)' : '')
    const isGoodIndex = seek(index)
    if (!verb) return `${complaints}%!(NOVERB)`
    if (verb === '%') return `${complaints}%`
    if (!isGoodIndex) return `${complaints}%!${verb}(BADINDEX)`
    if (next >= values.length) return `${complaints}%!${verb}(MISSING)`
    const directive = {
      verb,
      flags: width < 0 ? `${flags}-` : flags,
      width: Math.abs(width) || undefined,
      precision: isBadPrecision ? undefined : precision,
    }
    return complaints + format(values[next++] ?? null, directive)
  }

  const text = pattern.replace(DIRECTIVE, (...match) => {
    const expanded = expand(match)
    size += expanded.length
    checkSize(size)
    return expanded
  })
  return isReordered || next >= values.length ? text : `${text}%!(EXTRA ${values.slice(next).map(typed).join(', ')})`
}
