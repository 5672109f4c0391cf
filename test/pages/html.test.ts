import { plan } from 'kube-reckon/plan'
import { usagePolicy } from 'kube-reckon/usage'
import { expect, test } from 'vitest'
import { planAsHtml } from '../../src/cli/plan/html.js'
import { objectsIn } from '../replay/support.js'
import { reckon } from '../support/reckon.js'
import { awkwardPlan, describeInBrowser, longPlan, MARKER, MARKUP, NOW } from './support.js'

const DAY = 86_400_000
const htmlOf = (made) => [...planAsHtml(made)].join('')
const textsOf = (page, selector) => page.locator(selector).allTextContents()
const eventuallyText = (page, selector) => expect.poll(() => page.textContent(selector), { timeout: 20_000 })
const focused = (page) => page.evaluate(() => document.activeElement.id)

describeInBrowser('the pages', (open) => {
  test('a plan has a timeline per object, diffs and causes, all by keyboard', async () => {
    const files = ['--operator', 'examples/previews/operator.ts', '-f', 'examples/previews/shop.yaml']
    const { stdout } = await reckon(['plan', ...files, '--now', '2027-03-01', '--advance', '3h', '-o', 'html'])
    const page = await open(stdout)
    expect(await textsOf(page, '#counts li')).toEqual(['0 to create', '0 to change', '1 to delete'])
    expect(await textsOf(page, '.field')).toEqual(['+ status.phase: "Active"'])

    await page.keyboard.press('/')
    await page.keyboard.type('expired PR-42')
    expect(await textsOf(page, '.step > .links:not(details)')).toEqual(['Woken by its timer, set in #2'])
    await page.getByRole('link', { name: 'Preview shop/pr-42' }).press('Enter')
    await eventuallyText(page, '#subject').toBe('Preview shop/pr-42')
    // Past the checkbox, to the link in the cause.
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key)
    await eventuallyText(page, '.target .lines').toBe('. requeue at 2027-03-01T02:00:00Z')
    expect(await focused(page)).toBe('step-2')
    await page.locator('.target summary').press('Enter')
    await eventuallyText(page, '.target details li').toBe('Preview shop/pr-42, as left by #1')
    await page.goBack()
    await eventuallyText(page, '#subject').toBe('Preview shop/pr-42')
  })

  test("objects' text stays text, Secret data stays out, and caveats show", async () => {
    const html = htmlOf(await awkwardPlan())
    expect(html).not.toContain(MARKER)
    expect(html).toContain(`content="default-src 'none'; style-src 'sha256-`)
    const page = await open(html)
    const asShown = MARKUP.replaceAll('\n', ' ')
    await expect.poll(() => textsOf(page, '#notes li')).toEqual(Array(4).fill(expect.stringContaining(asShown)))
    expect(await textsOf(page, '#objects a')).toContain(`ConfigMap ${asShown}`)
    expect(await page.textContent('#steps')).toMatch(/\(redacted\).*\(not simulated\)/)
    expect(await page.textContent('#ending')).toContain('Server dry run: 0 accepted, 1 refused')
    expect([await page.locator('img').count(), await page.locator('script').count()]).toEqual([0, 2])
  })

  test('a plan of 10,000 steps draws a page of them at a time, and reaches any', async () => {
    const page = await open(htmlOf(await longPlan(10_000)))
    expect(await page.textContent('#status')).toBe('10,000 steps')
    await page.locator('#steps button').press('Enter')
    expect([await page.locator('.step').count(), await focused(page)]).toEqual([200, 'step-101'])
    await page.fill('#filter', '"leg 9999"')
    expect(await textsOf(page, '#objects a')).toEqual(['All objects', 'ConfigMap shop/map-1999'])
    await page.fill('#filter', 'map-1999')
    await page.locator('#objects a', { hasText: 'map-1999' }).click()
    await eventuallyText(page, '#status').toBe('5 steps')
    await page.fill('#filter', '')
    await page.locator('#step-10000 .links a').click()
    await eventuallyText(page, '.target h3').toBe('relay for ConfigMap shop/map-1998')
    expect(await page.textContent('#steps button')).toBe('Show earlier (9,988)')
  })

  test('a plan with no steps follows the colour scheme, and fits a phone', async () => {
    const page = await open(htmlOf(await longPlan(0)), { viewport: { width: 360, height: 640 } })
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor)
    expect([await page.textContent('#status'), await background()]).toEqual(['0 steps', 'rgb(245, 246, 248)'])
    await page.emulateMedia({ colorScheme: 'dark' })
    expect(await background()).toBe('rgb(15, 19, 24)')
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
  })

  test('a usage report draws each trait over time', async () => {
    const given = await objectsIn('examples/usage/config.yaml', 'examples/usage/workloads.yaml')
    const early = await plan(usagePolicy(), { objects: given, now: NOW, advance: 10 * DAY })
    const objects = [...early.objects, ...(await objectsIn('examples/usage/spring-sale.yaml'))]
    const late = await plan(usagePolicy(), { objects, now: NOW + 10 * DAY, advance: 21 * DAY })
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items: late.objects }).replaceAll(
      '"value":3',
      `"value":${JSON.stringify(MARKUP)}`,
    )
    const window = ['--from', '2027-03-01', '--to', '2027-04-01', '--now', '2027-04-01']
    const page = await open((await reckon(['usage', 'report', '-f', '-', ...window, '-o', 'html'], { input })).stdout)

    const marked = `replicas=${MARKUP.replaceAll('\n', ' ')}`
    expect(await textsOf(page, '#legend span')).toEqual([
      'replicas=1',
      '744h00m',
      'replicas=8',
      '504h00m',
      marked,
      '240h00m',
    ])
    const days = (series) => page.locator(`#chart .series-${series}`).count()
    expect([await days(0), await days(1), await days(2)]).toEqual([31, 21, 10])
    expect(await page.locator('img').count()).toBe(0)
    await page.selectOption('#trait', 'kind')
    await page.fill('#filter', 'shop/')
    expect(await textsOf(page, '#legend span')).toEqual(['Deployment', '744h00m', 'StatefulSet', '744h00m'])
    expect(await page.textContent('#status')).toBe('2 resources')
  })
})
