/** An ApiKey keeps a key of an outside service in a Secret, and replaces it on a schedule. */
import * as t from 'io-ts'
import {
  confirmReads,
  Duration,
  defineController,
  defineKind,
  defineOperator,
  MINUTE,
  type ObjectOf,
  ownChildren,
  patchStatus,
  requeueAt,
  Secret,
  Timestamp,
  uidOf,
  type View,
  withFinalizer,
} from 'kube-reckon'
import { handlers, issueKey, keysOf, revokeKey } from './service.js'

export const ApiKey = defineKind({
  group: 'example.dev',
  version: 'v1',
  kind: 'ApiKey',
  scope: 'Namespaced',
  spec: t.type({ rotateEvery: Duration }),
  status: t.partial({ keyId: t.string, publishedAt: Timestamp }),
})
type ApiKey = ObjectOf<typeof ApiKey>

/** How long the old key still works, so that Pods can pick up the new one. No rotation begins sooner. */
export const GRACE = 5 * MINUTE

const rotate = defineController({
  name: 'rotate-keys',
  for: ApiKey,
  reads: [Secret, keysOf],
  writes: [[ApiKey, 'status', 'finalizer'], [Secret, 'apply', 'delete'], issueKey, revokeKey],
  reconcile({ object, now, view }) {
    const account = uidOf(object)
    return withFinalizer(object, 'example.dev/revoke-keys', {
      keep: () => keepFresh(object, now, view),
      cleanUp: () => [confirmReads(), ...view.load(keysOf, account).map(({ id }) => revokeKey({ account, id }))],
    })
  },
})

/** The service's list says how far a rotation has got, so one that is cut short goes on where it stopped. */
function keepFresh(apiKey: ApiKey, now: number, view: View) {
  const { namespace, name } = apiKey.metadata
  const account = uidOf(apiKey)
  const [newest, ...older] = view.load(keysOf, account)
  if (!newest) return [confirmReads(), issueKey(account)]

  const secret = Secret.make({ metadata: { namespace, name }, stringData: { token: newest.token } })
  const publishedAt = (apiKey.status?.keyId === newest.id && apiKey.status.publishedAt) || now
  const publish = [
    ...ownChildren(view, apiKey, [Secret], [secret]),
    patchStatus(apiKey, () => ({ keyId: newest.id, publishedAt })),
  ]

  const dueAt = publishedAt + (older.length > 0 ? GRACE : Math.max(GRACE, apiKey.spec.rotateEvery))
  if (now < dueAt) return [...publish, requeueAt(dueAt)]
  const next = older.length > 0 ? older.map(({ id }) => revokeKey({ account, id })) : [issueKey(account)]
  return [...publish, confirmReads(), ...next]
}

export default defineOperator({ name: 'key-rotation', controllers: [rotate], handlers })
