/** Backup tools drop `status`, and with it the only record of a sleeping workload's size. So an annotation has a copy. */
import * as t from 'io-ts'
import { type Effect, type KubeObject, parseJson, patch } from '../../entry/index.js'

const SIZES = 'kube-reckon/sizes'

/** The server allows 256 KiB for all annotations together. This is enough for over a thousand targets. */
const LONGEST = 64 * 2 ** 10

const Sizes = t.array(t.tuple([t.string, t.string, t.string, t.number]))

type Size = {
  readonly group?: string
  readonly resource?: string
  readonly name?: string
  readonly previousScale: number
}

export function copySizes(idler: KubeObject, records: readonly Size[]): Effect {
  const text = JSON.stringify(
    records.map(({ group = '', resource = '', name = '', previousScale }) => [group, resource, name, previousScale]),
  )
  return patch(idler, ({ metadata }) => {
    if (records.length === 0 || text.length > LONGEST) delete metadata.annotations?.[SIZES]
    else metadata.annotations = { ...metadata.annotations, [SIZES]: text }
  })
}

const copies = new WeakMap<KubeObject, readonly Size[]>()

/** Each version of an Idler is parsed once, since every target asks for its record. */
export function copiedSizesOf(idler: KubeObject): readonly Size[] {
  const known = copies.get(idler)
  if (known) return known
  const parsed = parseJson(idler.metadata.annotations?.[SIZES] ?? '[]')
  const sizes = (Sizes.is(parsed) ? parsed : []).map(([group, resource, name, previousScale]) => ({
    group,
    resource,
    name,
    previousScale,
  }))
  copies.set(idler, sizes)
  return sizes
}
