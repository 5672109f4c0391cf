/** What a plan disrupts, in words, and the gate that `--fail-on` makes of it. */

import { describeRef } from '../../effects/reference.js'
import type { Disruption, Plan } from '../../entry/plan.js'
import { type Line, plural } from './lines.js'

export const DISRUPTIONS_TITLE = 'Disruptions'

const MOST_NAMES = 20

const VERBS: Readonly<Record<Disruption['type'], string>> = {
  restart: 'restart',
  eviction: 'evict',
  stop: 'stop',
  'data-loss': 'delete',
}

const REASONS: Readonly<Record<Disruption['reason'], string | undefined>> = {
  rollout: 'a rollout',
  'image-changed': 'a new image',
  'scale-down': 'a scale-down',
  suspended: 'a suspension',
  'owner-gone': 'the deletion of their owner',
  'namespace-deleted': 'the deletion of their namespace',
  'node-gone': 'the loss of their node',
  eviction: undefined,
  deleted: undefined,
}

/** Such as `StatefulSet shop/db: restart 2 Pods (db-1, db-0), after a change of spec.template`. */
export function describeDisruption({ type, workload, objects, reason, fields, waiting }: Disruption): string {
  const names = objects.slice(0, MOST_NAMES).map(({ name }) => name)
  const more = objects.length > MOST_NAMES ? ` and ${objects.length - MOST_NAMES} more` : ''
  const count = plural(objects.length, type === 'data-loss' ? 'claim' : 'Pod')
  const what = workload
    ? `${describeRef(workload)}: ${VERBS[type]} ${count} (${names.join(', ')}${more})`
    : `${objects.map(describeRef).join(', ')}: ${VERBS[type]}`
  const cause = fields.length > 0 ? `a change of ${fields.join(', ')}` : REASONS[reason]
  return [what, cause && `after ${cause}`, waiting && 'once the Pods that it waits for are ready']
    .filter(Boolean)
    .join(', ')
}

/** Deleted claims come first, since a long list may be cut short. */
export const disruptionLines = ({ disruptions }: Pick<Plan, 'disruptions'>): Line[] => [
  ...disruptions.filter(({ type }) => type === 'data-loss').map((each): Line => [1, 'red', describeDisruption(each)]),
  ...disruptions
    .filter(({ type }) => type !== 'data-loss')
    .map((each): Line => [1, 'yellow', describeDisruption(each)]),
]

/** The types that each word of `--fail-on` forbids. An evicted Pod restarts too. */
const GATES = new Map<string, readonly Disruption['type'][]>([
  ['restart', ['restart', 'eviction']],
  ['stop', ['stop']],
  ['data-loss', ['data-loss']],
])

export const forbiddenTypes = (failOn: readonly string[] = []): Disruption['type'][] =>
  failOn
    .flatMap((list) => list.split(','))
    .flatMap((word) => {
      const types = GATES.get(word.trim())
      if (types) return types
      throw new Error(
        `--fail-on "${word}" is not one of: ${[...GATES.keys()].join(', ')}. Separate several with commas.`,
      )
    })

/** Why the gate fails. A plan that could not read all that it may disrupt cannot vouch for it. */
export const breachesOf = ({ disruptions, unknowns }: Plan, forbidden: readonly Disruption['type'][]): string[] => [
  ...disruptions.filter(({ type }) => forbidden.includes(type)).map(describeDisruption),
  ...unknowns.flatMap(({ mayHideDisruptions, message }) =>
    mayHideDisruptions && forbidden.length > 0 ? `a disruption cannot be ruled out. ${message}` : [],
  ),
]
