/**
 * A value that a controller wrote before this process began is unverified: it may have been made from Secret data. To
 * find out, the controller is run as if it had not written the value yet, with stand-ins for all Secret data.
 */
import { isSecret, type ObjectRef, type RawObject } from '../../../effects/reference.js'
import { replaced } from '../../secrecy/fields.js'
import { VARIANTS, type Variant } from '../../secrecy/stand-ins.js'
import type { RunArguments } from '../execute/decide.js'
import type { Trace } from '../view/trace.js'
import { Classifier, writesSection } from './classifier.js'
import type { Clearance } from './clearances.js'
import type { Decision } from './decision.js'
import { type HiddenValue, locationOf, locationOfObject } from './hidden-values.js'
import type { Inputs } from './inputs.js'
import { type RerunSetup, runWithStandIns, type StandInRun } from './stand-in-runs.js'

type Run = {
  readonly trace: Trace
  readonly real: Decision
  /** Whether the run's `failures` or `remembered` hold anything hidden. */
  readonly carriesSecrets: boolean
  given(variant: Variant): RunArguments
}

/** Returns whether the run read any unverified value that its own controller may have written. */
export function verifyEarlierWrites(
  setup: RerunSetup,
  inputs: Inputs,
  { trace, real, carriesSecrets, given }: Run,
): boolean {
  const { controller, registry } = setup
  // A value that was hidden only because a stand-in run failed is tried again too, because it may be public.
  const needsVerifying = ({ writers, classification, others, isSecretData }: HiddenValue): boolean =>
    writers.includes(controller.name) && !isSecretData && (classification === 'unverified' || others[0] === undefined)
  if (!inputs.hidden.some(needsVerifying)) return false

  const withoutFields = (variant: Variant) => (object: RawObject, hidden: readonly HiddenValue[]) => {
    const marked = inputs.withStandIns(
      object,
      hidden.filter((field) => !needsVerifying(field)),
      variant,
    )
    return replaced(
      marked,
      hidden.filter(needsVerifying).map(({ path }) => ({ path, value: undefined })),
    )
  }
  const withoutObjects = (variant: Variant) => (object: RawObject, hidden: readonly HiddenValue[]) => {
    const isChild = locationOfObject(object) !== locationOf(given(variant).key) && !isSecret(object)
    return isChild && hidden.some(needsVerifying) ? undefined : withoutFields(variant)(object, hidden)
  }
  const hasSecrets = trace.hasSecrets || inputs.hidden.some(({ classification }) => classification === 'secret')
  const classifier = new Classifier(registry, controller.name, hasSecrets ? 'secret' : 'unverified')
  const standInRuns = [withoutObjects, withoutFields].flatMap((replacer) => {
    const some = VARIANTS.map((variant) => runWithStandIns(setup, inputs, given(variant), variant, replacer(variant)))
    classifier.classifyReadObjects(inputs.objects.keys(), some)
    return some
  })

  registry.wereRead ||= standInRuns.some((standInRun) => standInRun.trace.hasSecrets)
  if (!hasSecrets && !carriesSecrets && !inputs.hasOtherSecrets && standInRuns.every(readNoSecret))
    clearOwn(setup, inputs, given(0).key, [real, ...standInRuns.flatMap(({ decision }) => decision ?? [])])
  return true
}

/** A stand-in run that was stopped by an unrecorded read might have gone on to read a Secret. */
const readNoSecret = ({ trace, lacks, decision }: StandInRun): boolean =>
  !trace.hasSecrets && (lacks === undefined || decision !== undefined)

/** A key that reads no Secret data on its way to writing an object cannot have put any there. */
function clearOwn(
  { controller, registry }: RerunSetup,
  inputs: Inputs,
  key: ObjectRef,
  decisions: readonly Decision[],
): void {
  const effects = decisions.flatMap((decision) => decision.effects)
  const clearance: Clearance = { own: [], needs: [] }
  for (const [object, hidden] of inputs.objects) {
    const location = locationOfObject(object)
    for (const field of hidden) {
      // Without managedFields, it was only a guess that this controller wrote the status of its own object.
      const isGuess =
        field.path[0] === 'status' && location === locationOf(key) && !object.metadata.managedFields?.length
      const isWritten = isGuess || effects.some((effect) => writesSection(effect, object, field.path))
      const { id, value, serial } = field
      clearance[isWritten && field.writers.includes(controller.name) ? 'own' : 'needs'].push({
        location,
        id,
        value,
        serial,
      })
    }
  }
  registry.clear(`${controller.name} ${locationOf(key)}`, clearance)
}
