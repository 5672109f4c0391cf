/** Runs today's code on the engine's own view, filled from a recording, and then checks each thing that it asked. */

import * as E from 'fp-ts/lib/Either.js'
import type { Derived, Width } from '../../core/definitions/declarations.js'
import type { Loader } from '../../core/definitions/loader.js'
import type { View } from '../../core/definitions/view.js'
import type { CacheLimits } from '../../core/engine/limits.js'
import { Cache } from '../../core/engine/observe/cache.js'
import { Cell } from '../../core/engine/observe/cell.js'
import { derive, stateOf } from '../../core/engine/observe/derivations.js'
import { type Load, Loads, loadId } from '../../core/engine/observe/loads.js'
import type { DerivedState, World } from '../../core/engine/observe/observation.js'
import { type Observed, Observer } from '../../core/engine/observe/observer.js'
import type { ReadRecord } from '../../core/engine/observe/reads.js'
import type { Source } from '../../core/engine/observe/source.js'
import type { Question, Trace, WatchTrace } from '../../core/engine/observe/trace.js'
import { defaultSettings } from '../../core/engine/protocol.js'
import type { Declarer } from '../../core/engine/rules.js'
import { Runtime } from '../../core/engine/runtime/runtime.js'
import type { Kind } from '../../core/kinds/kind.js'
import { getOrAdd } from '../../core/maps.js'
import { formatSelector } from '../../core/selectors.js'
import { type Connection, inCluster, qualifiedName } from '../../effects/reference.js'
import { firstEvent, isCertain, watchesFor } from './coverage.js'
import type { RecordedDerivation, RecordedLoad, RecordedReads, RecordedWatch } from './types.js'

class RecordedCache extends Cache {
  constructor(
    runtime: Runtime,
    private readonly recorded: readonly RecordedWatch[],
  ) {
    super(runtime)
  }

  override open(kind: Kind, connection: Connection | undefined, width: Width): Source {
    const source = super.open(kind, connection, width)
    const event = source.isLoading && firstEvent(source.scope, watchesFor(source, this.recorded))
    if (event) source.receive(event)
    return source
  }
}

class RecordedLoads extends Loads {
  private readonly recorded: ReadonlyMap<string, RecordedLoad>

  constructor(runtime: Runtime, recorded: readonly RecordedLoad[]) {
    super(runtime, [])
    this.recorded = new Map(recorded.map((load) => [loadId(load.loader, load.key), load]))
  }

  override open(loader: Loader, key: unknown, mayStart: boolean): Load | undefined {
    const load = super.open(loader, key, mayStart)
    const known = load?.cell.isLoading && this.recorded.get(loadId(loader.name, load.key))
    if (known) load.settle(known.failure ? E.left(known.failure) : E.right(known.value ?? null))
    return load
  }
}

function describeQuestion({ scope, connection }: WatchTrace, { namespace, name, selector, index }: Question): string {
  const which = [
    name !== undefined && qualifiedName({ namespace, name }),
    name === undefined && namespace && `in namespace ${namespace}`,
    selector && `with labels ${formatSelector(selector)}`,
    index && `by index ${index[0]}`,
  ].filter(Boolean)
  return `${[scope.kind, ...which].join(' ')}${inCluster(connection)}`
}

function firstUnrecorded({ watches, loads }: Trace, recorded: readonly RecordedWatch[]): string | undefined {
  for (const watch of watches.values()) {
    if (watch.state.type === 'loading') return describeQuestion(watch, {})
    const known = watchesFor(watch, recorded)
    const unsure = watch.answers.find((asked) => !isCertain(watch.scope, asked, known))
    if (unsure) return describeQuestion(watch, unsure)
  }
  const load = loads.find(({ answer }) => answer === undefined)
  return load && `an entry of ${load.loader}`
}

/** With `lacks`, the rest means nothing: it names a read to which the recording has no certain answer. */
export type Rerun<Value> = {
  readonly observed: Observed<Value>
  readonly reads: readonly ReadRecord[]
  readonly sensitive: boolean
  readonly lacks?: string
}

export function rerun<Value>(
  declarer: Declarer,
  recorded: RecordedReads,
  limits: CacheLimits | undefined,
  decide: (view: View, reads: readonly ReadRecord[]) => Value,
): Rerun<Value> {
  const { watches = [], loads = [], derived = [], distrusted = [] } = recorded
  const runtime = new Runtime({ ...defaultSettings, limits, traces: true }, () => 0)
  let derivedLacks: string | undefined
  const world: World = {
    runtime,
    cache: new RecordedCache(runtime, watches),
    loads: new RecordedLoads(runtime, loads),
    writtenKinds: [],
    tainted: new Set(),
    derived(definition) {
      const { name } = definition
      // One that was not read then may still follow from what was.
      const inputs = derived.find((each) => each.name === name) ?? { name, reads: recorded, previous: 'unknown' }
      const state = rederive(definition, inputs, limits)
      derivedLacks ??= state.lacks
      return state
    },
  }
  const doubts = new Map(distrusted.map(({ kind, ...failure }) => [kind, { ...failure, safeMessage: failure.message }]))
  const [observed, { trace, reads, sensitive }] = new Observer(world, declarer, { wake() {} }).run(decide, doubts)
  return { observed, reads, sensitive, lacks: (trace && firstUnrecorded(trace, watches)) ?? derivedLacks }
}

type Rederived = DerivedState & { readonly lacks?: string }

const rederived = new WeakMap<Derived, WeakMap<RecordedDerivation, Rederived>>()

/** Oldest first, each from the one before, and each once for all the runs that read it. */
function rederive(definition: Derived, inputs: RecordedDerivation, limits: CacheLimits | undefined): Rederived {
  const known = getOrAdd(rederived, definition, () => new WeakMap<RecordedDerivation, Rederived>())
  const once = (each: RecordedDerivation): Rederived => {
    const before = typeof each.previous === 'object' ? known.get(each.previous) : each.previous
    const state = known.get(each) ?? computeAgain(definition, each.reads, before, limits)
    known.set(each, state)
    return state
  }
  const earlier: RecordedDerivation[] = []
  for (let each = inputs.previous; typeof each === 'object' && !known.has(each); each = each.previous)
    earlier.push(each)
  for (const each of earlier.reverse()) once(each)
  return once(inputs)
}

function computeAgain(
  definition: Derived,
  recorded: RecordedReads,
  before: Rederived | 'unknown' | undefined,
  limits: CacheLimits | undefined,
): Rederived {
  const cell = new Cell()
  cell.value = before === 'unknown' ? undefined : before?.cell.value
  const unknown = before === 'unknown' ? `the previous value of ${definition.name}` : before?.lacks
  let lacksPrevious: string | undefined
  const { observed, reads, sensitive, lacks } = rerun(definition, recorded, limits, (view) =>
    derive(definition, view, () => {
      lacksPrevious = unknown
      return cell.value
    }),
  )
  cell.set(stateOf(observed), { type: 'resync' })
  return { cell, reads, sensitive, lacks: lacks ?? lacksPrevious }
}
