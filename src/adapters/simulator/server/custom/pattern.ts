import { getOrAdd } from '../values.js'

const compiled = new Map<string, RegExp>()
export const patternOf = (pattern: string): RegExp => getOrAdd(compiled, pattern, () => new RegExp(pattern))
