import * as t from 'io-ts'
import { patchStatus, replaceStatus } from '../../effects/constructors.js'
import type { Effect } from '../../effects/effect.js'
import { spread } from '../../effects/fields.js'
import { jsonEquals } from '../../effects/json.js'
import type { KubeObject } from '../../effects/reference.js'
import { Integer } from '../codecs/common.js'
import { withSchema } from '../codecs/schema.js'
import { formatTime } from '../codecs/time.js'

export type Condition = {
  readonly type: string
  readonly status: 'True' | 'False' | 'Unknown'
  readonly reason?: string
  readonly message?: string
  readonly lastTransitionTime?: string
  readonly observedGeneration?: number
}

/** The codec for `status.conditions`. */
export const Conditions: t.Type<readonly Condition[]> = withSchema(
  t.readonlyArray(
    t.intersection([
      t.type({ type: t.string, status: t.keyof({ True: null, False: null, Unknown: null }) }),
      t.partial({
        reason: t.string,
        message: t.string,
        lastTransitionTime: withSchema(t.string, { format: 'date-time' }),
        observedGeneration: Integer,
      }),
    ]),
  ),
  { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] },
)

export type WithConditions = KubeObject & { readonly status?: { readonly conditions?: readonly Condition[] } }

export const findCondition = (object: WithConditions, type: string): Condition | undefined =>
  object.status?.conditions?.find((condition) => condition.type === type)

/** False while the condition describes an older spec. */
export function isConditionTrue(object: WithConditions, type: string): boolean {
  const { generation } = object.metadata
  const { status, observedGeneration = generation } = findCondition(object, type) ?? {}
  return status === 'True' && observedGeneration === generation
}

/** The most that the standard condition schema allows. */
const LONGEST_MESSAGE = 32_768

/** Sets `observedGeneration`, and moves `lastTransitionTime` only when the status changes. */
export function setCondition(
  object: WithConditions,
  now: number,
  wanted: {
    readonly type: string
    readonly status: boolean | 'Unknown'
    readonly reason: string
    readonly message?: string
  },
): Effect {
  const { type, reason, message = '' } = wanted
  const status = wanted.status === 'Unknown' ? 'Unknown' : wanted.status ? 'True' : 'False'
  const current = findCondition(object, type)
  const condition: Condition = spread(current ?? {}, {
    type,
    status,
    reason,
    message: message.slice(0, LONGEST_MESSAGE),
    lastTransitionTime: (current?.status === status && current.lastTransitionTime) || formatTime(now),
    observedGeneration: object.metadata.generation,
  } as const)
  if (jsonEquals(current, condition)) return replaceStatus(object, object.status)
  const others = object.status?.conditions ?? []
  const conditions = current ? others.map((other) => (other === current ? condition : other)) : [...others, condition]
  return replaceStatus(object, spread(object.status ?? {}, { conditions }))
}

export const removeCondition = (object: WithConditions, type: string): Effect =>
  patchStatus(object, (draft) => {
    if (findCondition(object, type)) draft.conditions = draft.conditions?.filter((other) => other.type !== type)
  })
