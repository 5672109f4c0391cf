/**
 * Loads the usual operator, whose files import only each other, Reckon, io-ts, fp-ts and Node's modules. A general loader
 * would take longer to start than a small plan takes to run, and keep a compiler and a thread in memory.
 */
import { readFileSync, realpathSync, statSync } from 'node:fs'
import { createRequire, isBuiltin } from 'node:module'
import { dirname, resolve } from 'node:path'
import { compileFunction } from 'node:vm'
import { transform } from 'sucrase'
import { entryPoints, isLibrary } from './running-copy.js'

type Exports = { readonly default?: unknown }

/** Runs a module if it has not run yet. */
type Load = () => Exports

const require = createRequire(import.meta.url)

/** Sucrase would drop a namespace, values and all. */
const TYPESCRIPT_NAMESPACE = /\b(namespace|module)\s+[\w$.]+\s*\{/

/** At the top level of a script, `await (value)` would be a call and no syntax error. */
const AMBIGUOUS_AWAIT = /\bawait\s*[([`]/

/** Each use of `require`, with the specifier if that is plain text. */
const REQUIRE = /\brequire(?:\((['"])([^'"]+)\1\)|[.(])/g

function fileAt(path: string): string {
  const candidates = [path, path.replace(/js$/, 'ts'), `${path}.ts`, `${path}/index.ts`]
  const found = candidates.find(
    (file) => /\.m?[jt]s$/.test(file) && statSync(file, { throwIfNoEntry: false })?.isFile(),
  )
  if (found === undefined) throw new Error(`${path} is no plain module`)
  return realpathSync(found)
}

/** An ES module would not link with a misspelt import. As a script it would get `undefined`, and fail far from there. */
function refusingOtherNames(specifier: string, exports: Exports): Exports {
  function refuse(_target: object, name: string | symbol): undefined {
    // The language and the compiled imports ask for these.
    if (typeof name === 'symbol' || name === 'then' || name === '__esModule') return
    throw new Error(`${specifier} has no export named ${name}`)
  }
  return Object.setPrototypeOf({ ...exports }, new Proxy({}, { get: refuse }))
}

async function linkOutside(specifier: string): Promise<Load> {
  const entryPoint = entryPoints.get(specifier)
  if (entryPoint) {
    const exports = refusingOtherNames(specifier, await import(entryPoint.href))
    return () => exports
  }
  if (isBuiltin(specifier) || isLibrary(specifier)) return () => require(specifier)
  throw new Error(`${specifier} is another package`)
}

/** Compiles a file and all that it imports, and runs none of it. */
async function link(file: string, linked: Map<string, Load>): Promise<Load> {
  const known = linked.get(file)
  if (known) return known

  const source = readFileSync(file, 'utf8')
  if (TYPESCRIPT_NAMESPACE.test(source) || AMBIGUOUS_AWAIT.test(source)) throw new Error(`${file} may be misread`)
  const { code } = transform(source, {
    transforms: file.endsWith('ts') ? ['typescript', 'imports'] : ['imports'],
    disableESTransforms: true,
  })
  // V8 refuses what only an ES module may have: top-level await and import.meta.
  const run = compileFunction(code, ['module', 'exports', 'require', '__filename', '__dirname'], { filename: file })

  const imports = new Map<string, Load>()
  let module: { exports: Exports } | undefined
  const load: Load = () => {
    if (module) return module.exports
    module = { exports: {} }
    run(module, module.exports, (specifier: string) => imports.get(specifier)?.(), file, dirname(file))
    return module.exports
  }
  linked.set(file, load)

  for (const [, , specifier] of code.matchAll(REQUIRE)) {
    if (specifier === undefined) throw new Error(`${file} computes an import`)
    const isOwn = specifier.startsWith('.')
    imports.set(
      specifier,
      await (isOwn ? link(fileAt(resolve(file, '..', specifier)), linked) : linkOutside(specifier)),
    )
  }
  return load
}

/** What gives each file's default export. It is undefined, and no code has run, if any file needs a general loader. */
export async function quickImporter(files: readonly string[]): Promise<((file: string) => unknown) | undefined> {
  const [linked, loads] = [new Map<string, Load>(), new Map<string, Load>()]
  try {
    for (const file of files) loads.set(file, await link(fileAt(file), linked))
  } catch {
    // If the fault is the file's own, the general loader will name it.
    return undefined
  }
  return (file) => {
    const exports = loads.get(file)?.()
    return exports?.default ?? exports
  }
}
