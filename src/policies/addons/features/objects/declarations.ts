/** The loaders of the features that deploy plain objects. Their handlers are in src/adapters/addons. */
import * as t from 'io-ts'
import { ConnectionCodec, defineLoader, MINUTE } from '../../../../entry/index.js'
import { oneOf, shape } from '../../kinds/shared.js'

export { FIELD_MANAGER } from './drift.js'
export { CREATED } from './marks.js'
export { MARKED, ownerKeyOf } from './site.js'
export { isNamespaceOrCrd, objectKey } from './types.js'

/** `except` are the objects that are about to be deleted anyway, each as `objectKey` gives it. */
const Parent = shape(
  { kind: oneOf('Namespace', 'CustomResourceDefinition'), name: t.string, except: t.readonlyArray(t.string) },
  { connection: ConnectionCodec },
)
export type Parent = t.TypeOf<typeof Parent>

/** Whether the deletion of a Namespace or CRD would take anything else with it, or null if that may not be listed. */
export const isOccupied = defineLoader({
  name: 'addons/occupied',
  key: Parent,
  value: t.union([t.boolean, t.null]),
  refresh: MINUTE,
})

/**
 * When this process first saw the summary, if an earlier process may then have had an apply on its way. Otherwise
 * null. A summary reads it in every run, so the first answer lasts as long as the process works for the summary.
 */
export const takenOverAt = defineLoader({
  name: 'addons/taken-over',
  key: t.type({ namespace: t.string, name: t.string, uid: t.string }),
  value: t.union([t.number, t.null]),
  refresh: 'never',
  immutable: true,
})

/**
 * The owners (from `ownerKeyOf`) and namespaces of a kind's marked objects, or null if it may not be listed. One list
 * with no watch finds objects from before this process, which its watches may not cover.
 */
export const markedEarlier = defineLoader({
  name: 'addons/marked-earlier',
  key: shape({ apiVersion: t.string, kind: t.string }, { connection: ConnectionCodec }),
  value: t.union([t.readonlyArray(shape({ owner: t.string }, { namespace: t.string })), t.null]),
  refresh: 'never',
  immutable: true,
})
