import { aDefinition } from './support.js'

const upTo = (count: number) => Array.from({ length: count }, (_, at) => at)

const numbers = (maxItems: number) => ({ type: 'array', maxItems, items: { type: 'integer' } })

/** Its spec has a list of numbers `l` and a text `t`. The bounds keep the server's estimate of the cost low enough. */
export const costlyDefinition = (rules: object[], maxItems = 650) =>
  aDefinition({
    type: 'object',
    properties: { l: numbers(maxItems), t: { type: 'string', maxLength: 100 } },
    'x-kubernetes-validations': rules,
  })

export const costlySpec = (count: number) => ({ l: upTo(count), t: 'a'.repeat(100) })

export const forEachPair = (test: string) => `self.l.all(x, self.l.all(y, ${test}))`

const PAIRS = forEachPair('x + y >= 0')

/** Rules, a length of `l` that just fits, one that just does not, and the end of the server's message. */
export const COSTLY = [
  [
    [{ rule: PAIRS }],
    370,
    385,
    `no further validation rules will be run due to call cost exceeds limit for rule: ${PAIRS}`,
  ],
  [[{ rule: forEachPair("self.t.matches('^[a-z]+$')"), message: 'letters' }], 186, 198, 'for rule: letters'],
  [[{ rule: forEachPair("self.t.startsWith('aa') && 1 in [1, 2]") }], 245, 265, '1 in [1, 2]))'],
  [[{ rule: 'self.l.all(x, self.l.exists_one(y, x == y))' }], 560, 595, 'x == y))'],
  [
    [{ rule: 'size(self.l) < 380', messageExpression: `${PAIRS} ? 'long' : 'odd'` }],
    370,
    385,
    `exceeds limit for messageExpression: "${PAIRS} ? 'long' : 'odd'"`,
  ],
  [
    Array(12).fill({ rule: forEachPair('self.t == self.t') }),
    215,
    228,
    'validation failed due to running out of cost budget, no further validation rules will be run',
  ],
]
