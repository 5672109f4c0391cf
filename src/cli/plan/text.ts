import picocolors from 'picocolors'
import { OWNERS } from '../../adapters/plan/changes.js'
import type { FieldChange, ObjectChange, Plan, PlanEntry, PlanStep } from '../../adapters/plan/index.js'
import { formatTime } from '../../core/codecs/time.js'
import { REDACTED } from '../../core/engine/redact.js'
import type { EffectResult } from '../../core/engine/step.js'
import { formatPath, type Path, startsWith } from '../../effects/change.js'
import { describeEffect } from '../../effects/describe.js'
import { isJsonArray, isJsonObject, type Json } from '../../effects/json.js'
import { describeRef } from '../../effects/reference.js'
import { printable } from '../output.js'

type Style = 'bold' | 'dim' | 'green' | 'yellow' | 'red' | 'cyan'

/** Text is made printable and coloured in one place, at the end. */
type Line = readonly [depth: number, style: Style, text: string]

const LONGEST_INLINE = 72
const LONGEST_TEXT = 400

const isScalar = (value: Json | undefined): value is Exclude<Json, object> =>
  value !== undefined && !isJsonObject(value) && !isJsonArray(value)

function show(value: Json): string {
  if (isJsonArray(value)) return `[${value.map(show).join(', ')}]`
  if (isJsonObject(value)) {
    const fields = Object.entries(value).flatMap(([field, inner]) =>
      inner === undefined ? [] : `${field}: ${show(inner)}`,
    )
    return `{${fields.join(', ')}}`
  }
  if (typeof value !== 'string' || value === REDACTED) return String(value)
  const rest = value.length - LONGEST_TEXT
  return JSON.stringify(value.slice(0, LONGEST_TEXT)) + (rest > 0 ? ` and ${rest} more characters` : '')
}

/** One line if it fits, and otherwise one for each part. */
function spread(path: Path, value: Json | undefined): string[] {
  if (value === undefined) return []
  const isOwner = path.length === 3 && startsWith(path, OWNERS) && isJsonObject(value)
  if (isOwner) return [`${formatPath(path)}: ${value.kind} ${value.name}${value.controller ? ' (controller)' : ''}`]
  const text = show(value)
  if (text.length <= LONGEST_INLINE || isScalar(value)) return [`${formatPath(path)}: ${text}`]
  const parts = isJsonArray(value) ? [...value.entries()] : Object.entries(value)
  return parts.flatMap(([step, part]) => spread([...path, step], part))
}

function fieldLines({ path, before, after }: FieldChange): Line[] {
  if (isScalar(before) && isScalar(after)) {
    return [[3, 'yellow', `~ ${formatPath(path)}: ${show(before)} -> ${show(after)}`]]
  }
  return [
    ...spread(path, before).map((text): Line => [3, 'red', `- ${text}`]),
    ...spread(path, after).map((text): Line => [3, 'green', `+ ${text}`]),
  ]
}

const CHANGES: Readonly<Record<ObjectChange['type'], readonly [Style, string]>> = {
  created: ['green', '+ create'],
  changed: ['yellow', '~ change'],
  terminating: ['red', '- start deleting'],
  deleted: ['red', '- delete'],
}

function changeLines({ type, ref, fields }: ObjectChange): Line[] {
  const [style, verb] = CHANGES[type]
  return [[2, style, `${verb} ${describeRef(ref)}`], ...fields.flatMap(fieldLines)]
}

/** Writes show as the changes that they made. */
function effectLines({ effect, outcome }: EffectResult): Line[] {
  if (outcome.type !== 'done') return []
  if (effect.type === 'custom') return [[2, 'cyan', `> ${effect.name} ${show(effect.input)}`]]
  if (effect.type !== 'emitEvent') return []
  const text = `* ${effect.eventType} event ${effect.reason} on ${describeRef(effect.target)}: ${effect.message}`
  return [[2, effect.eventType === 'Warning' ? 'yellow' : 'dim', text]]
}

function failureLines({ failure, repeats }: PlanStep): Line[] {
  if (failure === undefined) return []
  const again = repeats ? ` (and ${plural(repeats.count, 'more time')}, until ${formatTime(repeats.until)})` : ''
  return [[2, 'red', `! failed: ${failure}${again}`]]
}

function stepLines(step: PlanStep): Line[] {
  const lines = [...step.changes.flatMap(changeLines), ...step.results.flatMap(effectLines), ...failureLines(step)]
  if (lines.length === 0) return []
  const timers = step.results.filter(({ effect }) => effect.type === 'requeueAt')
  return [...lines, ...timers.map(({ effect }): Line => [2, 'dim', `. ${describeEffect(effect)}`])]
}

/** Who acted, and what they did. */
function sectionOf(entry: PlanEntry): readonly [heading: string, lines: Line[]] {
  switch (entry.type) {
    case 'step':
      return [`${entry.controller} for ${describeRef(entry.key)}`, stepLines(entry)]
    case 'change':
      return [entry.actor === 'admin' ? '--delete' : entry.actor, changeLines(entry.change)]
    case 'refusal':
      return ['--delete', [[2, 'red', `! refused to delete ${describeRef(entry.target)}: ${entry.message}`]]]
  }
}

const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

function closingLine({ counts, settled, unsettled, until }: Plan): Line {
  const { created, changed, deleted, otherEffects } = counts
  const others = otherEffects > 0 ? `, ${plural(otherEffects, 'other effect')}` : ''
  const total = `Plan: ${created} to create, ${changed} to change, ${deleted} to delete${others}.`
  const summary = created + changed + deleted + otherEffects > 0 ? total : 'No changes.'
  return settled
    ? [0, 'bold', `${summary} Settled at ${formatTime(until)}.`]
    : [0, 'red', `${summary} ${plural(unsettled.length, 'key')} did not settle by ${formatTime(until)}.`]
}

export function* planAsText(plan: Plan, coloured: boolean): Generator<string> {
  const colours = picocolors.createColors(coloured)
  const render = ([depth, style, text]: Line) => `${'  '.repeat(depth)}${colours[style](printable(text))}\n`
  let [shownTime, shownHeading] = ['', '']
  for (const entry of plan.timeline) {
    const [heading, lines] = sectionOf(entry)
    if (lines.length === 0) continue
    const time = formatTime(entry.at)
    if (time !== shownTime) yield `${shownTime && '\n'}${render([0, 'bold', time])}`
    if (time !== shownTime || heading !== shownHeading || entry.type === 'step') yield render([1, 'bold', heading])
    ;[shownTime, shownHeading] = [time, heading]
    yield* lines.map(render)
  }
  yield `${shownTime && '\n'}${render(closingLine(plan))}`
}
