import { ConfigMap, HOUR, Namespace } from 'kube-reckon'
import { plan } from 'kube-reckon/plan'
import { UsageServiceConfig, usagePolicy } from 'kube-reckon/usage'
import { expect, test } from 'vitest'
import { planAsText } from '../../src/cli/plan/text.js'
import { show, spreadOut } from '../../src/cli/plan/values.js'

test('a brief plan reads just as the whole one does', async () => {
  const resourcesToTrack = [{ group: '', version: 'v1', kind: 'ConfigMap', resourceUsagePeriod: HOUR }]
  const objects = [
    UsageServiceConfig.make({ metadata: { name: 'usage' }, spec: { resourcesToTrack } }),
    Namespace.make({ metadata: { name: 'lab' } }),
    ...['shop', 'lab'].map((namespace) => ConfigMap.make({ metadata: { namespace, name: 'a' } })),
  ]
  const options = { objects, now: Date.UTC(2027, 2), advance: 3 * HOUR, deletions: [{ kind: 'ns', name: 'lab' }] }
  const [whole, brief] = [await plan(usagePolicy(), options), await plan(usagePolicy(), { ...options, brief: true })]

  expect(brief.timeline.length).toBeLessThan(whole.timeline.length)
  expect([...planAsText(brief, false)].join('')).toBe([...planAsText(whole, false)].join(''))
})

test.each([
  ['text', (length) => ({ a: 'x'.repeat(length - 7) })],
  ['escapes', (length) => ({ a: `${'\n'.repeat(30)}${'x'.repeat(length - 67)}` })],
  ['numbers', (length) => [...Array(23).fill(1), 10 ** (length - 72)]],
])('a value of %s is one line up to 72 characters, and one for each part beyond', (_name, ofLength) => {
  function linesOf(length) {
    const lines = []
    expect(show(ofLength(length))).toHaveLength(length)
    spreadOut(['spec'], ofLength(length), (line) => lines.push(line))
    return lines
  }
  expect(linesOf(72)).toEqual([`spec: ${show(ofLength(72))}`])
  expect(linesOf(73)[0]).toMatch(/^spec(\.a|\[0\]): /)
})
