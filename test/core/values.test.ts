import fc from 'fast-check'
import * as E from 'fp-ts/lib/Either.js'
import * as t from 'io-ts'
import {
  Duration,
  decodeWith,
  describeFieldErrors,
  formatDuration,
  formatSelector,
  HOUR,
  Integer,
  MINUTE,
  matchesSelector,
  parseDuration,
  parseSelector,
  parseTime,
  selectorProblems,
  withDefault,
  withSchema,
} from 'kube-reckon'
import { describe, expect, test } from 'vitest'

describe('durations', () => {
  test.each([
    ['0', 0],
    ['-0s', 0],
    ['+5s', 5000],
    ['1h30m', 90 * MINUTE],
    ['1.5h', 90 * MINUTE],
    ['.1h', 6 * MINUTE],
    ['5.m', 5 * MINUTE],
    ['-2m', -2 * MINUTE],
    ['1500us', 1.5],
    ['1µs', 0.001],
    ['1ns', 0.000001],
  ])('%s is %d ms', (text, milliseconds) => expect(parseDuration(text)).toBe(milliseconds))

  test.each(['', '5', '1d', '1h ', ' 1h', '1h30', 'h', '.s', '1e3s', '--1s', '1H', '3000000h'])(
    '"%s" is refused',
    (text) => expect(parseDuration(text)).toBeUndefined(),
  )

  test('are printed as Go prints them', () => {
    expect([744 * HOUR, 90 * MINUTE, 45 * MINUTE, 10_000, 1500, 100, 0.5, 0, -MINUTE].map(formatDuration)).toEqual([
      '744h0m0s',
      '1h30m0s',
      '45m0s',
      '10s',
      '1.5s',
      '100ms',
      '500µs',
      '0s',
      '-1m0s',
    ])
  })

  test('survive printing and reading', () => {
    fc.assert(
      fc.property(fc.integer({ min: -1e12, max: 1e12 }), (time) => parseDuration(formatDuration(time)) === time),
    )
  })
})

describe('times', () => {
  test.each([
    '2027-03-01T09:05:00Z',
    '2027-03-01t09:05:00z',
    '2027-03-01 09:05:00Z',
    '2027-03-01T09:05Z',
    '2027-03-01T09:05:00.000000Z',
    '2027-03-01T10:05:00+01:00',
    '2027-03-01T04:05:00-0500',
    '2027-03-01 09:05:00 UTC',
  ])('%s is one instant', (text) => expect(parseTime(text)).toBe(Date.UTC(2027, 2, 1, 9, 5)))

  test.each(['2027-03-01T09:05:00', '01/03/2027', '2027-02-30', '2027-13-01', '2027-03-01T25:00:00Z', ''])(
    '"%s" is refused',
    (text) => expect(parseTime(text)).toBeUndefined(),
  )
})

describe('label selectors', () => {
  test.each([
    ['', true],
    ['tier=web', true],
    ['tier==web, env', true],
    ['tier!=web', false],
    ['zone!=north', true],
    ['env in (dev, test)', true],
    ['env notin (dev),tier', false],
    ['!env', false],
    ['constructor', false],
  ])('"%s" gives %s', (text, matches) => {
    const selector = parseSelector(text).right
    expect(matchesSelector(selector, { tier: 'web', env: 'dev' })).toBe(matches)
    expect(matchesSelector(parseSelector(formatSelector(selector)).right, { tier: 'web', env: 'dev' })).toBe(matches)
  })

  test.each(['a b', 'a=b=c', 'a,', 'a in (b', '-a', 'a=b c'])('"%s" is refused', (text) =>
    expect(E.isLeft(parseSelector(text))).toBe(true),
  )

  test('a malformed requirement is named, and matches nothing', () => {
    const selector = {
      matchExpressions: [
        { key: 'a', operator: 'Has' },
        { key: 'b', operator: 'In' },
        { key: 'c', operator: 'Exists', values: ['x'] },
      ],
    }
    expect(selectorProblems(selector)).toEqual([
      'operator "Has" on "a" is not In, NotIn, Exists or DoesNotExist',
      'operator In on "b" needs at least one value',
      'operator Exists on "c" takes no values',
    ])
    expect(matchesSelector(selector, { a: '', b: '', c: '' })).toBe(false)
  })
})

describe('decode errors', () => {
  const Rule = t.intersection([
    t.type({ mode: t.keyof({ Fast: null, Slow: null }), size: withDefault(Integer, 1) }),
    t.partial({
      every: Duration,
      names: withSchema(t.union([t.array(t.string), t.null]), {}),
      tags: t.record(t.string, t.string),
    }),
  ])
  const messageFor = (rule) => describeFieldErrors(decodeWith(t.type({ rules: t.array(Rule) }), { rules: [rule] }).left)

  test.each([
    [{}, 'rules[0].mode is missing'],
    [{ mode: 'hunter2' }, 'rules[0].mode is not "Fast" or "Slow"'],
    [{ mode: 'Fast', size: 1.5 }, 'rules[0].size is not a whole number'],
    [
      { mode: 'Fast', every: 'hunter2' },
      'rules[0].every is not a duration such as "90s" or "1h30m" (the largest unit is h)',
    ],
    [{ mode: 'Fast', names: 'hunter2' }, 'rules[0].names is not a list or null'],
    [{ mode: 'Fast', names: ['a', 2] }, 'rules[0].names[1] is not a string'],
    [{ mode: 'Fast', tags: { 'a.b/c': 2 } }, 'rules[0].tags["a.b/c"] is not a string'],
    ['hunter2', 'rules[0] is not an object'],
  ])('name the field and never the value: %j', (rule, message) => expect(messageFor(rule)).toBe(message))
})
