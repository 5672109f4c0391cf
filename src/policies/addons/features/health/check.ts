/** One check of some objects in the managed cluster. */
import {
  canonicalJson,
  describeRef,
  fieldOf,
  joinApiVersion,
  type KubeObject,
  type LabelSelector,
  rawOf,
  refOf,
  selectorProblems,
  type TypeRef,
  withoutValuesOf,
} from '../../../../entry/index.js'
import type { Check } from '../../kinds/checks.js'
import type { Pass } from '../feature.js'
import { isValidType } from '../objects/types.js'
import { Problem } from '../problem.js'
import { runRules } from './cel.js'
import { runScript } from './lua/index.js'
import type { Outcome } from './outcome.js'
import { mayHoldSecretData } from './secrecy.js'

const MOST_STEPS_IN_ALL = 5_000_000

export const typeOf = ({ group = '', version = '', kind = '' }: Check): TypeRef => ({
  apiVersion: joinApiVersion(group, version),
  kind,
})

export const readsContent = ({ script, evaluateCEL }: Check): boolean => Boolean(script || evaluateCEL?.length)

const OPERATORS = { Equal: 'In', Different: 'NotIn', Has: 'Exists', DoesNotHave: 'DoesNotExist' } as const

const selectorOf = ({ labelFilters = [] }: Check): LabelSelector => ({
  matchExpressions: labelFilters.map(({ key, operation, value = '' }) => ({
    key,
    operator: OPERATORS[operation],
    values: operation === 'Equal' || operation === 'Different' ? [value] : undefined,
  })),
})

/** The objects that a check is about. */
export type Selection = TypeRef & {
  readonly namespace?: string
  readonly labels: LabelSelector
  readonly metadataOnly: boolean
}

export function selectionOf(check: Check): Selection {
  const [type, labels] = [typeOf(check), selectorOf(check)]
  if (!isValidType(type)) throw new Problem('its group, version or kind is not valid')
  const [flaw] = selectorProblems(labels)
  if (flaw) throw new Problem(`in its labelFilters, ${flaw}`)
  return { ...type, namespace: check.namespace || undefined, labels, metadataOnly: !readsContent(check) }
}

/** `objects` is undefined if the cluster does not serve the kind. */
export function atLeastOne(
  { apiVersion, kind, namespace }: Selection,
  objects: readonly KubeObject[] | undefined,
): readonly KubeObject[] {
  if (objects === undefined) throw new Problem(`the cluster does not serve ${kind} of ${apiVersion}`)
  if (objects.length === 0) throw new Problem(`no ${kind} matches${namespace ? ` in namespace ${namespace}` : ''}`)
  return objects
}

/** The script must pass, and so must one of the rules. */
function judge({ script, evaluateCEL: rules }: Check, object: KubeObject): Outcome {
  const scripted: Outcome = script ? runScript(script, rawOf(object)) : { type: 'healthy', message: '', steps: 0 }
  if (scripted.type !== 'healthy' || !rules?.length) return scripted
  const ruled = runRules(rules, rawOf(object))
  return { ...ruled, steps: scripted.steps + ruled.steps }
}

/** When one object changes, the check need not run again on the others. */
const outcomes = new WeakMap<KubeObject, Map<string, Outcome>>()

function outcomeOf(check: Check, key: string, object: KubeObject): Outcome {
  const known = outcomes.get(object) ?? new Map<string, Outcome>()
  const outcome = known.get(key) ?? judge(check, object)
  outcomes.set(object, known.set(key, outcome))
  return outcome
}

function describeOutcome(pass: Pass, object: KubeObject, { type, message }: Outcome): string {
  const name = describeRef({ ...refOf(object), connection: undefined })
  const headline = type === 'error' ? `its script failed on ${name}` : `${name} is not healthy`
  if (!message) return headline
  if (!mayHoldSecretData(pass, object)) return `${headline}: ${message}`
  // An error at most quotes a value, but a script's own message can be anything that it makes of one.
  return type === 'error'
    ? `${headline}: ${withoutValuesOf(object, message)}`
    : `${headline}. The script's words are withheld, since they could quote a Secret`
}

/** Just after an apply, the status still describes the previous version, which may well have been healthy. */
function hasStaleStatus(object: KubeObject): boolean {
  const observed = fieldOf(rawOf(object).status, 'observedGeneration')
  return typeof observed === 'number' && observed < (object.metadata.generation ?? 0)
}

const STALE: Outcome = { type: 'unhealthy', message: 'its status describes an earlier generation', steps: 0 }

/** Throws a `Problem` for the first object that is not healthy. */
export function requireHealthy(pass: Pass, check: Check, objects: readonly KubeObject[]): void {
  if (!readsContent(check)) return
  const key = canonicalJson([check.script ?? '', check.evaluateCEL ?? []])
  let steps = 0
  for (const object of objects) {
    const outcome = hasStaleStatus(object) ? STALE : outcomeOf(check, key, object)
    if (outcome.type !== 'healthy') throw new Problem(describeOutcome(pass, object, outcome))
    steps += outcome.steps
    if (steps > MOST_STEPS_IN_ALL) {
      throw new Problem(`its script takes more than ${MOST_STEPS_IN_ALL} steps over all its objects. Select fewer`)
    }
  }
}
