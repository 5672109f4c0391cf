/** Holds the manual's list of fields to the reference's CRDs, and to what the policy does. */
import { readdirSync, readFileSync } from 'node:fs'
import { loadAll } from 'js-yaml'
import { SveltosCluster } from 'kube-reckon/addons'
import { expect, test } from 'vitest'
import { describeWithReferences, referenceFile } from '../../support/requirements.js'
import { chart, charts, helmFleet } from './helm/support.js'
import { at, cluster, running } from './support.js'

const namesIn = (cell) => [...cell.matchAll(/`([^`]+)`/g)].map(([, name]) => name)

/** Full paths, such as `helmCharts.options.wait`, by the column that they stand in. */
function documented(kind) {
  const sections = readFileSync('docs/addon-fields.md', 'utf8').split('\n## ').slice(1)
  const lines = sections.find((text) => text.split('\n')[0].split(' ').includes(kind)).split('\n')
  const rows = lines.filter((line) => line.startsWith('| `')).map((line) => line.split('|').slice(1).map(namesIn))
  const pathsIn = (column) =>
    rows.flatMap((row) =>
      row[0].flatMap((parent) => row[column].map((name) => `${parent}.${name}`.replace('spec.', ''))),
    )
  return { supported: pathsIn(1), idle: pathsIn(2), unsupported: pathsIn(3) }
}

function pathsOf(schema, unsupported, parent = '') {
  return Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, inner]) => {
    const path = parent + name
    return [path, ...(unsupported.includes(path) ? [] : pathsOf(inner, unsupported, `${path}.`))]
  })
}

describeWithReferences("the reference's specs", () => {
  test.each(['ClusterProfile', 'Profile', 'ClusterSet', 'Set', 'SveltosCluster'])(
    'each field of %s is listed once',
    (kind) => {
      const folder = referenceFile('addons/crds/')
      const file = readdirSync(folder).find((name) => name.endsWith(`_${kind.toLowerCase()}s.yaml`))
      const { versions } = loadAll(readFileSync(folder + file, 'utf8')).find(Boolean).spec
      const { spec } = versions.find(({ name }) => name === 'v1beta1').schema.openAPIV3Schema.properties
      const listed = documented(kind)
      expect(Object.values(listed).flat().sort()).toEqual(pathsOf(spec, listed.unsupported).sort())
    },
  )
})

test.each(documented('Profile').unsupported)('%s shows in status', (path) => {
  const [, ...steps] = path.split('.')
  const entry = steps.reduceRight((value, step) => ({ [step]: value }), true)
  expect(helmFleet([charts('dns', [chart('apps/web', entry)])]).feature()).toMatchObject({
    status: 'FailedNonRetriable',
    failureMessage: expect.stringContaining(`${steps.join('.')} is not supported`),
  })
})

test.each(documented('SveltosCluster').unsupported)("a cluster's %s shows in status", (field) => {
  const samples = {
    activeWindow: { from: '0 8 * * *', to: '0 17 * * *' },
    tokenRequestRenewalOption: { renewTokenRequestInterval: '1h' },
  }
  const { home } = running([cluster('north/oslo', {}, { [field]: samples[field] })])
  expect(home.get(SveltosCluster, at('north/oslo')).status).toMatchObject({
    ready: true,
    failureMessage: expect.stringContaining(field),
  })
})
