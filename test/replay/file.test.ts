import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { ConfigMap } from 'kube-reckon'
import { simulate } from 'kube-reckon/simulator'
import { describe, expect, test } from 'vitest'
import { Recorder } from '../../src/adapters/recording/recorder.js'
import { at, configMap, widget, widgets } from '../engine/support.js'
import parcels from './fixtures/operator.js'
import { newFile, record, runsIn, verdicts, writeSteps } from './support.js'

const FIXTURE = 'test/replay/fixtures/version-1.jsonl'
const fixture = readFileSync(FIXTURE, 'utf8')
const lines = fixture.trimEnd().split('\n')

function fileWith(text) {
  const file = newFile()
  writeFileSync(file, text)
  return file
}

test('a recording of version 1 opens and replays', async () => {
  expect(await verdicts(parcels, FIXTURE)).toEqual([...Array(6).fill('same'), ...Array(3).fill('redacted')])
})

describe('a file', () => {
  test.each([
    ['CRLF', fixture.replaceAll('\n', '\r\n')],
    ['a byte order mark', `\uFEFF${fixture}`],
    ['no last newline', fixture.trimEnd()],
  ])('with %s means the same', async (_name, text) => {
    expect(await runsIn(fileWith(text))).toEqual(await runsIn(FIXTURE))
  })

  test('cut off anywhere gives the runs before the cut, and a warning', async () => {
    const [all, file] = [await runsIn(FIXTURE), newFile()]
    for (let length = 3; length < fixture.length; length += 211) {
      const kept = fixture.slice(0, length).split('\n')
      const isCut = kept.at(-1) !== '' && !lines.includes(kept.at(-1))
      const warnings = []
      writeFileSync(file, kept.join('\n'))
      const runs = await runsIn(file, (message) => warnings.push(message))
      expect(runs).toEqual(all.filter(({ line }) => lines[line - 1] === kept[line - 1]))
      expect(warnings).toEqual(isCut ? [`${file}:${kept.length}: the line is cut off, and is left out.`] : [])
    }
  })

  test('cut off by a crash still opens after the next process has appended to it', async () => {
    const operator = widgets(() => [])
    const file = await record(operator, [widget('a')], { file: fileWith(fixture.slice(0, -20)) })
    expect((await verdicts(operator, file)).slice(-2)).toEqual(['redacted', 'same'])
  })

  test.each([
    ['half a line in the middle', lines.with(2, lines[2].slice(0, 30)), /:3: the line is damaged: it is not JSON/],
    ['a stray line', lines.with(2, 'hello'), /:3: the line is damaged: it is not JSON/],
    ['an unknown type of line', lines.with(2, '{"type":"constructor"}'), /:3: the line is damaged: type is not one of/],
    ['a missing field', lines.with(2, '{"type":"object","id":2}'), /:3: the line is damaged: object is missing/],
    ['a lost line', lines.with(1, ''), /:\d+: the line refers to id 1, which no line before it has/],
    ['a newer version', lines.with(0, lines[0].replace('"version":1', '"version":2')), /:1: .* version 2.* Upgrade/],
    ['CR alone between lines', [lines.join('\r')], /:1: lines end in CR alone/],
    ['no header', lines.slice(1), /is not a recording/],
    ['nothing', [], /is not a recording/],
  ])('with %s is an error that says where', async (_name, damaged, message) => {
    await expect(runsIn(fileWith(damaged.join('\n')))).rejects.toThrow(message)
  })
})

describe('the recorder', () => {
  const maxBytes = 64 * 1024
  const operator = widgets(({ object, view }) => [view.get(ConfigMap, at(object.spec.uses))].slice(1))
  const many = Array.from({ length: 300 }, (_, at) => widget(`w${at}`, { uses: 'shared' }))
  const objects = [configMap('shared', { text: 'shared by all' }), ...many]

  test('writes each version of an object once, for its owner alone to read', async () => {
    const file = await record(operator, objects)
    expect(readFileSync(file, 'utf8').split('shared by all')).toHaveLength(2)
    expect(statSync(file).mode & 0o077).toBe(0)
  })

  test('keeps two files within the limit, which replay by themselves and end with the latest run', async () => {
    const file = await record(operator, objects, { maxBytes })
    for (const part of [`${file}.1`, file]) {
      expect(statSync(part).size).toBeLessThanOrEqual(maxBytes)
      expect(new Set(await verdicts(operator, part))).toEqual(new Set(['same']))
    }
    const names = [...(await runsIn(`${file}.1`)), ...(await runsIn(file))].map(({ key }) => key.name)
    const all = (await runsIn(await record(operator, objects))).map(({ key }) => key.name)
    expect(names.length).toBeLessThan(all.length)
    expect(names).toEqual(all.slice(-names.length))
  })

  test('notes a run that is larger than the limit as not replayable', async () => {
    const big = [configMap('big', { text: 'x'.repeat(maxBytes) }), widget('a', { uses: 'big' }), many[0]]
    const file = await record(operator, big, { maxBytes })
    expect(await verdicts(operator, file)).toEqual(['tooLarge', 'same'])
    expect(existsSync(`${file}.1`)).toBe(false)
  })

  test('leaves a file that is not a recording alone', async () => {
    const file = fileWith('kind: Config\n')
    await expect(writeSteps([], { file })).rejects.toThrow(/^Cannot record to .* is not a recording/)
    expect(readFileSync(file, 'utf8')).toBe('kind: Config\n')
  })

  test('stops with one message when it cannot write', async () => {
    const [file, messages] = [newFile(), []]
    const recorder = await Recorder.open({ file, maxBytes }, { operator: 'test' }, (message) => messages.push(message))
    mkdirSync(`${file}.1`)
    const cluster = simulate(operator, objects, { settings: { traces: true } })
    cluster.settle()
    for (const step of cluster.steps) recorder.record(step)
    expect(messages).toEqual([expect.stringMatching(/^The recording to .* has stopped: EISDIR/)])
  })
})
