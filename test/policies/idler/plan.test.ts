import { expect, test } from 'vitest'
import { reckon } from '../../support/reckon.js'
import { aConfig } from '../usage/support.js'

test("a week's plan with the usage policy meters each night's sleep", async () => {
  const traits = { replicas: { path: '.resource.spec.replicas' } }
  const input = JSON.stringify(aConfig({ group: 'apps', kind: 'Deployment', resourceUsagePeriod: '720h', traits }))
  const flags = '--policy idler --policy usage -f examples/idler -f - --now 2027-03-01T12:00:00Z --advance 168h -o json'
  const { code, stdout, stderr } = await reckon(['plan', ...flags.split(' ')], { input })
  expect(code, stderr).toBe(0)

  const { settled, objects } = JSON.parse(stdout)
  const { replicas } = objects.find(({ kind }) => kind === 'ResourceUsage').spec.traits
  const nights = replicas.find(({ value }) => value === 0).usage
  const hours = nights.map(({ start, end }) => (Date.parse(end) - Date.parse(start)) / 3_600_000)
  expect(settled).toBe(true)
  expect(hours.sort()).toEqual([11, 11, 11, 11, 59])
  expect(objects.find(({ kind }) => kind === 'Deployment').spec.replicas).toBe(3)
})
