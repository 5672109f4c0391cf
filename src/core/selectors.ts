import * as E from 'fp-ts/lib/Either.js'
import { RuleError } from '../effects/mistakes.js'
import { isJsonObject } from '../util/json.js'
import { isDnsSubdomain } from './names.js'

export type Labels = Readonly<Record<string, string>>

export type LabelRequirement = {
  readonly key: string
  /** `In`, `NotIn`, `Exists` or `DoesNotExist`. Schemas leave it open, so `selectorProblems` checks it. */
  readonly operator: string
  readonly values?: readonly string[]
}

/** An empty selector matches everything. */
export type LabelSelector = {
  readonly matchLabels?: Labels
  readonly matchExpressions?: readonly LabelRequirement[]
}

const NAME = /^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$/

export const isLabelValue = (text: string): boolean => text === '' || NAME.test(text)

const LONGEST_KEY = 253 + 1 + 63

export function isLabelKey(text: string): boolean {
  const slash = text.indexOf('/')
  return NAME.test(text.slice(slash + 1)) && (slash < 0 || isDnsSubdomain(text.slice(0, slash)))
}

/** Plain labels, such as a Service's `selector`, pass the compiler as a selector, and would then match everything. */
function shapeProblem(selector: LabelSelector): string | undefined {
  if (!isJsonObject(selector as unknown))
    return 'there is no object. Give { matchLabels }, or use parseSelector for text'
  for (const field in selector) {
    if (field !== 'matchLabels' && field !== 'matchExpressions')
      return `"${field.slice(0, LONGEST_KEY)}" is not matchLabels or matchExpressions. Put plain labels in matchLabels`
  }
  return undefined
}

function requireShape(selector: LabelSelector): void {
  const problem = shapeProblem(selector)
  if (problem) throw new RuleError(`In a label selector, ${problem}.`)
}

function requirementsOf(selector: LabelSelector): LabelRequirement[] {
  requireShape(selector)
  const { matchLabels = {}, matchExpressions = [] } = selector
  return [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] })),
    ...matchExpressions,
  ]
}

/** Matches what all of them match. */
export const allOf = (...selectors: readonly (LabelSelector | undefined)[]): LabelSelector => ({
  matchExpressions: selectors.flatMap((selector = {}) => requirementsOf(selector)),
})

function holds({ key, operator, values = [] }: LabelRequirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value)
    case 'NotIn':
      return value === undefined || !values.includes(value)
    case 'Exists':
      return value !== undefined
    case 'DoesNotExist':
      return value === undefined
    default:
      return false
  }
}

export function matchesSelector(selector: LabelSelector, labels: Labels = {}): boolean {
  requireShape(selector)
  for (const key in selector.matchLabels) if (labels[key] !== selector.matchLabels[key]) return false
  return selector.matchExpressions?.every((requirement) => holds(requirement, labels)) ?? true
}

/** The labels to which a selector allows just one value. */
export function equalitiesOf({ matchLabels, matchExpressions = [] }: LabelSelector = {}): Labels {
  const single = matchExpressions.filter(({ operator, values }) => operator === 'In' && values?.length === 1)
  return { ...Object.fromEntries(single.map(({ key, values }) => [key, String(values)])), ...matchLabels }
}

function requirementProblem({ key, operator, values = [] }: LabelRequirement): string | undefined {
  if (!isLabelKey(key)) return `"${key.slice(0, LONGEST_KEY)}" is not a valid label key`
  if (!values.every(isLabelValue)) return `a value for "${key}" is not a valid label value`
  if (operator === 'In' || operator === 'NotIn') {
    return values.length === 0 ? `operator ${operator} on "${key}" needs at least one value` : undefined
  }
  if (operator === 'Exists' || operator === 'DoesNotExist') {
    return values.length > 0 ? `operator ${operator} on "${key}" takes no values` : undefined
  }
  return `operator "${operator}" on "${key}" is not In, NotIn, Exists or DoesNotExist`
}

/** Why the API server would refuse this selector; empty when it is valid. */
export function selectorProblems(selector: LabelSelector): string[] {
  const problem = shapeProblem(selector)
  return problem ? [problem] : requirementsOf(selector).flatMap((requirement) => requirementProblem(requirement) ?? [])
}

function formatRequirement({ key, operator, values = [] }: LabelRequirement): string {
  if (operator === 'Exists') return key
  if (operator === 'DoesNotExist') return `!${key}`
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`
  return `${key} ${operator.toLowerCase()} (${values.toSorted().join(',')})`
}

/** The text form that `kubectl -l` takes. Check `selectorProblems` first: the form has no escapes. */
export const formatSelector = (selector: LabelSelector): string =>
  requirementsOf(selector).map(formatRequirement).sort().join(',')

function parseRequirement(text: string): LabelRequirement {
  const [, setKey, setOperator, members] = /^(\S+)\s+(in|notin)\s*\(([^()]*)\)$/.exec(text) ?? []
  if (setKey !== undefined && members !== undefined) {
    const values = members.split(',').map((value) => value.trim())
    return { key: setKey, operator: setOperator === 'in' ? 'In' : 'NotIn', values }
  }
  const [, key, sign, value] = /^([^!=]+)(!=|==?)(.*)$/.exec(text) ?? []
  if (key !== undefined && value !== undefined) {
    return { key: key.trim(), operator: sign === '!=' ? 'NotIn' : 'In', values: [value.trim()] }
  }
  return text.startsWith('!')
    ? { key: text.slice(1).trim(), operator: 'DoesNotExist' }
    : { key: text, operator: 'Exists' }
}

const LONGEST_SELECTOR = 65_536

/** Cut at the commas that are outside parentheses. */
function termsOf(text: string): string[] {
  const terms: string[] = []
  let start = 0
  for (const { 0: found, index } of text.matchAll(/\([^()]*\)|,/g)) {
    if (found !== ',') continue
    terms.push(text.slice(start, index))
    start = index + 1
  }
  return [...terms, text.slice(start)]
}

/** Reads the text form, such as `tier=web,env in (dev,test),!legacy`. */
export function parseSelector(text: string): E.Either<string, LabelSelector> {
  if (text.length > LONGEST_SELECTOR) return E.left(`it is longer than ${LONGEST_SELECTOR} characters`)
  const terms = text.trim() === '' ? [] : termsOf(text)
  const selector = { matchExpressions: terms.map((term) => parseRequirement(term.trim())) }
  const [problem] = selectorProblems(selector)
  return problem === undefined ? E.right(selector) : E.left(problem)
}
