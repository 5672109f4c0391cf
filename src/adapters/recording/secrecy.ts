import type { Step } from '../../core/engine/step.js'
import { type Effect, flattenEffects, isWrite, writtenRefs } from '../../effects/effect.js'
import { isSecret, type ObjectRef, objectId } from '../../effects/reference.js'

const targetsOf = (effects: readonly Effect[]): ObjectRef[] =>
  flattenEffects(effects).flatMap((effect) => (isWrite(effect) ? effect.target : []))

/** In any cluster, since two connections may lead to the same one. */
const idOf = (ref: ObjectRef): string => objectId({ ...ref, connection: undefined })

/** The objects that redacted runs wrote. Unlike the engine's list, this one is restored from the file at a restart. */
export class SecretCopies {
  private readonly ids = new Set<string>()

  add(effects: readonly Effect[]): void {
    for (const target of writtenRefs(effects)) this.ids.add(idOf(target))
  }

  /** Stricter than `sensitive`, since a recording holds whole objects even where the run read only their metadata. */
  areIn({ sensitive, effects, inputs }: Step, shown: readonly ObjectRef[]): boolean {
    const failed = inputs?.failures.map(({ effect }) => effect) ?? []
    const isCopy = (ref: ObjectRef) => this.ids.has(idOf(ref)) || inputs?.tainted.has(objectId(ref))
    return sensitive || [...shown, ...targetsOf([...effects, ...failed])].some((ref) => isSecret(ref) || isCopy(ref))
  }
}
