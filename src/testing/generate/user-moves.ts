import { NAMESPACE } from '../../core/kinds/well-known.js'
import { isTerminating } from '../../core/recipes/metadata.js'
import { isSameKind, isSecret, type NamespacedName, type RawObject } from '../../effects/reference.js'
import { toJson } from '../../util/json.js'
import { mergePatchBetween } from '../differences.js'
import { missingIn } from '../play/decisions.js'
import {
  allows,
  generatorsIn,
  isAllowedBy,
  isSystemNamespace,
  objectsFor,
  targetOf,
  type UserVerb,
} from '../play/targets.js'
import type { Trial } from '../play/trial.js'
import { type Move, targetIn } from '../scenario.js'
import type { Suite } from '../suite.js'
import { fieldChanges, isValidChange } from './field-changes.js'
import type { Choice, Mix } from './mix.js'
import type { ObjectGenerator } from './objects.js'
import type { Pools } from './pools.js'
import type { Random } from './random.js'

export function actionMove({ actions = {} }: Suite, name: string, random: Random): Move {
  const action = actions[name]
  return { do: 'action', name, ...(typeof action === 'object' && { input: toJson(random.draw(action.input)) }) }
}

/** An address that the generator allows. Without `random`, it is the first of the pools. */
export function addressFor(
  generator: ObjectGenerator,
  pools: Pick<Pools, 'names' | 'namespaces'>,
  random?: Random,
): NamespacedName {
  const choose = (pool: readonly string[]): string | undefined => (random ? random.pick(pool) : pool[0])
  const name = choose(generator.names ?? (generator.of.kind === 'Namespace' ? pools.namespaces : pools.names)) ?? ''
  return { namespace: generator.namespaced ? choose(generator.namespaces ?? pools.namespaces) : undefined, name }
}

export function createMove({ setup }: Trial, generator: ObjectGenerator, address: NamespacedName, pools: Pools): Move {
  const target = targetOf(setup, generator.of, address, generator.cluster)
  if (isSecret(generator.of)) return { do: 'create', ...target, seed: pools.random.between(1, 999) }
  return { do: 'create', ...target, fields: generator.make(address, pools) }
}

/** The objects that the operator last looked for in vain, and that users may create. */
export function missingObjects({ setup, runner, users }: Trial): (readonly [ObjectGenerator, NamespacedName])[] {
  const { suite } = setup
  const wanted = [...runner.lastRuns.values()].flatMap(missingIn)
  return wanted.flatMap((ref) => {
    const generator = generatorsIn(setup, runner.environment).find(
      (each) => isSameKind(each.of, ref) && each.cluster === ref.connection && allows(each, 'create'),
    )
    if (generator === undefined || (generator.namespaced && !ref.namespace)) return []
    const address = { namespace: generator.namespaced ? ref.namespace : undefined, name: ref.name }
    const names = generator.names ?? (ref.kind === 'Namespace' ? suite.namespaces : suite.names)
    const isAllowed = isAllowedBy(
      { ...generator, names, namespaces: generator.namespaces ?? suite.namespaces },
      address,
    )
    const isNew =
      isAllowed && /^[\w.:-]+$/.test(ref.name) && !users.find(targetOf(setup, ref, address, generator.cluster))
    return isNew ? [[generator, address] as const] : []
  })
}

/** Draws what users might do next, given what exists. */
export class UserMoves {
  private readonly random: Random

  constructor(
    private readonly trial: Trial,
    private readonly mix: Mix,
  ) {
    this.random = mix.random
  }

  choices(): Choice[] {
    const { random, trial, mix } = this
    const { setup, users, runner } = trial
    const generators = generatorsIn(setup, runner.environment)
    const actions = Object.keys(setup.suite.actions ?? {})
    const onObjects = (
      verb: UserVerb,
      weight: number,
      make: (generator: ObjectGenerator) => Move | undefined,
    ): Choice[] =>
      generators
        .filter((generator) => allows(generator, verb))
        .map((generator) => [(weight * mix.weight(verb)) / Math.sqrt(generators.length), () => make(generator)])

    return [
      ...onObjects('create', trial.played.length <= generators.length ? 12 : 4, (generator) =>
        this.create(generator, addressFor(generator, mix.pools, random)),
      ),
      ...onObjects('edit', 6, (generator) => this.edit(generator)),
      ...onObjects('delete', 2, (generator) => this.delete(generator)),
      ...actions.map(
        (name): Choice => [
          (4 * mix.weight(name)) / Math.sqrt(actions.length),
          () => actionMove(setup.suite, name, random),
        ],
      ),
      [3, () => this.createMissing()],
      mix.ifEnabled('undo', users.memory.undos.length > 0 ? 3 : 0, () => ({ do: 'undo' })),
      mix.ifEnabled('namespaceDelete', 0.7, () => this.deleteNamespace(generators)),
      mix.ifEnabled('recreate', 3, () => {
        const gone = random.pick([...users.memory.deleted.values()].filter((target) => !users.find(target)))
        return gone && { do: 'recreate', ...targetIn(gone) }
      }),
    ]
  }

  private get pools(): Pools {
    const { mix, trial, random } = this
    // Now and then a reference names an object that this scenario does not create.
    const names = random.chance(0.7) ? mix.pools.names : [...mix.pools.names, ...trial.setup.pools.names.slice(0, 2)]
    return { ...mix.pools, names, now: trial.runner.environment.now }
  }

  private create(generator: ObjectGenerator, address: NamespacedName): Move | undefined {
    const { trial } = this
    if (trial.users.find(targetOf(trial.setup, generator.of, address, generator.cluster))) return undefined
    return createMove(trial, generator, address, this.pools)
  }

  private createMissing(): Move | undefined {
    const missing = this.random.pick(missingObjects(this.trial))
    return missing && this.create(...missing)
  }

  private existing(generator: ObjectGenerator): RawObject | undefined {
    return this.random.pick(objectsFor(generator, this.trial.runner.environment))
  }

  private edit(generator: ObjectGenerator): Move | undefined {
    const { trial, random } = this
    const object = this.existing(generator)
    if (object === undefined) return undefined
    const { namespace, name } = object.metadata
    const target = targetOf(trial.setup, generator.of, object.metadata, generator.cluster)
    if (isSecret(generator.of)) return { do: 'edit', ...target, seed: random.between(1, 999) }
    const before = trial.users.writtenOf(target, object)
    const changes =
      generator.shape && random.chance(0.6) ? fieldChanges(generator, object.metadata, before, this.pools) : []
    const change = random.pick(changes.filter(({ name }) => !name.endsWith('rises far')))
    const wanted =
      change && isValidChange(generator, before, change)
        ? change.fields
        : generator.make({ namespace, name }, this.pools)
    const fields = mergePatchBetween(before, wanted)
    return Object.keys(fields).length > 0 ? { do: 'edit', ...target, fields } : undefined
  }

  private delete(generator: ObjectGenerator): Move | undefined {
    const { faults } = this.mix
    const object = this.existing(generator)
    if (!object || isTerminating(object) || (object.kind === 'Namespace' && !faults.has('namespaceDelete')))
      return undefined
    const isForeground = faults.has('foregroundDelete') && this.random.chance(0.6)
    const target = targetOf(this.trial.setup, generator.of, object.metadata, generator.cluster)
    return { do: 'delete', ...target, ...(isForeground && { propagation: 'Foreground' }) }
  }

  /** Users delete only a namespace that holds something which they may delete. */
  private deleteNamespace(generators: readonly ObjectGenerator[]): Move | undefined {
    const generator = this.random.pick(generators.filter((each) => allows(each, 'delete')))
    const name = generator && this.existing(generator)?.metadata.namespace
    if (!name || isSystemNamespace(name)) return undefined
    return { do: 'delete', ...targetOf(this.trial.setup, NAMESPACE, { name }, generator.cluster) }
  }
}
