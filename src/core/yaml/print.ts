import { DEFAULT_SCALAR_STYLE_RULES, dump, SCALAR_STYLE, type ScalarStyleRule } from 'js-yaml'
import type { Json } from '../../effects/json.js'

/** kubectl reads more spellings as numbers than either version of YAML does, such as `0X1F` and `1_e3`. */
const NUMBER_LIKE = /^(?=[-+.\d])[-+_]*(0_*[box][-+\da-f_]+|[\d._]+(e[-+\d_]+)?)$/i

const quoteNumberLike: ScalarStyleRule = (layout) => {
  const { tag, value } = layout.node
  if (layout.style === SCALAR_STYLE.PLAIN && tag.endsWith(':str') && NUMBER_LIKE.test(value)) {
    layout.style = SCALAR_STYLE.DOUBLE_QUOTED
  }
}

const scalarStyleRules = [quoteNumberLike, ...Object.values(DEFAULT_SCALAR_STYLE_RULES)]

/** One YAML document that kubectl reads back as the same value. */
export const toYaml = (value: Json): string =>
  dump(value, {
    noRefs: true,
    lineWidth: -1,
    seqNoIndent: true,
    quoteStyle: 'double',
    skipInvalid: true,
    scalarStyleRules,
  })

export const toYamlStream = (values: readonly Json[]): string => values.map((value) => `---\n${toYaml(value)}`).join('')
