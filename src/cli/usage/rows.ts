import type { Json } from '../../effects/json.js'
import { stringifyJson } from '../../effects/json-text.js'
import type { ResourceReport } from '../../policies/usage/report.js'

export const textOf = (value: Json): string => (typeof value === 'string' ? value : stringifyJson(value))

/** A trait's value for people, who could not see an empty one. */
export const labelOf = (value: Json): string => (value === null ? '<none>' : textOf(value) || '""')

export const traitRows = ({ traits }: ResourceReport) =>
  Object.entries(traits).flatMap(([trait, values]) => values.map((entry) => ({ trait, ...entry })))
