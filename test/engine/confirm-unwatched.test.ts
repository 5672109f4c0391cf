import {
  apiGroup,
  ConfigMap,
  confirmReads,
  crdOf,
  create,
  defineKind,
  lookUp,
  refOf,
  remove,
  untypedKind,
} from 'kube-reckon'
import { expect, test } from 'vitest'
import { at, byHand, configMap, Widget, widget, widgets } from './support.js'

const Gadget = defineKind({ group: 'other.dev', version: 'v1', kind: 'Gadget', scope: 'Cluster' })
const AnyGadget = untypedKind(Gadget)
const pin = configMap('pin')
const reads = [{ kind: ConfigMap, byName: true }, AnyGadget, lookUp, apiGroup]

test.each([
  ['a lookUp', (view) => view.load(lookUp, refOf(pin)), pin, []],
  ['a lookUp, named by its kind', (view) => view.load(lookUp, refOf(pin)), pin, [ConfigMap]],
  ['a lookUp, named by its reference', (view) => view.load(lookUp, refOf(pin)), pin, [refOf(pin)]],
  ['an API group', (view) => view.load(apiGroup, { group: 'other.dev' }).resources[0], crdOf(Gadget), []],
  ['a kind that is not served', (view) => view.served(AnyGadget), crdOf(Gadget), []],
])('the absence that %s showed is confirmed', (_what, find, arrival, named) => {
  function survives(meanwhile) {
    const controller = widgets(
      ({ object, view }) => (find(view) || !object.spec.size ? [] : [confirmReads(...named), remove(object)]),
      { reads },
    )
    const run = byHand(controller, [widget('a')])
    run.settle()
    run.cluster.edit(Widget, at('a'), ({ spec }) => void (spec.size = 1))
    run.deliver()
    run.cluster.load(meanwhile)
    run.answerAll()
    return run.cluster.has(widget('a'))
  }
  expect([survives([arrival]), survives([])]).toEqual([true, false])
})

test("the run's own write to an object that it looked up is no change", () => {
  const controller = widgets(({ view }) => (view.load(lookUp, refOf(pin)) ? [] : [create(pin), confirmReads()]), {
    reads,
  })
  const run = byHand(controller, [widget('a')])
  run.settle()
  expect(run.steps[0].results.map(({ outcome }) => outcome.type)).toEqual(['done', 'done'])
})
