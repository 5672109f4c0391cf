/** One entry of `validateHealths`, against the managed cluster. */

import {
  describeRef,
  joinApiVersion,
  type KubeObject,
  type LabelSelector,
  metadataOf,
  rawOf,
  refOf,
  selectorProblems,
  type TypeRef,
  untypedKind,
  type View,
} from '../../../../index.js'
import type { HealthCheck } from '../../kinds/spec.js'
import { isValidType } from '../objects/types.js'
import { orProblem, Problem } from '../problem.js'
import { type Outcome, runScript } from './lua/index.js'

const MOST_STEPS_IN_ALL = 5_000_000

export const typeOf = ({ group = '', version, kind }: HealthCheck): TypeRef => ({
  apiVersion: joinApiVersion(group, version),
  kind,
})

const OPERATORS = { Equal: 'In', Different: 'NotIn', Has: 'Exists', DoesNotHave: 'DoesNotExist' } as const

const selectorOf = ({ labelFilters = [] }: HealthCheck): LabelSelector => ({
  matchExpressions: labelFilters.map(({ key, operation, value = '' }) => ({
    key,
    operator: OPERATORS[operation],
    values: operation === 'Equal' || operation === 'Different' ? [value] : undefined,
  })),
})

function objectsOf(view: View, check: HealthCheck): readonly KubeObject[] {
  const type = typeOf(check)
  const selector = selectorOf(check)
  if (!isValidType(type)) throw new Problem('its group, version or kind is not valid')
  const [flaw] = selectorProblems(selector)
  if (flaw) throw new Problem(`in its labelFilters, ${flaw}`)
  const kind = check.script ? untypedKind(type) : metadataOf(untypedKind(type))
  const served = orProblem(view.tryServed(kind))
  if (served === undefined) throw new Problem(`the cluster does not serve ${type.kind} of ${type.apiVersion}`)
  const namespace = (served.namespaced && check.namespace) || undefined
  const { items, undecodable } = orProblem(view.tryList(kind, { namespace, selector }))
  if (undecodable.length > 0) throw new Problem(`a ${type.kind} cannot be read`)
  if (items.length === 0) throw new Problem(`no ${type.kind} matches${namespace ? ` in namespace ${namespace}` : ''}`)
  return items
}

/** When one object changes, the script need not run again on the others. */
const outcomes = new WeakMap<KubeObject, Map<string, Outcome>>()

function outcomeOf(script: string, object: KubeObject): Outcome {
  const known = outcomes.get(object) ?? new Map<string, Outcome>()
  const outcome = known.get(script) ?? runScript(script, rawOf(object))
  outcomes.set(object, known.set(script, outcome))
  return outcome
}

function describeOutcome(object: KubeObject, { type, message }: Outcome): string {
  const name = describeRef({ ...refOf(object), connection: undefined })
  const headline = type === 'error' ? `its script failed on ${name}` : `${name} is not healthy`
  return message && object.kind !== 'Secret' ? `${headline}: ${message}` : headline
}

/** Throws a `Problem` for the first object that is not healthy. */
export function requireHealthy(view: View, check: HealthCheck): void {
  const objects = objectsOf(view, check)
  if (!check.script) return
  let steps = 0
  for (const object of objects) {
    const outcome = outcomeOf(check.script, object)
    if (outcome.type !== 'healthy') throw new Problem(describeOutcome(object, outcome))
    steps += outcome.steps
    if (steps > MOST_STEPS_IN_ALL) {
      throw new Problem(`its script takes more than ${MOST_STEPS_IN_ALL} steps over all its objects. Select fewer`)
    }
  }
}
