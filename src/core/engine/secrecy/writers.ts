/** Finds who may have copied Secret data into an object before this process could see it happen. */
import type { Path } from '../../../effects/change.js'
import { isSameKind, isSecret, type RawObject } from '../../../effects/reference.js'
import { anyKind, type Verb, withDerivedReads } from '../../definitions/declarations.js'
import { type Agent, agentsOf, type Operator } from '../../definitions/operator.js'
import type { Kind } from '../../kinds/kind.js'
import { isLookUp } from '../view/trace.js'
import { owns } from './ownership.js'

const watchesOf = (agent: Agent) => withDerivedReads(agent.reads).flatMap(({ watches }) => watches)

const loadersOf = (agent: Agent) => withDerivedReads(agent.reads).flatMap(({ loaders }) => loaders)

const kindsReadBy = (agent: Agent): Kind[] => [
  ...watchesOf(agent).flatMap(({ kind }) => (kind === anyKind ? [] : kind)),
  ...('kinds' in agent ? agent.kinds : []),
]

const declaresSecrets = (agent: Agent): boolean =>
  kindsReadBy(agent).some((kind) => isSecret(kind) && !kind.metadataOnly) ||
  loadersOf(agent).some(({ secret, holdsSecret }) => secret || holdsSecret)

/** Whether any run of the operator can be given Secret data. */
export const mayMeetSecrets = (operator: Operator): boolean =>
  agentsOf(operator).some(
    (agent) =>
      declaresSecrets(agent) ||
      watchesOf(agent).some(({ kind }) => kind === anyKind || isSecret(kind)) ||
      loadersOf(agent).some(isLookUp),
  )

/** Returns, by field manager, the agents that declare Secret data or read a kind which one of those writes. */
export function secretWritersOf(operator: Operator): Map<string, Agent> {
  const agents = agentsOf(operator)
  const secretWriters = new Set(agents.filter(declaresSecrets))
  // The loop also visits what it adds.
  for (const secretWriter of secretWriters) {
    const named = secretWriter.writes.kinds.flatMap(({ kind }) => (kind === anyKind ? [] : kind))
    for (const agent of agents)
      if (kindsReadBy(agent).some((read) => named.some((kind) => isSameKind(kind, read)))) secretWriters.add(agent)
  }
  const managersOf = (agent: Agent): string[] => [agent.name, ...agent.writes.effects.map(({ name }) => name)]
  return new Map([...secretWriters].flatMap((agent) => managersOf(agent).map((manager) => [manager, agent] as const)))
}

/** The result says which secret writers may have written a field. It is undefined if none wrote any. */
export function writersIn(
  secretWriters: ReadonlyMap<string, Agent>,
  object: RawObject,
): ((path: Path) => string[]) | undefined {
  if (secretWriters.size === 0) return undefined
  const { managedFields = [], generateName, ownerReferences } = object.metadata
  if (managedFields.length > 0) {
    const writerOf = (manager: string): Agent | undefined =>
      secretWriters.get(manager) ??
      [...secretWriters.values()].find((agent) => 'keys' in agent && agent.fieldManagers?.(object).includes(manager))
    const entries = managedFields.flatMap((entry) => {
      const writer = writerOf(String(entry.manager))
      return writer ? { entry, writer } : []
    })
    if (entries.length === 0) return undefined
    return (path) => entries.flatMap(({ entry, writer }) => (owns(entry, object, path) ? writer.name : []))
  }
  // kubectl prints objects without their managedFields. The guess is then that controllers write statuses, and objects
  // that have an owner or a generated name.
  const declaring = (...verbs: Verb[]): string[] =>
    [...new Set(secretWriters.values())].flatMap(({ name, writes }) =>
      writes.kinds.some(
        (each) =>
          each.kind !== anyKind && isSameKind(each.kind, object) && verbs.some((verb) => each.verbs.includes(verb)),
      )
        ? name
        : [],
    )
  const ofStatus = object.status === undefined ? [] : declaring('status')
  const ofRest = generateName || ownerReferences ? declaring('create', 'apply') : []
  return ofStatus.length + ofRest.length > 0 ? (path) => (path[0] === 'status' ? ofStatus : ofRest) : undefined
}
