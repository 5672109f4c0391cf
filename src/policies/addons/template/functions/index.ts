import { refuse, TemplateError } from '../error.js'
import { BYTES_PER_ITEM, checkSize } from '../limits.js'
import { isList, type Value, weigh } from '../values.js'
import { builtins } from './builtins.js'
import { collections } from './collections.js'
import { durations } from './durations.js'
import { encodings } from './encodings.js'
import { keys } from './keys.js'
import { numbers } from './numbers.js'
import { passwords } from './passwords.js'
import { patterns } from './patterns.js'
import { resources } from './resources.js'
import type { Context } from './signature.js'
import { strings } from './strings.js'
import { urls } from './urls.js'
import { versions } from './versions.js'
import { words } from './words.js'

const namesIn = (text: string) => text.split(/\s+/)

const PURE = new Map(
  [
    builtins,
    collections,
    durations,
    encodings,
    keys,
    numbers,
    passwords,
    patterns,
    resources,
    strings,
    urls,
    versions,
    words,
  ].flatMap((group) => Object.entries(group)),
)

/** Sprig has these twice. In a template both fail in the same way. */
const MUST = namesIn(`Append Prepend First Last Rest Initial Reverse Uniq Without Has Compact Slice Chunk Merge
  MergeOverwrite DeepCopy ToJson ToPrettyJson ToRawJson RegexMatch RegexFind RegexFindAll RegexSplit RegexReplaceAll
  RegexReplaceAllLiteral`)
const ALIASES = new Map([
  ...MUST.map((name) => [`must${name}`, name.charAt(0).toLowerCase() + name.slice(1)] as const),
  ...Object.entries({ push: 'append', mustPush: 'append', biggest: 'max', trimall: 'trimAll', typeIsLike: 'typeIs' }),
  // Sveltos runs on Linux, where these are the same.
  ...Object.entries({ osBase: 'base', osClean: 'clean', osDir: 'dir', osExt: 'ext', osIsAbs: 'isAbs' }),
])

const IMPURE = new Map(
  Object.entries({
    'it depends on the clock or the time zone':
      'now ago date dateInZone date_in_zone htmlDate htmlDateInZone toDate mustToDate',
    'its argument is a time, which only the clock or the time zone can give':
      'dateModify date_modify mustDateModify must_date_modify unixEpoch',
    'it is random':
      'randAlpha randAlphaNum randAscii randNumeric randBytes randInt shuffle uuidv4 bcrypt htpasswd encryptAES',
    'it makes new keys or certificates':
      'genPrivateKey genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey',
    "it reads the operator's environment": 'env expandenv',
    'it uses the network': 'getHostByName',
  }).flatMap(([reason, names]) => namesIn(names).map((name) => [name, reason] as const)),
)

/** These do not look inside lists and maps, so they are cheap however large those are. */
const SHALLOW = new Set(
  namesIn(`and or not eq ne len index list tuple first last get set unset hasKey dig default empty coalesce all any
  ternary kindOf kindIs typeOf typeIs`),
)

/** These take much longer per byte than copying it does. */
const COSTLY = new Set(
  namesIn(
    'toYaml toToml copy setField removeField addf subf mulf divf semverCompare snakecase kebabcase camelcase urlParse urlJoin',
  ),
)
const COSTLY_FACTOR = 8

/** These look for their first argument in their last, which at worst compares each character of one with each of the other. */
const SEARCHING = new Set(namesIn('contains replace split splitn splitList'))
const COMPARISONS_PER_STEP = 4096

export const isFunction = (name: string): boolean => PURE.has(name) || ALIASES.has(name) || IMPURE.has(name)

const lengthOf = (value: Value) => (typeof value === 'string' ? value.length : 0)

function callWithinLimits(name: string, values: readonly Value[], context: Context): Value {
  const call =
    PURE.get(name) ?? refuse(`not available, since ${IMPURE.get(name)}. A template must give the same text each time`)
  const factor = COSTLY.has(name) ? COSTLY_FACTOR : 1
  let given = 0
  for (const value of values) {
    given += SHALLOW.has(name) ? lengthOf(value) : weigh(value)
    checkSize(given, 'the input')
  }
  context.budget.spendOnBytes(given * factor)
  if (SEARCHING.has(name)) {
    context.budget.spend((lengthOf(values[0] ?? null) * lengthOf(values.at(-1) ?? null)) / COMPARISONS_PER_STEP)
  }
  const result = call(values, context)
  const made = isList(result) && !SHALLOW.has(name) ? result.length * BYTES_PER_ITEM : lengthOf(result)
  checkSize(made)
  context.budget.spendOnBytes(made * factor)
  return result
}

export function callFunction(name: string, values: readonly Value[], context: Context): Value {
  context.budget.spend(1)
  try {
    return callWithinLimits(ALIASES.get(name) ?? name, values, context)
  } catch (error) {
    throw error instanceof TemplateError ? new TemplateError(`${name}: ${error.message}`) : error
  }
}
