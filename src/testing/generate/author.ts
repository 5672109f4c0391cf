/** Makes a scenario up while it is played, so that each move finds something to act on. */
import * as E from 'fp-ts/lib/Either.js'
import { isTerminating } from '../../core/recipes/metadata.js'
import { isJsonObject, type JsonObject, toJson } from '../../effects/json.js'
import { isSecret, type RawObject } from '../../effects/reference.js'
import { mergePatchBetween, writtenFields } from '../differences.js'
import { canBefall } from '../play/faults.js'
import { aimId, objectName } from '../play/people.js'
import { Tally } from '../play/record.js'
import type { Request } from '../play/stage.js'
import type { Director, Moment, Trial } from '../play/trial.js'
import { type Aimed, type Fault, isPersonMove, type Move, REQUEST_FAULTS } from '../scenario.js'
import type { Setup } from '../setup.js'
import type { Place } from '../suite.js'
import { subjectOf } from '../world.js'
import { Dice } from './dice.js'
import type { Maker } from './makers.js'
import type { Pools } from './values.js'

type Choice = readonly [weight: number, make: () => Move | undefined]

/** How often each sort of request is cut in on before it is left to chance. */
const FAIR_SHARE = 60

const NAMESPACE = { apiVersion: 'v1', kind: 'Namespace' }

const inCluster = (cluster: string | undefined) => (cluster === undefined ? {} : { cluster })

/**
 * Each scenario has a temper of its own: a few of the faults, a few of the names, and its own liking for each move.
 * Bugs that need one thing to happen several times are rare in an even mix of everything.
 */
class Author {
  private readonly dice: Dice
  private faults: ReadonlySet<Fault>
  private readonly pools: Omit<Pools, 'now'>
  private readonly length: number
  /** How likely a move is to cut in before any one request. */
  private readonly haste: number
  private readonly likings = new Map<string, number>()
  /** What people last wrote of each object. */
  private readonly written = new Map<string, JsonObject>()

  constructor(
    private readonly setup: Setup,
    private readonly trial: Trial,
    private readonly cuts: Tally,
    seed: number,
  ) {
    const dice = new Dice(seed)
    const share = dice.pick([0.15, 0.3, 0.6, 1]) ?? 0
    const some = (pool: readonly string[], odds: number) => pool.filter((_name, at) => dice.chance(odds ** at))
    const most = setup.suite.moves ?? 14
    this.dice = dice
    this.faults = new Set(setup.faults.filter(() => dice.chance(Math.max(share, 1.5 / setup.faults.length))))
    this.pools = { dice, types: setup.types, names: some(setup.names, 0.55), namespaces: some(setup.namespaces, 0.3) }
    this.length = dice.between(Math.ceil(most / 3), most)
    this.haste = dice.pick([0.05, 0.2, 0.4]) ?? 0
  }

  next({ during, request }: Moment): Move | undefined {
    const { dice, trial } = this
    const last = trial.scenario.at(-1)
    const left = this.length - trial.scenario.length
    if (during === undefined) {
      if (left > 0) return this.sequel(last) ?? this.choose([...this.peoples(), ...this.idleFaults()])
      return left > -2 ? this.sequel(last) : undefined
    }
    // A scenario's last move of people's is as good a place for a fault as any.
    const cutIn = request && left >= 0 ? this.cutIn(request) : undefined
    const isHasty = left > 0 && last !== undefined && isPersonMove(last) && dice.chance(this.haste / 3)
    const move = cutIn ?? (isHasty ? this.choose(this.peoples()) : undefined)
    return move && { ...move, during }
  }

  /** Some moves do their worst only when another follows. */
  private sequel(last: Move | undefined): Move | undefined {
    const { dice, faults, trial } = this
    if (last === undefined) return undefined
    const isBlinding = last.do === 'downtime' || last.do === 'outage' || last.do === 'lag'
    if (isBlinding && dice.chance(last.during ? 0.7 : 0.2)) return this.wait()
    if (last.do === 'delete' && faults.has('recreate') && !trial.people.find(last) && dice.chance(0.7)) {
      return { do: 'recreate', object: last.object, ...inCluster(last.cluster) }
    }
    const isOverruling = last.do === 'recreate' || last.do === 'undo' || last.do === 'edit'
    return isOverruling && faults.has('staleRestart') && dice.chance(last.do === 'edit' ? 0.25 : 0.7)
      ? this.staleRestart(1)
      : undefined
  }

  /** Requests that are seldom sent would seldom meet a fault, so the check favours those that it has spared so far. */
  private cutIn(request: Request): Move | undefined {
    const { dice, cuts, setup } = this
    const { sender, type } = request.pending
    const effect = sender?.effect
    const place = `${sender?.controller} ${effect?.type ?? type} ${effect && ('target' in effect ? effect.target.kind : 'name' in effect && effect.name)}`
    const isSpared = cuts.countOf(place) < FAIR_SHARE && effect?.type !== 'emitEvent'
    if (!dice.chance(isSpared ? 0.5 : this.haste / 2)) return undefined
    cuts.add(place)
    const usual = this.faults
    if (isSpared) this.faults = new Set(setup.faults)
    const faults = this.requestFaults(request)
    this.faults = usual
    return this.choose(dice.chance(0.25) ? this.peoples() : faults)
  }

  private choose(choices: readonly Choice[]): Move | undefined {
    for (let attempt = 0; attempt < 10; attempt++) {
      const move = this.dice.weighted(choices)?.()
      if (move) return move
    }
    return undefined
  }

  private liking(name: string): number {
    const liking = this.likings.get(name) ?? this.dice.pick([0.3, 1, 1, 3]) ?? 1
    this.likings.set(name, liking)
    return liking
  }

  private fault(fault: Fault, weight: number, make: Choice[1]): Choice {
    return [this.faults.has(fault) ? weight : 0, make]
  }

  private requestFaults(request: Request): Choice[] {
    return [
      ...REQUEST_FAULTS.map((fault) => this.fault(fault, canBefall(fault, request) ? 1.5 : 0, () => ({ do: fault }))),
      this.fault('crash', 4, () => ({ do: 'crash' })),
      ...this.lastingFaults(),
    ]
  }

  private idleFaults(): Choice[] {
    const { faults } = this.trial
    return [
      this.fault('crash', 0.5, () => ({ do: 'crash' })),
      this.fault('missedVersions', faults.isBehind ? 3 : 0, () => ({ do: 'missedVersions' })),
      [faults.isBehind ? 1.5 : 0, () => ({ do: 'catchUp' })],
      [faults.areLasting ? 2 : 0, () => ({ do: 'recover' })],
      ...this.lastingFaults(),
    ]
  }

  private lastingFaults(): Choice[] {
    const { dice } = this
    const { stage, faults } = this.trial
    const kind = () => (dice.chance(0.8) ? { kind: dice.pick(stage.replicas[0]?.watchedKinds ?? []) } : {})
    const past = faults.snapshots.length - 1
    const weight = past === 0 ? 0.2 : faults.areLasting ? 0.7 : 2
    const lag = (): Move => ({ do: 'lag', ...kind() })
    return [
      this.fault('downtime', weight, () => ({ do: 'downtime' })),
      this.fault('overlap', weight, () => ({ do: 'overlap' })),
      this.fault('lag', 2 * weight, lag),
      this.fault('missedVersions', weight, lag),
      this.fault('clockDrift', weight / 2, () => ({ do: 'clockDrift' })),
      this.fault('outage', weight, () => ({
        do: 'outage',
        ...inCluster(dice.pick([...stage.universe.servers.keys()])),
      })),
      this.fault('staleRestart', weight, () => this.staleRestart(dice.between(1, Math.max(1, past)))),
    ]
  }

  /** Mostly of a kind that has changed since, or the snapshot would be no different. */
  private staleRestart(back: number): Move {
    const { stage, faults } = this.trial
    const since = faults.snapshots.at(-1 - back)?.length ?? 0
    const changes = stage.journal.history.slice(since).filter(({ by }) => by === 'person' || this.dice.chance(0.2))
    const change = this.dice.chance(0.85) ? this.dice.pick(changes) : undefined
    return { do: 'staleRestart', ...(change && { kind: subjectOf(change).kind }), back }
  }

  private peoples(): Choice[] {
    const { setup, dice, trial } = this
    const { people } = trial
    const actions = Object.entries(setup.suite.actions ?? {})
    const onObjects = (verb: 'create' | 'edit' | 'delete', weight: number, make: (maker: Maker) => Move | undefined) =>
      setup.makers
        .filter(({ verbs }) => verbs?.includes(verb) ?? true)
        .map((maker): Choice => [(weight * this.liking(verb)) / Math.sqrt(setup.makers.length), () => make(maker)])

    return [
      ...onObjects('create', trial.scenario.length <= setup.makers.length ? 12 : 4, (maker) => this.create(maker)),
      ...onObjects('edit', 4, (maker) => this.edit(maker)),
      ...onObjects('delete', 2, (maker) => this.delete(maker)),
      ...actions.map(
        ([name, action]): Choice => [
          (4 * this.liking(name)) / Math.sqrt(actions.length),
          () => ({ do: 'action', name, ...(typeof action === 'object' && { input: toJson(dice.draw(action.input)) }) }),
        ],
      ),
      [this.liking('wait'), () => this.wait()],
      this.fault('undo', people.undos.length > 0 ? 3 : 0, () => ({ do: 'undo' })),
      this.fault('namespaceDelete', 0.7, () => this.deleteNamespace()),
      this.fault('recreate', 3, () => {
        const gone = dice.pick([...people.deleted.values()].filter((aim) => !people.find(aim)))
        return gone && { do: 'recreate', object: gone.object, ...inCluster(gone.cluster) }
      }),
    ]
  }

  private wait(): Move | undefined {
    const duration = this.dice.pick(this.setup.waits)
    return duration === undefined ? undefined : { do: 'wait', for: duration }
  }

  private aim({ of, cluster }: Pick<Maker, 'cluster'> & { of: typeof NAMESPACE }, place: Place): Aimed {
    return { object: objectName(this.setup, of, place), ...inCluster(cluster) }
  }

  private fieldsFor(maker: Maker, { namespace, name }: Place): JsonObject {
    const names = this.dice.chance(0.7) ? this.pools.names : [...this.pools.names, ...this.setup.names.slice(0, 2)]
    return maker.make({ namespace, name }, { ...this.pools, names, now: this.trial.stage.universe.now })
  }

  private create(maker: Maker): Move | undefined {
    const { dice, pools } = this
    const name = dice.pick(maker.names ?? (maker.of.kind === 'Namespace' ? pools.namespaces : pools.names)) ?? ''
    const place = { namespace: maker.namespaced ? dice.pick(maker.namespaces ?? pools.namespaces) : undefined, name }
    const aim = this.aim(maker, place)
    if (this.trial.people.find(aim)) return undefined
    if (isSecret(maker.of)) return { do: 'create', ...aim, seed: dice.between(1, 999) }
    const fields = this.fieldsFor(maker, place)
    this.written.set(aimId(aim), fields)
    return { do: 'create', ...aim, fields }
  }

  private existing({ of: { apiVersion, kind }, cluster, names, namespaces }: Maker): RawObject | undefined {
    const reply = this.trial.stage.universe.server(cluster).request({ verb: 'list', scope: { apiVersion, kind } })
    const isFairGame = ({ metadata: { name, namespace } }: RawObject): boolean =>
      (names?.includes(name) ?? (kind !== 'Namespace' || !isSystem(name))) &&
      (namespaces?.includes(namespace ?? '') ?? true)
    const objects = E.isRight(reply) ? (reply.right.body.items as RawObject[]) : []
    return this.dice.pick(objects.filter(isFairGame))
  }

  private edit(maker: Maker): Move | undefined {
    const object = this.existing(maker)
    if (object === undefined) return undefined
    const aim = this.aim(maker, object.metadata)
    if (isSecret(maker.of)) return { do: 'edit', ...aim, seed: this.dice.between(1, 999) }
    const wanted = this.fieldsFor(maker, object.metadata)
    // Of what others made, people take away only what a codec of the suite's says is optional.
    const isCustom = maker.of.definition !== undefined && !maker.of.definition.external
    const { metadata, ...present } = writtenFields(object)
    const before = this.written.get(aimId(aim)) ?? (isCustom ? present : {})
    const whole = mergePatchBetween(before, wanted)
    this.written.set(aimId(aim), wanted)
    const fields = maker.fields || this.dice.chance(0.4) ? whole : this.partOf(whole, 2)
    return Object.keys(fields).length > 0 ? { do: 'edit', ...aim, fields } : undefined
  }

  private partOf(patch: JsonObject, depth: number): JsonObject {
    const entry = this.dice.weighted(
      Object.entries(patch).map((entry) => [entry[0] === 'metadata' ? 1 : 3, entry] as const),
    )
    if (entry === undefined) return {}
    const [field, value] = entry
    return { [field]: depth > 1 && isJsonObject(value) ? this.partOf(value, depth - 1) : value }
  }

  private delete(maker: Maker): Move | undefined {
    const object = this.existing(maker)
    if (!object || isTerminating(object)) return undefined
    if (object.kind === 'Namespace' && !this.faults.has('namespaceDelete')) return undefined
    const isForeground = this.faults.has('foregroundDelete') && this.dice.chance(0.6)
    return { do: 'delete', ...this.aim(maker, object.metadata), ...(isForeground && { propagation: 'Foreground' }) }
  }

  /** Only one that holds something which people may delete. */
  private deleteNamespace(): Move | undefined {
    const maker = this.dice.pick(this.setup.makers.filter(({ verbs }) => verbs?.includes('delete') ?? true))
    const name = maker && this.existing(maker)?.metadata.namespace
    return name && !isSystem(name) ? { do: 'delete', ...this.aim({ ...maker, of: NAMESPACE }, { name }) } : undefined
  }
}

const isSystem = (namespace: string): boolean => namespace === 'default' || namespace.startsWith('kube-')

/** Gives one director after another. Each learns from those before it where faults have been scarce. */
export function* improvisations(setup: Setup, seed: number): Generator<Director, never> {
  const dice = new Dice(seed)
  const cuts = new Tally()
  for (;;) {
    let author: Author | undefined
    yield (trial, moment) => {
      author ??= new Author(setup, trial, cuts, dice.seed())
      return author.next(moment)
    }
  }
}
