import * as t from 'io-ts'
import {
  Conditions,
  defineKind,
  described,
  distinctBy,
  Integer,
  isTerminating,
  type ObjectOf,
  Timestamp,
  withSchema,
} from '../../entry/index.js'
import { copiedSizesOf } from './backup.js'

// service-idler's schema requires none of these, so an incomplete target is stored, and reported in a condition.
const Target = t.partial({
  group: described(t.string, 'Such as apps. Leave it out for the core group.'),
  resource: described(t.string, 'The plural in lower case, such as deployments.'),
  name: t.string,
})

const SizeRecord = t.intersection([
  Target,
  t.type({ previousScale: Integer }),
  t.partial({
    scalingDown: described(t.boolean, 'Set until the target has been seen at 0.'),
    keepUntil: described(
      Timestamp,
      'Until then, a scale-down that waking overtook may still land, or a missing kind return.',
    ),
  }),
])

const cron = (description: string): t.Type<string> => withSchema(t.string, { description, maxLength: 256 })

const Schedule = t.type({
  timeZone: described(t.string, 'An IANA name, such as Europe/Berlin.'),
  windows: withSchema(
    t.array(t.type({ sleep: cron('Cron times that open the window.'), wake: cron('Cron times that close it.') })),
    { minItems: 1, maxItems: 32 },
  ),
})

const Spec = t.partial({
  wantIdle: described(t.boolean, 'Set it to true to sleep, and to false to wake.'),
  targetScalables: described(
    t.array(Target),
    'The workloads, in this namespace. Any kind with a scale subresource will do.',
  ),
  triggerServiceNames: described(t.array(t.string), 'Waking lasts until each of these Services has a ready address.'),
  schedule: described(Schedule, 'Sets wantIdle whenever a window opens or closes.'),
})

export const Idler = defineKind({
  group: 'idling.openshift.io',
  version: 'v1alpha2',
  kind: 'Idler',
  scope: 'Namespaced',
  description: 'Puts workloads to sleep at size 0, and wakes them at the sizes that they had.',
  spec: withSchema(
    Spec,
    // service-idler accepts unknown fields, so its users' files may have some.
    { 'x-kubernetes-preserve-unknown-fields': true },
  ),
  status: t.partial({
    idled: described(t.boolean, 'True from before the first target sleeps until waking has ended.'),
    unidledScales: described(t.array(SizeRecord), 'The sizes that waking will restore.'),
    inactiveServiceNames: described(t.array(t.string), 'Trigger Services with no ready address.'),
    conditions: Conditions,
  }),
  printerColumns: [
    { name: 'Want idle', type: 'boolean', jsonPath: '.spec.wantIdle' },
    { name: 'State', type: 'string', jsonPath: '.status.conditions[?(@.type=="Idle")].reason' },
    { name: 'Ready', type: 'string', jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
    { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
  ],
})

export type Idler = ObjectOf<typeof Idler>
export type Target = t.TypeOf<typeof Target>
export type SizeRecord = t.TypeOf<typeof SizeRecord>
export type Schedule = NonNullable<Idler['spec']['schedule']>

export const targetId = ({ group, resource = '', name = '' }: Target): string =>
  `${resource}${group ? `.${group}` : ''}/${name}`

export const unknownFieldsOf = ({ spec }: Idler): string[] =>
  Object.keys(spec).filter((field) => !Object.hasOwn(Spec.props, field))

/** Every run stores `idled`, so an Idler without it is new, or was restored without its status. */
export const recordsOf = (idler: Idler): readonly SizeRecord[] =>
  idler.status?.unidledScales ?? (idler.status?.idled === undefined ? copiedSizesOf(idler) : [])

/** An Idler that is being deleted lists nothing, so all that it holds is woken. */
export const listedBy = (idler: Idler): readonly Target[] =>
  isTerminating(idler) ? [] : (idler.spec.targetScalables ?? [])

/** The targets in the spec, followed by those that only have a stored size, without repeats. */
export const targetsOf = (idler: Idler): Target[] => distinctBy([...listedBy(idler), ...recordsOf(idler)], targetId)

/** Each list is indexed once, or looking up every target would be quadratic. Cached lists never change. */
const indexes = new WeakMap<readonly Target[], ReadonlyMap<string, Target>>()

export function findTarget<Item extends Target>(items: readonly Item[], target: Target): Item | undefined {
  if (items.length === 0) return undefined
  let index = indexes.get(items)
  if (index === undefined) {
    // Reversed, so that the first of two entries for one target counts.
    index = new Map(items.map((item) => [targetId(item), item] as const).reverse())
    indexes.set(items, index)
  }
  return index.get(targetId(target)) as Item | undefined
}
