import type { Controller } from '../../core/definitions/controller.js'
import { asOperator, type Operator } from '../../core/definitions/operator.js'
import { rawOf, refOf } from '../../effects/origin.js'
import { type KubeObject, objectId } from '../../effects/reference.js'
import { clusterNameOf } from '../simulator/cluster-name.js'
import { newUniverse, Simulation } from '../simulator/simulation.js'
import { makeDeletions } from './deletion.js'
import { check, type Given } from './given.js'
import { loadGiven } from './load.js'
import { resultingObjects } from './results.js'
import { idInPlan, Secrecy } from './secrecy.js'
import { Timeline } from './timeline.js'
import type { Plan, PlanOptions } from './types.js'
import { unsettledKeys } from './unsettled.js'

/** An object that a kind's `make` built can name its cluster without the annotation. */
function asGiven(object: KubeObject, place: string): Given {
  const given = check({ object: rawOf(object), place })
  const connection = clusterNameOf(refOf(object).connection)
  return connection === undefined ? given : { ...given, ref: { ...given.ref, connection } }
}

/**
 * What an operator would do: loads the objects into the simulator, settles at `now`, makes the deletions, then moves
 * the clock. Rejects on an object or a deletion that is wrong. An operator that misbehaves is a result, not an error.
 */
export async function plan(subject: Operator | Controller, options: PlanOptions): Promise<Plan> {
  const { objects, places = [], now, deletions = [], advance = 0, showSecrets = false } = options
  const operator = asOperator(subject)
  const universe = newUniverse(operator, { now, impliedClusters: true })
  const simulation = new Simulation(operator, { strict: false }, universe)
  const warnings = new Set<string>()
  const checked = objects.map((object, at) => asGiven(object, places[at] ?? `objects[${at}]`))
  const loaded = loadGiven({ simulation, showSecrets, warn: (message) => warnings.add(message) }, checked)
  const given = new Map(loaded.map((each) => [objectId(each.ref), each]))
  const clusters = () => [...universe.servers.keys()]

  const first = await simulation.settleAsync()
  const goesOn = first.restless.length === 0
  const refusals = goesOn ? makeDeletions(simulation, clusters(), deletions) : []
  const deletedAt = simulation.timeline.length
  const settlement = goesOn ? await simulation.advanceAsync(advance) : first

  const { steps } = simulation
  const secrecy = new Secrecy(steps, showSecrets)
  const timeline = new Timeline(secrecy, new Set(given.keys()))
  for (const entry of [
    ...simulation.timeline.slice(0, deletedAt),
    ...refusals,
    ...simulation.timeline.slice(deletedAt),
  ]) {
    if (entry.type !== 'notice') timeline.add(entry)
    else if (entry.level === 'warn') warnings.add(entry.message)
  }
  return {
    settled: settlement.settled,
    unsettled: unsettledKeys(settlement, steps, secrecy).map((each) => ({
      ...each,
      place: given.get(idInPlan(each.key))?.place,
    })),
    until: simulation.now,
    timeline: timeline.entries,
    counts: timeline.counts,
    objects: resultingObjects(simulation, { clusters: clusters(), given, listed: timeline.listed }, secrecy),
    warnings: [...warnings],
    unknowns: [],
  }
}
