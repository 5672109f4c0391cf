import type { Plan } from '../../adapters/plan/index.js'
import { toYaml, toYamlStream } from '../../core/yaml/print.js'
import { planAsText } from './text.js'

function* jsonList(name: string, items: readonly unknown[]): Generator<string> {
  yield `  "${name}": [`
  for (const [at, item] of items.entries()) {
    yield `${at > 0 ? ',' : ''}\n    ${JSON.stringify(item, null, 2).replaceAll('\n', '\n    ')}`
  }
  yield items.length > 0 ? '\n  ]' : ']'
}

function* json({ settled, timeline, objects }: Plan): Generator<string> {
  const steps = timeline
    .filter((entry) => entry.type === 'step')
    .map(({ at, controller, key, results }) => ({
      at: new Date(at).toISOString().replace('.000Z', 'Z'),
      controller,
      key,
      effects: results.map(({ effect }) => effect),
    }))
  yield `{\n  "settled": ${settled},\n`
  yield* jsonList('steps', steps)
  yield ',\n'
  yield* jsonList('objects', objects)
  yield '\n}\n'
}

function* yaml({ objects }: Plan): Generator<string> {
  if (objects.length === 0) yield toYaml({ apiVersion: 'v1', kind: 'List', items: [] })
  for (const object of objects) yield toYamlStream([object])
}

/** Colour is for a terminal only, whatever the environment says of CI. */
const text = (plan: Plan): Iterable<string> =>
  planAsText(plan, process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb')

export const FORMATS = { text, json, yaml }
