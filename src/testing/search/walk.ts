/**
 * The systematic part of the search. It brings one object of each kind to rest, and then changes
 * each of its fields in turn and back again, deletes it, gives it a sibling, and runs each of the suite's actions.
 */

import { NAMESPACE } from '../../core/kinds/well-known.js'
import { isSameKind, isSecret, type NamespacedName } from '../../effects/reference.js'
import type { JsonObject } from '../../util/json.js'
import { mergePatchBetween } from '../differences.js'
import { type FieldChange, fieldChanges, isValidChange } from '../generate/field-changes.js'
import type { ObjectGenerator } from '../generate/objects.js'
import type { Pools } from '../generate/pools.js'
import type { Random } from '../generate/random.js'
import { actionMove, addressFor, createMove, missingObjects } from '../generate/user-moves.js'
import type { Checkpoint } from '../play/checkpoint.js'
import { allows, findTarget, generatorsIn, isSystemNamespace, objectsFor, targetOf } from '../play/targets.js'
import type { Trial } from '../play/trial.js'
import { troubleOf } from '../properties/health.js'
import type { Fault, Move, Target } from '../scenario.js'
import { keyKindsOf, type Setup } from '../setup.js'
import { Chains, type Jobs, letRest, type Outcome, only, playing } from './chains.js'

/** A create, and how the object fared. */
type Attempt = { readonly outcome: Outcome; readonly move: Move; readonly isHealthy: boolean }

type Subject = { readonly generator: ObjectGenerator; readonly address: NamespacedName; readonly target: Target }

/** How many times in a row the walk supplies objects that the operator is waiting for. */
const SUPPLY_ROUNDS = 3

const TEXTS_BESIDE_SIBLING = 3

/** Gives the scenarios of the walk. More are added as those are played. */
export function startWalk(setup: Setup, random: Random): Chains {
  const chains = new Chains()
  chains.add(new Walk(setup, random, chains).fromTheStart())
  return chains
}

class Walk {
  private readonly changesMade = new Set<string>()

  constructor(
    private readonly setup: Setup,
    private readonly random: Random,
    private readonly chains: Chains,
  ) {}

  private pools(trial: Trial, style?: Pools['style']): Pools {
    return { ...this.setup.pools, random: this.random, now: trial.runner.environment.now, style }
  }

  private subjectIn(state: Checkpoint | undefined, generator: ObjectGenerator): Subject {
    const [existing] = objectsFor(generator, (state?.environment ?? this.setup.start).fork())
    const address = existing?.metadata ?? addressFor(generator, this.setup.pools)
    const { namespace, name } = address
    return {
      generator,
      address: { namespace, name },
      target: targetOf(this.setup, generator.of, address, generator.cluster),
    }
  }

  *fromTheStart(): Jobs {
    const { setup } = this
    const first = yield { from: undefined, play: letRest }
    const generators = generatorsIn(setup, setup.start)
    const keyKinds = keyKindsOf(setup.operator)
    const isKey = ({ of }: ObjectGenerator): boolean => keyKinds.some((kind) => isSameKind(kind, of))
    let base = first
    // Each kind is created beside those before it, so that a backup finds the database that it refers to.
    for (const generator of generators.filter(isKey)) base = yield* this.bringToRest(base, generator)
    this.branchOut(base)
    if (setup.oldOperator === undefined) return
    const upgraded = yield playing(base.end, { do: 'upgrade' })
    yield playing(upgraded.end, { do: 'rollback' })
    this.changesMade.clear()
    this.branchOut(upgraded)
  }

  private branchOut(base: Outcome): void {
    const { setup } = this
    if (base.end === undefined) return
    for (const generator of generatorsIn(setup, base.end.environment))
      this.chains.add(this.throughKind(base, generator))
    this.chains.add(this.throughActions(base.end))
    // A restart at rest must disturb nothing, which only shows if no other move follows.
    if (setup.faults.includes('crash')) this.chains.addSide(only(playing(base.end, { do: 'crash' })))
  }

  /** Tries a few objects of the kind, and gives the outcome in which the operator got furthest. */
  private *bringToRest(base: Outcome, generator: ObjectGenerator): Jobs<Outcome> {
    const subject = this.subjectIn(base.end, generator)
    if (!allows(generator, 'create') || base.trial.users.find(subject.target)) return base
    const first = yield* this.attempt(base, subject, 'typical')
    const others = this.otherAttempts(base, subject, first)
    if (!first.isHealthy || first.outcome.variety < 2 || !first.outcome.end) return yield* others
    this.chains.addSide(this.throughIfBetter(others, first.outcome, subject))
    return first.outcome
  }

  private *attempt(base: Outcome, { generator, address, target }: Subject, style?: Pools['style']): Jobs<Attempt> {
    const move = createMove(base.trial, generator, address, this.pools(base.trial, generator.shape && style))
    const outcome = yield* this.supply(yield playing(base.end, move))
    const object = outcome.trial.users.find(target)
    const isHealthy = object !== undefined && troubleOf(outcome.trial.runner, object, target.cluster) === undefined
    return { outcome, move, isHealthy }
  }

  /** Gives the best outcome of all attempts. If one object is healthy and another is not, the second is corrected. */
  private *otherAttempts(base: Outcome, subject: Subject, first: Attempt): Jobs<Outcome> {
    const all = [first, yield* this.attempt(base, subject, 'minimal'), yield* this.attempt(base, subject)]
    const [best = first] = all.toSorted(
      (one, other) => Number(other.isHealthy) - Number(one.isHealthy) || other.outcome.variety - one.outcome.variety,
    )
    const bad = all.find(({ isHealthy }) => !isHealthy)
    if (best.isHealthy && bad && allows(subject.generator, 'edit') && 'fields' in bad.move && 'fields' in best.move) {
      const fields = mergePatchBetween(bad.move.fields ?? {}, best.move.fields ?? {})
      yield playing(bad.outcome.end, { do: 'edit', ...subject.target, fields })
    }
    return best.outcome.end ? best.outcome : base
  }

  private *throughIfBetter(attempts: Jobs<Outcome>, first: Outcome, { generator }: Subject): Jobs {
    const best = yield* attempts
    if (best !== first) yield* this.throughKind(best, generator)
  }

  /** Creates the objects that the operator looks for in vain, for as long as that gets it further. */
  private *supply(first: Outcome): Jobs<Outcome> {
    let reached = first
    for (let round = 0; round < SUPPLY_ROUNDS && reached.end; round++) {
      const { trial, end, variety } = reached
      const moves = missingObjects(trial).map(([generator, address]) =>
        createMove(trial, generator, address, this.pools(trial, 'typical')),
      )
      const next = moves.length > 0 ? yield playing(end, ...moves.slice(0, 3)) : undefined
      if (!next?.variety) break
      reached = { ...next, variety: variety + next.variety }
    }
    return reached
  }

  private *throughKind(start: Outcome, generator: ObjectGenerator): Jobs {
    const subject = this.subjectIn(start.end, generator)
    const exists = objectsFor(generator, (start.end?.environment ?? this.setup.start).fork()).length > 0
    if (!exists && !allows(generator, 'create')) return
    const base = exists
      ? start
      : yield playing(
          start.end,
          createMove(start.trial, generator, subject.address, this.pools(start.trial, 'typical')),
        )
    if (base.end === undefined) return
    if (allows(generator, 'edit')) this.chains.add(this.throughFields(base.trial, base.end, subject))
    if (allows(generator, 'delete')) this.chains.add(this.throughDeletion(base.end, subject))
    if (allows(generator, 'create')) this.chains.addSide(this.throughSiblings(base.trial, base.end, subject))
  }

  private *throughFields(trial: Trial, from: Checkpoint, subject: Subject): Jobs {
    const { generator, address, target } = subject
    const object = findTarget(this.setup, from.environment.fork(), target)
    if (object === undefined) return
    if (isSecret(object)) {
      yield playing(from, { do: 'edit', ...target, seed: this.random.between(1, 999) })
      return
    }
    const present = trial.users.writtenOf(target, object)
    const idOf = ({ name }: FieldChange): string => `${target.object} ${name}`
    const changes = fieldChanges(generator, address, present, this.pools(trial)).filter(
      (change) => !this.changesMade.has(idOf(change)),
    )
    // All are claimed now, or a chain that branches off below would make them first, from a less typical state.
    for (const change of changes) this.changesMade.add(idOf(change))
    // A number that has fallen has also risen, on its way back.
    let risen = ''
    for (const change of changes) {
      const jobs = this.changeAndBack(from, subject, present, change)
      if (!isValidChange(generator, present, change)) this.changesMade.delete(idOf(change))
      else if (change.name.endsWith(' far') || change.name === risen) this.chains.addSide(jobs)
      else {
        risen = change.name.replace(/ falls$/, ' rises')
        yield* jobs
      }
    }
  }

  private *changeAndBack(from: Checkpoint, subject: Subject, present: JsonObject, { name, fields }: FieldChange): Jobs {
    const edit = (before: JsonObject, after: JsonObject): Move => ({
      do: 'edit',
      ...subject.target,
      fields: mergePatchBetween(before, after),
    })
    const changed = yield playing(from, edit(present, fields))
    if (
      changed.end === undefined ||
      !changed.trial.played.some(({ write }, index) => write && index >= from.lengths.played)
    )
      return
    const back = only(playing(changed.end, edit(fields, present)))
    // One text in place of another is the same sort of change in both directions.
    if (name.endsWith(' changes')) this.chains.addSide(back)
    else if (isValidChange(subject.generator, fields, { name, fields: present })) yield* back
    // A change that turned a feature on may have brought fields of its own, or have given others a meaning.
    if (changed.isNew && !/falls|rises/.test(name))
      this.chains.add(this.throughFields(changed.trial, changed.end, subject))
  }

  private *throughDeletion(from: Checkpoint, { generator, address, target }: Subject): Jobs {
    const has = (fault: Fault): boolean => this.setup.faults.includes(fault)
    if (generator.of.kind === 'Namespace' && !has('namespaceDelete')) return
    if (has('foregroundDelete'))
      this.chains.addSide(only(playing(from, { do: 'delete', ...target, propagation: 'Foreground' })))
    if (has('namespaceDelete') && address.namespace && !isSystemNamespace(address.namespace)) {
      const namespace = targetOf(this.setup, NAMESPACE, { name: address.namespace }, generator.cluster)
      this.chains.addSide(only(playing(from, { do: 'delete', ...namespace })))
    }
    const deleted = yield playing(from, { do: 'delete', ...target })
    if (has('recreate') && deleted.end) yield playing(deleted.end, { do: 'recreate', ...target })
  }

  private *throughSiblings(trial: Trial, from: Checkpoint, subject: Subject): Jobs {
    const { setup } = this
    const { generator, address } = subject
    const isNamespace = generator.of.kind === 'Namespace'
    const names = generator.names ?? (isNamespace ? setup.pools.namespaces : setup.pools.names)
    const namespaces = generator.namespaced ? (generator.namespaces ?? setup.pools.namespaces) : []
    const siblings = [
      ...[...new Set([names[1], names.at(-1)])].map((name) => ({ ...address, name: name ?? address.name })),
      ...namespaces.slice(1, 2).map((namespace) => ({ ...address, namespace })),
    ].filter(({ namespace, name }) => name !== address.name || namespace !== address.namespace)
    for (const [index, sibling] of siblings.entries()) {
      const creation = createMove(trial, generator, sibling, this.pools(trial, 'typical'))
      const both = yield playing(from, creation)
      if (index > 0 || !both.end || isNamespace) continue
      // Whatever the two share must outlive the first.
      if (allows(generator, 'delete')) yield playing(both.end, { do: 'delete', ...subject.target })
      // Names that are made from an object's name and its texts must not clash.
      for (const edit of this.textEdits(trial, from, subject)) yield playing(from, edit, creation)
    }
  }

  private textEdits(trial: Trial, from: Checkpoint, { generator, address, target }: Subject): Move[] {
    const object = findTarget(this.setup, from.environment.fork(), target)
    if (!object || isSecret(object) || !allows(generator, 'edit')) return []
    const present = trial.users.writtenOf(target, object)
    return fieldChanges(generator, address, present, this.pools(trial))
      .filter((change) => change.name.endsWith(' changes') && isValidChange(generator, present, change))
      .slice(0, TEXTS_BESIDE_SIBLING)
      .map(({ fields }) => ({ do: 'edit', ...target, fields: mergePatchBetween(present, fields) }))
  }

  private *throughActions(from: Checkpoint): Jobs {
    const { suite } = this.setup
    const names = Object.keys(suite.actions ?? {})
    for (const name of names) {
      const first = yield playing(from, actionMove(suite, name, this.random))
      if (!first.isNew || first.end === undefined) continue
      for (const next of this.random.shuffled(names).slice(0, 4))
        yield playing(first.end, actionMove(suite, next, this.random))
    }
  }
}
