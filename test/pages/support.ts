import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { apply, ConfigMap, emitEvent, fail, patchStatus, Secret, secretText } from 'kube-reckon'
import { plan } from 'kube-reckon/plan'
import { type Browser, chromium } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { folderWith } from '../cli/support.js'
import { at, configMap, Widget, widget, widgets } from '../engine/support.js'
import { findProgram } from '../support/binaries.js'
import { describeUnless } from '../support/requirements.js'

export const NOW = Date.parse('2027-03-01T00:00:00Z')

export const MARKUP = '</script><img src=x onerror=alert(1)><!-- @octocat #1\n````\n</details>\n# Title [a](http://x)'

export const MARKER = 'hunter2'

/** Has markup wherever a plan holds text from objects, and a decoded copy of a Secret. */
export async function awkwardPlan() {
  const reconcile = ({ object, key, view }) =>
    key.name === 'copier'
      ? [apply(configMap('copy', { text: secretText(view.get(Secret, at('login')), 'password') }))]
      : [
          patchStatus(object, () => ({ note: MARKUP })),
          emitEvent(object, 'Normal', 'Seen', MARKUP),
          fail(MARKUP, { terminal: true }),
        ]
  const operator = widgets(reconcile, {
    reads: [Secret],
    writes: [
      [ConfigMap, 'apply'],
      [Widget, 'status'],
    ],
  })
  const secret = Secret.make({ metadata: at('login'), stringData: { password: MARKER } })
  const made = await plan(operator, { objects: [secret, widget('copier'), widget('marked')], now: NOW })
  const target = { apiVersion: 'v1', kind: 'ConfigMap', name: MARKUP }
  const effect = { type: 'custom', name: 'dns/put', input: MARKUP, changes: [] }
  const step = {
    ...made.timeline[0],
    key: target,
    results: [{ effect, outcome: { type: 'done' }, notSimulated: true }],
    changes: [],
    serverRefusals: [{ target, verb: 'create', code: 403, reason: 'Forbidden', message: MARKUP }],
  }
  return {
    ...made,
    timeline: [...made.timeline, step],
    warnings: [MARKUP],
    unknowns: [{ type: 'unreadable', message: MARKUP }],
    serverDryRun: { accepted: 0, refused: 1, notJudged: 0 },
  }
}

/** Each step changes one of 2,000 objects, woken by the step before it. */
export async function longPlan(steps) {
  const empty = await plan(
    widgets(() => []),
    { objects: [], now: NOW },
  )
  const refAt = (position) => ({ apiVersion: 'v1', kind: 'ConfigMap', ...at(`map-${position % 2000}`) })
  const timeline = Array.from({ length: steps }, (_, position) => ({
    type: 'step',
    at: NOW + position * 1000,
    controller: 'relay',
    key: refAt(position),
    causes: position > 0 ? [{ type: 'changed', ref: refAt(position - 1), entry: position - 1 }] : [],
    reads: [{ type: 'get', ref: refAt(position), resourceVersion: '1' }],
    results: [],
    changes: [
      {
        type: 'changed',
        ref: refAt(position),
        fields: [{ path: ['data', 'leg'], before: '€', after: `leg ${position}` }],
      },
    ],
  }))
  return { ...empty, timeline, until: NOW + steps * 1000 }
}

const executablePath = findProgram('chromium') ?? findProgram('chromium-browser')

/** The suite gets `open`, which shows some HTML. A test fails if its page logs an error or asks for anything. */
export const describeInBrowser = (name, suite) =>
  describeUnless(executablePath ? undefined : 'chromium is not on PATH', name, () => {
    let browser: Browser
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] })
    }, 120_000)
    afterAll(() => browser?.close(), 60_000)
    suite(async (html, options = {}) => {
      const file = join(folderWith({}), 'page.html')
      writeFileSync(file, html)
      const page = await browser.newPage(options)
      const problems = []
      page.on('pageerror', (error) => problems.push(error.message))
      page.on('console', (message) => problems.push(message.text()))
      page.on('request', (request) => request.isNavigationRequest() || problems.push(request.url()))
      onTestFinished(async () => {
        await page.close()
        expect(problems).toEqual([])
      })
      await page.goto(pathToFileURL(file).href)
      return page
    })
  })
