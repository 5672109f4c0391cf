/** A plan's entries as styled lines, which the text, Markdown and HTML formats share. */
import { OWNERS } from '../../adapters/plan/changes.js'
import type {
  FieldChange,
  ObjectChange,
  Plan,
  PlanEntry,
  PlanResult,
  PlanStep,
  ServerRefusal,
} from '../../adapters/plan/index.js'
import { formatTime } from '../../core/codecs/time.js'
import { REDACTED } from '../../core/engine/redact.js'
import { childOf, formatPath, type Path, startsWith } from '../../effects/change.js'
import { describeEffect } from '../../effects/describe.js'
import { isJsonArray, isJsonObject, type Json } from '../../effects/json.js'
import { describeRef } from '../../effects/reference.js'

type Style = 'bold' | 'dim' | 'green' | 'yellow' | 'red' | 'cyan'

/** Text is made printable and coloured in one place, at the end. */
export type Line = readonly [depth: number, style: Style, text: string]

const LONGEST_INLINE = 72
const LONGEST_TEXT = 400

const isScalar = (value: Json | undefined): value is Exclude<Json, object> =>
  value !== undefined && !isJsonObject(value) && !isJsonArray(value)

const stepsOf = (value: Json & object): Path => (isJsonArray(value) ? value.map((_item, at) => at) : Object.keys(value))

/** Stops early once the text is longer than `most`, for those who would then not use it. */
function show(value: Json, most = Number.POSITIVE_INFINITY): string {
  if (typeof value === 'string' && value !== REDACTED) {
    const rest = value.length - LONGEST_TEXT
    return rest > 0
      ? `${JSON.stringify(value.slice(0, LONGEST_TEXT))} and ${rest} more characters`
      : JSON.stringify(value)
  }
  if (isScalar(value)) return String(value)
  const isList = isJsonArray(value)
  let text = ''
  for (const step of stepsOf(value)) {
    const inner = childOf(value, step)
    if (inner === undefined) continue
    text += `${text && ', '}${isList ? '' : `${step}: `}${show(inner, most - text.length)}`
    if (text.length > most) break
  }
  return isList ? `[${text}]` : `{${text}}`
}

const CONDITIONS: Path = ['status', 'conditions']

/** Its type is in the path, and its time and generation are those of the step. */
function conditionText(path: Path, value: Json): string | undefined {
  if (path.length !== 3 || !startsWith(path, CONDITIONS) || !isJsonObject(value)) return undefined
  const { type, status, reason, message, lastTransitionTime, observedGeneration, ...others } = value
  if (type !== path[2] || !isScalar(status) || !isScalar(reason) || Object.keys(others).length > 0) return undefined
  return `${status} (${reason})${message ? ` ${show(message)}` : ''}`
}

/** One line if it fits, and otherwise one for each part. */
function spread(path: Path, value: Json | undefined, add: (text: string) => void): void {
  if (value === undefined) return
  const isOwner = path.length === 3 && startsWith(path, OWNERS) && isJsonObject(value)
  const brief = isOwner
    ? `${value.kind} ${value.name}${value.controller ? ' (controller)' : ''}`
    : conditionText(path, value)
  const text = brief ?? show(value, LONGEST_INLINE)
  if (brief !== undefined || text.length <= LONGEST_INLINE || isScalar(value)) add(`${formatPath(path)}: ${text}`)
  else for (const step of stepsOf(value)) spread([...path, step], childOf(value, step), add)
}

function addFieldLines({ path, before, after }: FieldChange, lines: Line[]): void {
  if (isScalar(before) && isScalar(after)) {
    lines.push([3, 'yellow', `~ ${formatPath(path)}: ${show(before)} -> ${show(after)}`])
    return
  }
  spread(path, before, (text) => lines.push([3, 'red', `- ${text}`]))
  spread(path, after, (text) => lines.push([3, 'green', `+ ${text}`]))
}

export const CHANGES: Readonly<Record<ObjectChange['type'], readonly [Style, string]>> = {
  created: ['green', '+ create'],
  changed: ['yellow', '~ change'],
  terminating: ['red', '- start deleting'],
  deleted: ['red', '- delete'],
}

export function changeLines({ type, ref, fields }: ObjectChange): Line[] {
  const [style, verb] = CHANGES[type]
  const lines: Line[] = [[2, style, `${verb} ${describeRef(ref)}`]]
  for (const field of fields) addFieldLines(field, lines)
  return lines
}

/** Writes show as the changes that they made. */
function effectLines({ effect, outcome, notSimulated }: PlanResult): Line[] {
  if (outcome.type !== 'done' && !notSimulated) return []
  const remark = notSimulated ? ' (not simulated)' : ''
  if (effect.type === 'custom')
    return [[2, 'cyan', `> ${effect.description ?? `${effect.name} ${show(effect.input)}`}${remark}`]]
  if (effect.type !== 'emitEvent') return []
  const text = `* ${effect.eventType} event ${effect.reason} on ${describeRef(effect.target)}: ${effect.message}`
  return [[2, effect.eventType === 'Warning' ? 'yellow' : 'dim', text]]
}

function failureLines({ failure, repeats }: PlanStep): Line[] {
  if (failure === undefined) return []
  const again = repeats ? ` (and ${plural(repeats.count, 'more time')}, until ${formatTime(repeats.until)})` : ''
  return [[2, 'red', `! failed: ${failure}${again}`]]
}

const refusalLines = (refusals: readonly ServerRefusal[] = []): Line[] =>
  refusals.map(({ verb, target, message }) => [
    2,
    'red',
    `! the server refuses to ${verb} ${describeRef(target)}: ${message}`,
  ])

/** A step that only set a timer is of interest only as a cause. */
function stepLines(step: PlanStep, explains: boolean): Line[] {
  const lines = [
    ...step.changes.flatMap(changeLines),
    ...refusalLines(step.serverRefusals),
    ...step.results.flatMap(effectLines),
    ...failureLines(step),
  ]
  if (lines.length === 0 && !explains) return []
  const timers = step.results.filter(({ effect }) => effect.type === 'requeueAt')
  return [...lines, ...timers.map(({ effect }): Line => [2, 'dim', `. ${describeEffect(effect)}`])]
}

const FLAGS: Readonly<Record<string, string>> = { admin: '--delete', file: '--filename' }

/** Who acted, and what they did. */
export function sectionOf(entry: PlanEntry, explains: boolean): readonly [heading: string, lines: Line[]] {
  switch (entry.type) {
    case 'step':
      return [`${entry.controller} for ${describeRef(entry.key)}`, stepLines(entry, explains)]
    case 'change':
      return [FLAGS[entry.actor] ?? entry.actor, [...changeLines(entry.change), ...refusalLines(entry.serverRefusals)]]
    case 'refusal':
      return ['--delete', [[2, 'red', `! refused to delete ${describeRef(entry.target)}: ${entry.message}`]]]
  }
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

export function closingLine({ counts, settled, unsettled, until }: Plan): Line {
  const { created, changed, deleted, otherEffects } = counts
  const others = otherEffects > 0 ? `, ${plural(otherEffects, 'other effect')}` : ''
  const total = `Plan: ${created} to create, ${changed} to change, ${deleted} to delete${others}.`
  const summary = created + changed + deleted + otherEffects > 0 ? total : 'No changes.'
  return settled
    ? [0, 'bold', `${summary} Settled at ${formatTime(until)}.`]
    : [0, 'red', `${summary} ${plural(unsettled.length, 'key')} did not settle by ${formatTime(until)}.`]
}
