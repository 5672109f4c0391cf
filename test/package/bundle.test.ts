import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { entryPoints, manifest } from '../../scripts/entry-points.mjs'
import { builtFile } from '../support/reckon.js'

const read = (path) => readFileSync(builtFile(`dist/${path}`), 'utf8')

/** What importing an entry point loads from outside the bundle. */
function outsideImportsOf(specifier) {
  const files = new Set([`${entryPoints.find((entry) => entry.specifier === specifier).module}.js`])
  const outside = new Set()
  for (const file of files) {
    for (const [, target] of read(file).matchAll(
      /^(?:import |(?:import|export) .* from |exports.* require\()["'](.*)["'][;)]$/gm,
    )) {
      if (target.startsWith('.')) files.add(join(dirname(file), target))
      else outside.add(target)
    }
  }
  return [...outside].sort()
}

test.each(['', '/usage', '/protection', '/idler'])('kube-reckon%s loads no Node module, and only io-ts', (subpath) => {
  expect(outsideImportsOf(`kube-reckon${subpath}`)).toEqual(['io-ts'])
})

test.each([
  ['kubernetes', ['io-ts']],
  ['manager', ['io-ts']],
  ['simulator', ['io-ts']],
  ['testing', ['fast-check', 'io-ts']],
])('kube-reckon/%s loads only the packages %j', (name, packages) => {
  expect(outsideImportsOf(`kube-reckon/${name}`).filter((target) => !target.startsWith('node:'))).toEqual(packages)
})

const sources = readdirSync(builtFile('dist'), { recursive: true })
  .filter((path) => path.endsWith('.js.map'))
  .flatMap((path) => JSON.parse(read(path)).sources)

test("every bundled library's licence is shipped", () => {
  const bundled = new Set(sources.flatMap((path) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path)?.[1] ?? []))
  const notices = read('THIRD-PARTY-LICENSES.txt').split(/^(?=Name: )/m)
  const withText = notices.filter((notice) => notice.includes('License Text:')).map((notice) => notice.split(/\s/)[1])
  expect(bundled).toContain('immer')
  expect([...bundled].filter((name) => !withText.includes(name))).toEqual([])
})

test('a package that is loaded with createRequire is installed with Reckon', () => {
  const required = readdirSync('src', { recursive: true })
    .filter((path) => path.endsWith('.ts'))
    .flatMap((path) => [
      ...readFileSync(join('src', path), 'utf8').matchAll(
        /(?:Require\(import\.meta\.url\)|\brequire)\(\s*'((?:@[^/]+\/)?[^/']+)/g,
      ),
    ])
    .map(([, name]) => name)
    .filter((name) => !name.startsWith('node:'))
  expect(Object.keys(manifest.dependencies)).toEqual(expect.arrayContaining(required))
})
