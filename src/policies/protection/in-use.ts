/** What is written on a protected object: the label that brings the webhook in, and the replay of a refused delete. */
import {
  confirmReads,
  type Effect,
  isTerminating,
  type KubeObject,
  type ObjectRef,
  type Propagation,
  patch,
  remove,
  type View,
} from '../../index.js'
import { find, locate } from './objects.js'
import { type AnyUsage, ATTEMPT, IN_USE, refIn, usagesOf } from './usage.js'

/** Left by a Usage that asked for a replay and ended before the others. It holds the object's uid. */
const REPLAY_OWED = 'usage.crossplane.io/replay-deletion'

const PROPAGATIONS: readonly Propagation[] = ['Background', 'Foreground', 'Orphan']

const isLabelled = ({ metadata }: KubeObject): boolean => metadata.labels?.[IN_USE] === 'true'

export const annotate = (object: KubeObject, annotations: Readonly<Record<string, string>>): Effect =>
  patch(object, ({ metadata }) => {
    metadata.annotations = { ...metadata.annotations, ...annotations }
  })

export function label(view: View, ref: ObjectRef): Effect[] {
  const object = find(view, ref, isLabelled) === false ? find(view, ref) : undefined
  if (object === undefined) return []
  return [
    patch(object, ({ metadata }) => {
      metadata.labels = { ...metadata.labels, [IN_USE]: 'true' }
    }),
  ]
}

/** A Usage that is deleted along with its user, or with their composite, lasts until the user has gone. */
export function isInForce(view: View, usage: AnyUsage): boolean {
  if (!isTerminating(usage)) return true
  const user = refIn(usage, 'by')
  const isComposed = usage.metadata.labels?.['crossplane.io/composite'] !== undefined
  return (user && find(view, user, (found) => isComposed || isTerminating(found))) ?? false
}

/** What a Usage owes an object when it stops protecting it. Doing it twice does no harm. */
export function letGo(view: View, named: ObjectRef): Effect[] {
  const ref = locate(view, named)
  const [object, usages] = [find(view, ref), usagesOf(view, ref)]
  const ending = usages.filter((usage) => !isInForce(view, usage))
  // The caches of these may be behind that of the Usages.
  const users = ending.flatMap((usage) => refIn(usage, 'by') ?? []).map((user) => locate(view, user))
  const confirm = confirmReads(ref, ...users)
  if (object === undefined) return [confirm]

  const { uid = '', annotations } = object.metadata
  const propagation = PROPAGATIONS.find((policy) => policy === annotations?.[ATTEMPT])
  const isWanted = annotations?.[REPLAY_OWED] === uid || ending.some(({ spec }) => spec.replayDeletion)
  const replays = propagation !== undefined && isWanted && !isTerminating(object)
  if (ending.length < usages.length) return [confirm, ...(replays ? [annotate(object, { [REPLAY_OWED]: uid })] : [])]

  const unlabel = patch(object, ({ metadata }) => {
    delete metadata.labels?.[IN_USE]
    // The attempt stays until the delete has landed, so a crash between the two loses nothing.
    if (!replays) for (const key of [ATTEMPT, REPLAY_OWED]) delete metadata.annotations?.[key]
  })
  return [confirm, unlabel, ...(replays ? [remove(object, { propagation })] : [])]
}
