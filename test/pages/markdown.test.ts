import { expect, test } from 'vitest'
import { planAsMarkdown } from '../../src/cli/plan/markdown.js'
import { reckon } from '../support/reckon.js'
import { awkwardPlan, longPlan, MARKER } from './support.js'

const markdownOf = (plan) => [...planAsMarkdown(plan)].join('')

/** By CommonMark's rule: a fence ends at a line that has only backticks, and at least as many. */
function outsideFences(markdown) {
  let open = 0
  const outside = markdown.split(/\r\n|\r|\n/).filter((line) => {
    const [, ticks = '', rest] = /^ {0,3}(`{3,})(.*)$/.exec(line) ?? []
    if (open === 0) open = ticks.length
    else if (ticks.length >= open && rest.trim() === '') return (open = 0)
    return open === 0 && line !== ''
  })
  expect(open).toBe(0)
  return outside
}

test('a plan is a summary, the objects and a folded timeline', async () => {
  const files = ['--operator', 'examples/previews/operator.ts', '-f', 'examples/previews/shop.yaml']
  const { code, stdout } = await reckon(['plan', ...files, '--now', '2027-03-01', '--advance', '3h', '-o', 'markdown'])
  expect(code).toBe(0)
  expect(stdout).toMatch(
    /^### Plan: 0 to create, 0 to change, 1 to delete\..*\n\n```diff\n- delete Preview shop\/pr-42\n```\n/,
  )
  expect(stdout).toContain('\n+   status.phase: "Active"\n')
  expect(stdout).toContain('\n# woken by its timer')
})

test("objects' text stays inside fences, and Secret data stays out", async () => {
  const markdown = markdownOf(await awkwardPlan())
  expect(outsideFences(markdown)).toEqual([
    expect.stringMatching(/^### Plan: 1 to create, 1 to change, 0 to delete\. 1 key did not settle by \S+$/),
    'Server dry run: 0 accepted, 1 refused, 0 not judged.',
    '**Did not settle**',
    '**Refused**',
    '**What the plan could not know**',
    '**Warnings**',
    '<details>',
    '<summary>Timeline</summary>',
    '</details>',
  ])
  for (const text of ['@octocat', '(not simulated)', 'create ConfigMap shop/copy']) expect(markdown).toContain(text)
  expect(markdown).not.toContain(MARKER)
})

test('a long plan fits in a comment, and says what it leaves out', async () => {
  const warnings = Array(5000).fill('`'.repeat(5000))
  const markdown = markdownOf({ ...(await longPlan(10_000)), warnings })
  expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(60_000)
  expect(Buffer.byteLength(markdown)).toBeGreaterThan(55_000)
  expect(outsideFences(markdown).filter((line) => line.startsWith('Lines left out'))).toHaveLength(3)
})
