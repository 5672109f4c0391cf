/**
 * A server-side apply merges, so what somebody else has set can get in its way. These patches go just before an apply,
 * and clear that away.
 */
import {
  type Effect,
  fieldOf,
  isJsonArray,
  isJsonObject,
  type Json,
  jsonEquals,
  type ObjectRef,
  patch,
  type RawObject,
  refOf,
} from '../../../../entry/index.js'
import { type Comparison, covers, FIELD_MANAGER } from './drift.js'
import { findMarked, type Live, type Site, toWrite } from './site.js'
import { isBuiltIn, objectKey } from './types.js'

type Maybe = Json | undefined

/** Each of these fields holds one of several alternatives, and the server refuses a merge of two. */
const CHOICES = [
  'strategy',
  'updateStrategy',
  'livenessProbe',
  'readinessProbe',
  'startupProbe',
  'postStart',
  'preStop',
]

/** Ports merge by number although their names must be unique. Variables and volumes each have one of several sources. */
const LISTS_OF_CHOICES = ['ports', 'env', 'volumes']

const wholeIfOther = (live: Json, wanted: Json): Json => (covers(live, wanted) ? live : wanted)

/** Items are paired by name. An item with no name has a counterpart only if it is the one item of its list. */
function counterpartOf(item: Json, live: readonly Json[], wanted: readonly Json[]): Maybe {
  const name = fieldOf(item, 'name')
  if (name === undefined) return live.length === 1 && wanted.length === 1 ? wanted[0] : undefined
  return wanted.find((each) => fieldOf(each, 'name') === name)
}

/** `live`, in which each choice that differs from the wanted one is replaced as a whole. */
function withChoicesOf(live: Json, wanted: Maybe, field = ''): Json {
  if (wanted === undefined || wanted === null) return live
  if (CHOICES.includes(field)) return wholeIfOther(live, wanted)
  if (isJsonArray(live) && isJsonArray(wanted)) {
    return live.map((item) => {
      const other = counterpartOf(item, live, wanted)
      return other && LISTS_OF_CHOICES.includes(field) ? wholeIfOther(item, other) : withChoicesOf(item, other)
    })
  }
  if (!isJsonObject(live)) return live
  return Object.fromEntries(
    Object.entries(live).map(([key, inner = null]) => [key, withChoicesOf(inner, fieldOf(wanted, key), key)]),
  )
}

/** How the server's validation words a clash between two values, as against a single value that is wrong. */
const CLASH = /Duplicate value|Forbidden|Required value|may not be specified/

const hasClashed = ({ pass }: Site, ref: ObjectRef): boolean =>
  pass.failures.some(
    ({ reason, message, effect }) =>
      reason === 'Invalid' && CLASH.test(message) && 'target' in effect && objectKey(effect.target) === objectKey(ref),
  )

/** Patches conflicting alternatives, but only after an apply was refused, since it costs a read and a second write. */
function replaceChoices(site: Site, object: RawObject): Effect[] {
  const ref = refOf(object)
  const live = isBuiltIn(ref) && hasClashed(site, ref) ? findMarked({ ...site, withContent: true }, ref) : undefined
  const spec = live?.content?.spec
  if (live === undefined || spec === undefined) return []
  const replaced = withChoicesOf(spec, object.spec)
  return jsonEquals(replaced, spec)
    ? []
    : [patch(toWrite(site, live), (whole) => void Object.assign(whole, { spec: replaced }))]
}

/** The tools with which the object may have been deployed before, and this controller's own patches. */
const FORMER_MANAGERS = [
  'kubectl',
  'kubectl-client-side-apply',
  'kubectl-create',
  'before-first-apply',
  'helm',
  'addons-summary',
]

/**
 * A field that a former manager shares with us would stay when the manifest drops it. Once that manager is struck from
 * `managedFields`, the shared fields are ours alone, and the ones that only it had set stay as they are.
 */
function dropFormerManagers(site: Site, live: Live): Effect[] {
  const entries = live.latest.metadata.managedFields ?? []
  const kept = entries.filter(({ manager, subresource }) => subresource || !FORMER_MANAGERS.includes(String(manager)))
  if (kept.length === entries.length || !kept.some(({ manager }) => manager === FIELD_MANAGER)) return []
  return [patch(toWrite(site, live), ({ metadata }) => void Object.assign(metadata, { managedFields: kept }))]
}

export function unblock({ site, object, live }: Comparison): Effect[] {
  if (live === undefined) return []
  const replacements = replaceChoices(site, object)
  return replacements.length > 0 ? replacements : dropFormerManagers(site, live)
}
