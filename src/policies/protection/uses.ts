/** Says in words who uses an object. */
import * as E from 'fp-ts/lib/Either.js'
import {
  describeRef,
  isTerminating,
  type KubeObject,
  type ObjectRef,
  type Query,
  refOf,
  type View,
} from '../../entry/index.js'
import { OPT_OUT, ResourceUsage, refTo, type Side, type UsageRecord, uidLabel } from './record.js'

const MOST_NAMED = 3

/** Following every chain to its end from every link would be quadratic. A long cycle is found once it holds up a deletion. */
const MOST_FOLLOWED = 16

export const recordsWith = (side: Side, uid = ''): Query<UsageRecord> => ({
  selector: { matchLabels: { [uidLabel(side)]: uid } },
})

export function describeUsers(refs: readonly ObjectRef[]): string {
  const users = refs.map((ref) => describeRef(ref)).sort()
  const more = users.length > MOST_NAMED ? ` and ${users.length - MOST_NAMED} more` : ''
  return `In use by ${users.slice(0, MOST_NAMED).join(', ')}${more}.`
}

const sourceOf = (record: UsageRecord) => refTo(record, 'source')

/** Follows what the object uses, and what that uses, in case it leads back to the object. */
export function describeCycle(view: View, object: KubeObject): string | undefined {
  const start = object.metadata.uid
  const trails = new Map([[start, describeRef(refOf(object))]])
  for (const [uid, trail] of trails) {
    if (trails.size > MOST_FOLLOWED && !isTerminating(object)) return undefined
    const listed = view.tryList(ResourceUsage, recordsWith('target', uid), sourceOf)
    for (const used of E.isRight(listed) ? listed.right.items : []) {
      const longer = `${trail} uses ${describeRef(used)}`
      if (used.uid === start && uid !== start) return `${longer}. To break this cycle, annotate one with ${OPT_OUT}.`
      if (!trails.has(used.uid)) trails.set(used.uid, `${longer}, which`)
    }
  }
  return undefined
}
