import { newEnvironment } from '../adapters/simulator/simulation.js'
import type { Controller } from '../core/definitions/controller.js'
import { asOperator, type Operator } from '../core/definitions/operator.js'
import { FOR_PLANS } from '../simulator/controllers/index.js'
import { imageChangeOf } from './edits.js'
import { loadGiven } from './load.js'
import { MissingKinds } from './missing-kinds.js'
import { checkObjects, Planner } from './planner.js'
import type { Plan, PlanOptions } from './types.js'

/**
 * What an operator would do: loads the objects into the simulator, settles at `now`, makes the deletions, then moves
 * the clock. Rejects on an object or a deletion that is wrong. An operator that misbehaves is a result, not an error.
 */
export async function plan(subject: Operator | Controller, options: PlanOptions): Promise<Plan> {
  const missingKinds = new MissingKinds(options.emptyKinds ?? [])
  const environment = newEnvironment(missingKinds.guard(asOperator(subject)), {
    now: options.now,
    impliedClusters: true,
    controllers: FOR_PLANS,
  })
  const planner = new Planner(environment, options)
  const given = loadGiven(planner, checkObjects(options))
  missingKinds.begin(environment, given, planner.warn)
  const planRun = await planner.run(given, {
    before: given.flatMap((each) => imageChangeOf(environment.server(each.ref.connection), each)),
    async send(request) {
      missingKinds.noteDeletion()
      return environment.server(request.target.connection).request(request)
    },
  })
  return planner.toPlan(planRun)
}
