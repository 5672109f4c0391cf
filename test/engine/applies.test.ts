import {
  anyKind,
  apply,
  defineController,
  defineOperator,
  jsonEquals,
  Namespace,
  patch,
  rawOf,
  Secret,
  untypedKind,
} from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { describe, expect, test } from 'vitest'
import { predictorFor } from '../../src/adapters/manager/prediction.js'
import { CASES, contentOf, foreignCrd, Route } from './reapplied.js'

/** A cluster whose operator has not yet run. `effectOf` is given the object as it is cached, if it is. */
function clusterWith(object, effectOf, { isShadow = false, isCached = true } = {}) {
  const controller = defineController({
    name: 'app',
    for: { kind: Namespace, name: 'default' },
    reads: [anyKind],
    writes: [[anyKind, 'apply', 'patch']],
    reconcile: ({ view }) => [effectOf(isCached && view.get(untypedKind(object), object.metadata))],
  })
  const operator = defineOperator({ name: 'app', controllers: [controller], kinds: [Route] })
  const settings = isShadow ? { withhold: () => 'skip', changesNothing: predictorFor(operator) } : {}
  return simulate(operator, [foreignCrd], { settings })
}

const stored = (cluster, object) => rawOf(cluster.get(untypedKind(object), object.metadata))

function lastOutcome(cluster) {
  cluster.settle()
  return cluster.steps.at(-1).results[0].outcome.type
}

describe.each(CASES)('$title', ({ first, second, changes }) => {
  test(`is ${changes ? 'written' : 'left as it is'} by the next apply`, () => {
    let wanted = first
    const cluster = clusterWith(first, () => apply(wanted))
    cluster.settle()
    const before = contentOf(stored(cluster, first))
    wanted = second
    cluster.restart()
    cluster.settle()
    expect(jsonEquals(contentOf(stored(cluster, first)), before)).toBe(!changes)
  })

  test(`is ${changes ? 'reported' : 'passed over'} in shadow mode`, () => {
    const cluster = clusterWith(first, () => apply(second), { isShadow: true })
    cluster.apply(first, { fieldManager: 'app' })
    expect(lastOutcome(cluster)).toBe(changes ? 'withheld' : 'skipped')
  })
})

test('shadow mode passes over a patch that only spells a value another way', () => {
  const { first } = CASES.find(({ title }) => title === 'quantities')
  const outcomes = ['1000m', '2'].map((cpu) => {
    const limit = ({ spec }) => void (spec.template.spec.containers[0].resources.limits.cpu = cpu)
    const cluster = clusterWith(first, (live) => patch(live, limit), { isShadow: true })
    cluster.apply(first)
    return lastOutcome(cluster)
  })
  expect(outcomes).toEqual(['skipped', 'withheld'])
})

describe('what was applied before with no copy of its own', () => {
  const metadata = { namespace: 'default', name: 'logins' }
  const logins = (...users) =>
    Secret.make({ metadata, stringData: Object.fromEntries(users.map((user) => [user, 'x'])) })

  test.each([
    ['cached', true, () => ({})],
    ['not cached', false, () => ({})],
    ['guarded by its version', true, (onlyIf) => ({ onlyIf })],
  ])("a Secret that is %s loses the keys that were dropped, and keeps others' keys", (_name, isCached, optionsOf) => {
    const cluster = clusterWith(logins(), (live) => apply(logins('admin'), optionsOf(live)), { isCached })
    cluster.apply(logins('admin', 'guest', 'former'), { fieldManager: 'app' })
    cluster.apply(logins('admin', 'guest'), { fieldManager: 'app' })
    cluster.apply(logins('applied'), { fieldManager: 'other' })
    cluster.edit(Secret, metadata, ({ data }) => void (data.edited = 'eA=='))
    expect(cluster.settle().settled).toBe(true)
    expect(Object.keys(cluster.get(Secret, metadata).data).sort()).toEqual(['admin', 'applied', 'edited'])
  })

  test('a Deployment loses the account that was dropped', () => {
    const { first, second } = CASES.find(({ title }) => title === 'a dropped account')
    const cluster = clusterWith(first, () => apply(second))
    cluster.apply(first, { fieldManager: 'app' })
    cluster.settle()
    expect(stored(cluster, first).spec.template.spec).not.toHaveProperty('serviceAccountName')
  })
})
