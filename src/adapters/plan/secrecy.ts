import { redactObject, redactStep } from '../../core/engine/redact.js'
import type { Explained, Step } from '../../core/engine/step.js'
import { flattenEffects, isWrite } from '../../effects/effect.js'
import { isSecret, type ObjectRef, objectId, type RawObject } from '../../effects/reference.js'
import { clusterNameOf } from '../simulator/cluster-name.js'
import type { SimulatedStep } from '../simulator/process.js'
import { redactChange, refOfChange } from './changes.js'
import type { ObjectChange, ServerRefusal } from './types.js'

/** The same for an object whether its cluster is named by a connection or by an annotation. */
export const idInPlan = (ref: ObjectRef): string =>
  objectId(typeof ref.connection === 'object' ? { ...ref, connection: clusterNameOf(ref.connection) } : ref)

/** A write that changed nothing counts too: the object holds the value already. */
const writtenBy = ({ effects, changes }: SimulatedStep): ObjectRef[] => [
  ...flattenEffects(effects).flatMap((effect) => (isWrite(effect) ? effect.target : [])),
  ...changes.map(refOfChange),
]

/** Hides the values of Secrets, and throughout the plan those of every object written by a run that read one. */
export class Secrecy {
  private readonly tainted: ReadonlySet<string>

  constructor(
    steps: readonly SimulatedStep[],
    private readonly showSecrets: boolean,
  ) {
    this.tainted = new Set(steps.filter(({ sensitive }) => sensitive).flatMap((step) => writtenBy(step).map(idInPlan)))
  }

  get hidesCopies(): boolean {
    return !this.showSecrets && this.tainted.size > 0
  }

  step<Shown extends Step>(step: Shown): Shown {
    return this.showSecrets ? step : redactStep(step)
  }

  change(change: ObjectChange): ObjectChange {
    return this.hides(change.ref) ? redactChange(change) : change
  }

  /** The server's words can quote the values that it refused. */
  refusal({ safeMessage, ...refusal }: ServerRefusal & Explained): ServerRefusal {
    return this.hides(refusal.target) ? { ...refusal, message: safeMessage } : refusal
  }

  object(ref: ObjectRef, object: RawObject): RawObject {
    return this.hides(ref) ? redactObject(object) : object
  }

  private hides(ref: ObjectRef): boolean {
    return !this.showSecrets && (isSecret(ref) || (this.tainted.size > 0 && this.tainted.has(idInPlan(ref))))
  }
}
