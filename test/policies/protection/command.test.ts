import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { loadAll } from 'js-yaml'
import { afterAll, expect, test } from 'vitest'
import { readProtectionConfig } from '../../../src/cli/protection/config.js'
import { reckon } from '../../support/reckon.js'

const example = (name) => `examples/protection/${name}.yaml`
const config = readFileSync(example('config'), 'utf8')

const folder = mkdtempSync(join(tmpdir(), 'reckon-protection-'))
afterAll(() => rmSync(folder, { recursive: true }))

function read(text) {
  writeFileSync(join(folder, 'config.yaml'), text)
  return readProtectionConfig(join(folder, 'config.yaml'))
}

test('a config saved on Windows, with empty documents, reads the same', async () => {
  expect(await read(`\uFEFF---\n# Ours\n${config}---\n`.replaceAll('\n', '\r\n'))).toEqual(await read(config))
})

test.each([
  ['', /config.yaml: the file is empty/],
  [`${config}---\n${config}`, /config.yaml:\d+: the config is one document/],
  ['track: [', /config.yaml:1: malformed YAML/],
  ['- App', /config.yaml: the value is not an object/],
  [config.replace('references', 'refs'), /config.yaml: track\[0\].refs is not a known field/],
  [config.replace('volumes', 'volumes[0]'), /track\[0\].references\[0\].path is not field names joined by dots/],
  [config.replace('kind: ConfigMap', 'kind: configmaps'), /references\[0\].kind is not a kind/],
  [config.replace('apiVersion: apps/v1', 'apiVersion: apps'), /track\[0\].apiVersion is not an API version/],
  [config + config.replace('track:\n', ''), /track\[1\] repeats a kind/],
])('a bad config is refused by file and field: %#', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message)
})

test.each(['.spec.template.spec.volumes[*].configMap', 'spec.template.spec.volumes[].configMap.name'])(
  'a path may be spelt %s',
  async (path) => {
    const flags = ['--protection-config', '-', '-f', example('shop'), '--delete', 'configmap/prices']
    const input = config.replace(/path: .*/, `path: ${path}`)
    const { stdout } = await reckon(['plan', '--policy', 'protection', ...flags], { input })
    expect(stdout).toContain('In use by Deployment default/shop')
  },
)

test('the config needs its policy', async () => {
  const { code, stderr } = await reckon(['manifests', '--policy', 'idler', '--protection-config', example('config')])
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('needs --policy protection') })
})

test('the Deployment gets the config', async () => {
  const flags = ['--policy', 'protection', '--protection-config', example('config'), '--only', 'deployment']
  const [map, deployment] = loadAll((await reckon(['manifests', ...flags])).stdout)
  const { containers, volumes } = deployment.spec.template.spec
  const { mountPath } = containers[0].volumeMounts.find(({ name }) => name === 'config')
  expect(volumes).toContainEqual({ name: 'config', configMap: { name: map.metadata.name } })
  expect(containers[0].args).toContain(`--protection-config=${mountPath}/protection.json`)
  expect(await read(map.data['protection.json'])).toEqual(await read(config))
})

test('beside the other policies, a plan shows the refusal and then the replay', async () => {
  const policies = ['usage', 'protection', 'idler'].flatMap((name) => ['--policy', name])
  const flags = ['plan', ...policies, '-f', example('shop'), '-f', example('usage'), '--delete', 'configmap/prices']
  const [refused, replayed] = await Promise.all([
    reckon(flags),
    reckon([...flags, '--delete', 'deploy/shop', '-o', 'yaml']),
  ])
  expect(refused.stdout).toContain('by Deployment/shop')
  expect(replayed.code).toBe(0)
  expect(replayed.stdout).not.toContain('kind: ConfigMap')
})
