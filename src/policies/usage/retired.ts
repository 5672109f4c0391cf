/**
 * When the configured version of a kind is no longer served, its objects are metered by their metadata, which is the same
 * in every version. Any other field may have moved or changed its meaning, so a trait of one keeps its last value.
 */
import * as E from 'fp-ts/lib/Either.js'
import {
  anyKind,
  type Connection,
  type Derived,
  defineDerived,
  type ObjectRef,
  type TypeRef,
  untypedKind,
  type View,
} from '../../index.js'
import { type Rule, sameType } from './config.js'
import { needsBody, type Observation, observe } from './observe.js'
import type { Settings } from './settings.js'
import { fitting } from './size.js'
import { lastValueOf } from './spans.js'
import type { Dated } from './time.js'

/** The kinds whose version is not served, among those with a trait that needs more than metadata. */
export type Retired = Derived<readonly TypeRef[]>

export const defineRetired = (settings: Settings, connection: Connection | undefined): Retired =>
  defineDerived({
    name: 'usage/retired',
    reads: [settings, { kind: anyKind, connection }],
    needsAllObjects: true,
    derive: ({ view }) =>
      (view.derived(settings)?.rules ?? []).flatMap(({ type, traits }) => {
        const served = traits.some(needsBody) ? view.on(connection).tryServed(untypedKind(type)) : undefined
        return served && E.isLeft(served) && served.left.reason === 'VersionNotServed' ? [type] : []
      }),
  })

/** As `observe`, also for a version that is retired. `latest` gives the record that has the traits' last values. */
export function observeAsServed(
  cluster: View,
  retired: Retired,
  key: ObjectRef,
  rule: Rule,
  latest: () => Dated | undefined,
): Observation {
  const isRetired =
    rule.traits.some(needsBody) && cluster.derived(retired, (types) => types.some((type) => sameType(type, rule.type)))
  if (!isRetired) return observe(cluster, key, rule)

  const object = observe(cluster, key, { ...rule, traits: rule.traits.filter((trait) => !needsBody(trait)) })
  if (object.state !== 'tracked') return object
  const spec = latest()?.record.spec
  const kept = rule.traits.filter(needsBody).map(({ name }) => ({ name, value: spec ? lastValueOf(spec, name) : null }))
  return { ...object, traits: fitting([...object.traits, ...kept]) }
}
