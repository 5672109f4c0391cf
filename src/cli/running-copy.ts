import { createRequire, type ResolveHook } from 'node:module'
import { dirname } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { manifest } from './package.js'

const require = createRequire(import.meta.url)

const LIBRARIES = ['io-ts', 'fp-ts']

const entryPoints = new Map(
  Object.entries(manifest.exports).map(([subpath, file]) => [
    manifest.name + subpath.slice(1),
    fileURLToPath(new URL(`../../${file}`, import.meta.url)),
  ]),
)

/** Where an operator's imports lead. A second copy of Reckon would not recognise the objects that this one hands out. */
export const aliases = (): Record<string, string> =>
  Object.fromEntries([
    ...entryPoints,
    ...LIBRARIES.map((name) => [name, dirname(require.resolve(`${name}/package.json`))]),
  ])

/** The same for JavaScript modules, which jiti leaves to Node's own loader. */
export const resolve: ResolveHook = (specifier, context, next) => {
  const isLibrary = LIBRARIES.some((name) => specifier === name || specifier.startsWith(`${name}/`))
  const path = isLibrary ? require.resolve(specifier) : entryPoints.get(specifier)
  return next(path === undefined ? specifier : pathToFileURL(path).href, context)
}
