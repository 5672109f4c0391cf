import { execFileSync } from 'node:child_process'
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, posix } from 'node:path'
import { entryPoints } from './entry-points.mjs'

/** The modules that the entry points' types lead to. */
function publicModules(folder) {
  const modules = new Set(entryPoints.map(({ module }) => module))
  for (const module of modules) {
    const text = readFileSync(join(folder, `${module}.d.ts`), 'utf8')
    for (const [, path] of text.matchAll(/(?:from |import\(?) ?['"](\.[^'"]*)\.js['"]/g))
      modules.add(posix.join(posix.dirname(module), path))
  }
  return modules
}

/** Writes the public types into each folder. */
export function declare(folders, compilerFlags = ['--noCheck']) {
  const all = mkdtempSync(join(tmpdir(), 'reckon-types-'))
  try {
    const flags = ['--emitDeclarationOnly', '--outDir', all, ...compilerFlags]
    execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...flags], { stdio: ['ignore', 2, 2] })
    for (const module of publicModules(all))
      for (const folder of folders) cpSync(join(all, `${module}.d.ts`), join(folder, `${module}.d.ts`))
  } finally {
    rmSync(all, { recursive: true })
  }
}

/**
 * `require` gets the very modules that `import` gets. Only the types are there twice, since TypeScript reads a
 * declaration as CommonJS or as an ES module by its folder.
 */
export function declareForBothFormats(folder, compilerFlags) {
  declare([folder, join(folder, 'cjs/types')], compilerFlags)
  writeFileSync(join(folder, 'cjs/package.json'), '{ "type": "commonjs" }\n')
  for (const { module, commonJsModule } of entryPoints) {
    writeFileSync(join(folder, `${commonJsModule}.js`), `module.exports = require('../${module}.js')\n`)
    writeFileSync(join(folder, `${commonJsModule}.d.ts`), `export * from './types/${module}.js'\n`)
  }
}
