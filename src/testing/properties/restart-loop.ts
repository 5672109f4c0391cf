import type { Change } from '../../adapters/simulator/environment.js'
import type { SimulatedStep } from '../../adapters/simulator/process.js'
import { rollsOut } from '../../core/kinds/well-known.js'
import { isTerminating } from '../../core/recipes/metadata.js'
import { valueAt } from '../../effects/change.js'
import { refOf } from '../../effects/origin.js'
import { describeRef, type RawObject } from '../../effects/reference.js'
import { jsonEquals } from '../../util/json.js'
import { imagesOf } from '../faults/images.js'
import type { Runner } from '../play/runner.js'
import { hasRandomName } from '../play/targets.js'
import { isExcused } from '../suite.js'
import { Tally } from '../tally.js'
import { BUILT_IN } from './names.js'

/** An upgrade in several steps restarts a Pod a few times, but not this often. */
const MOST_RESTARTS = 12

/** Objects whose names the server generates are told by the start of their names. */
export function stableName(object: RawObject, cluster?: string): string {
  const { name, generateName } = object.metadata
  return describeRef({ ...refOf(object, cluster), name: hasRandomName(object) ? `${generateName}*` : name })
}

/** Whether the change begins the deletion of an object, or restarts the containers of a Pod. */
export const isDisruption = ({ before, after }: Change): boolean =>
  before !== undefined &&
  !isTerminating(before) &&
  (after === undefined ||
    isTerminating(after) ||
    (before.kind === 'Pod' && !jsonEquals(imagesOf(before), imagesOf(after))))

function restartsPods(change: Change): boolean {
  const { before, after } = change
  if (before?.kind === 'Pod') return isDisruption(change) && valueAt(before, ['status', 'phase']) === 'Running'
  if (!before || !rollsOut(before)) return false
  return (
    isDisruption(change) || !jsonEquals(valueAt(before, ['spec', 'template']), valueAt(after, ['spec', 'template']))
  )
}

/**
 * Finds an operator that restarts Pods again and again while users do nothing. Each round takes time, so it does not
 * show as runs without end. What follows a write that the operator made on its own timer is taken to be intended.
 */
export function checkRestartLoop({ journal, setup }: Runner, steps: readonly SimulatedStep[]): void {
  if (isExcused(setup.suite, BUILT_IN.restarts)) return
  let restarts = new Tally()
  for (const { causes, changes } of steps) {
    if (changes.length > 0 && causes.some(({ type }) => type === 'timer' || type === 'loaded')) restarts = new Tally()
    const names = changes.filter(restartsPods).map(({ before, cluster }) => stableName(before as RawObject, cluster))
    const name = [...new Set(names)].find((each) => restarts.add(each) > (each.endsWith('*') ? 3 : 1) * MOST_RESTARTS)
    if (name === undefined) continue
    journal.violate({
      property: BUILT_IN.restarts,
      excuse: BUILT_IN.restarts,
      explain: () => [`The operator restarts ${name} again and again.`],
    })
    return
  }
}
